"""Telling people of approvals and budget warnings: by the log, a webhook or Slack."""
