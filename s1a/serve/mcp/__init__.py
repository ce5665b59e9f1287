"""`s1a mcp`: the agent, its guarded tools, `scan` and `decide` for an MCP host. See docs/mcp.md."""
