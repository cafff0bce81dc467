"""The MCP gateway: the servers behind it, and the governing of what passes."""
