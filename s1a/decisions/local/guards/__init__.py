"""The heads of the security rails: injections, tool calls and severity."""
