"""The servers: `s1a serve` for HTTP clients and `s1a mcp` for agent hosts."""
