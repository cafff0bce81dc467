"""The Slack coding agent: a user of the SDK that works on a clone and asks before it acts."""
