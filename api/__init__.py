"""The HTTP server and its front ends: REST, the web app, the Slack bot and MCP."""
