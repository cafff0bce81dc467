name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Allow the user namespaces that bubblewrap needs
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  container:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Start the daemon on PostgreSQL, and open a run
        run: |
          echo "POSTGRES_PASSWORD=$(openssl rand -hex 32)" >> .env
          docker compose build
          key=$(docker compose run --rm -T haltwire keys create ci)
          docker compose up --wait
          curl --fail-with-body -H "Authorization: Bearer $key" -d '{}' localhost:7070/v1/runs
          docker compose exec -T haltwire haltwire audit verify
      - if: failure()
        run: docker compose logs
