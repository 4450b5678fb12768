//! The engine's fronts for other processes: MCP and HTTP for assistants, and the owner's channel for the command line.

mod cancel;
mod connections;
mod guard;
mod http;
mod mcp;
mod owner;
mod routes;
mod server;
mod signals;

pub use belay_engine::tools::INSTRUCTIONS;
pub use mcp::all_tools;
pub use owner::{ConnectError, Owner};
pub use server::Server;
pub use signals::Signals;
