"""The JSON of the HTTP API, as types. Amounts are dollars, and a limit of 0 is none."""
