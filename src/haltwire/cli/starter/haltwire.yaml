schemaVersion: 1
policies:
  # A run takes this policy with "policyRef": "starter". Name it default to put every run under it.
  - name: starter
    budget: {dollars: 2, loops: 50}
    # Any other tool is blocked.
    toolAllowlist: [shell, "read_*", deploy]
    # These wait for a person.
    approvalPolicy:
      requireFor:
        - tool: deploy
