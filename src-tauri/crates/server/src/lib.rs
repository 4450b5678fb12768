//! MCP, HTTP and the owner's channel.
