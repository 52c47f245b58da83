"""The research tools. The answering model and MCP clients use the same ones, as their reader."""
