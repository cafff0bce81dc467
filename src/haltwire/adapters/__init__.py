"""One module for each agent framework, all on the gate in `haltwire.sdk.gate`."""
