# The daemon on PostgreSQL. There is no default password and no default key: see docs/containers.md.
name: haltwire

services:
  haltwire:
    build: .
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      HALTWIRE_DATABASE_URL: postgresql://haltwire@postgres/haltwire
      # Apart from the URL, in which some characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env to a long random secret}
      # Passed on if they are set in your shell or in .env.
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
    ports:
      - "127.0.0.1:7070:7070"
    volumes:
      - data:/data # The signing key, the operator's token and the prices.
    init: true
    restart: unless-stopped
    stop_grace_period: 50s # Calls get 25 s to finish, and settling them up to 20 s more.
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: haltwire
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env to a long random secret}
    volumes:
      - ledger:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets a new volume up listens only on its socket.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=haltwire"]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

volumes:
  data:
  ledger:
