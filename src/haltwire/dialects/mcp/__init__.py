"""The Model Context Protocol, in both of its families: the handshake, and 2026-07-28."""
