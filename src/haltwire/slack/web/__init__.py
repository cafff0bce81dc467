"""Calls to Slack: each waits out a rate limit, and what must arrive goes by the outbox."""
