"""What comes from Slack: translated, stored, acknowledged, and only then acted on."""
