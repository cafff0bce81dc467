"""The doors of the MCP gateway: streamable HTTP, and stdio."""
