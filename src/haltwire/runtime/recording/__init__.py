"""Recording and replay.

A `Cue` is one request's place on its run's tape, whichever door it came in by. `replies` is what a
model call keeps there, and `tools` what an MCP call does. `keeping` resumes and erases a tape.
"""
