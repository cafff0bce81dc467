"""One module for each part. It has `async def measure(lab)`, and a line here."""

PARTS = {
    "cpu": "the proxy's CPU for each request, beside its peers",
    "promises": "overshoot, share of the cap used, added latency and time to stop",
    "dialects": "each wire format and translation, plain and streamed; odd shapes; throughput",
    "policy": "the tool gate, rules, approvals and recording",
    "verdicts": "judging a tool call under 100 rules, with no door or ledger",
    "redaction": "many kinds of text, some contrived to be slow",
    "mcp": "the HTTP gateway and the stdio wrapper, beside a bare relay",
    "sdk": "tool checks and holds",
    "otlp": "spans that are charged",
    "control": "the control API, metrics and commands, on ledgers of three sizes",
    "console": "its pages on the same ledgers, and the proxy beside ten of them",
    "startup": "the daemon, the commands and the import",
    "importing": "haltwire import",
    "slack": "50 sessions of the Slack agent at once",
    "memory": "2,000 open streams must fit in 400 MB, and 200,000 calls must leak nothing",
    # Last, since they load whole frameworks into this process.
    "adapters": "a step of each framework",
    "openbox": "OpenBox's events, and a governed run of Agent-RT",
}
