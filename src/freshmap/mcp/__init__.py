"""The read-only MCP server, through which assistants search and read an index."""
