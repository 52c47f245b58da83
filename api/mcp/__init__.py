"""The MCP server, through which agents read the wikis and keep memories."""
