//! The engine's fronts for other processes: MCP and HTTP for assistants, and the owner's channel for the command line.
//!
//! - [`Server`] listens on both. A request passes `guard`, then `routes` hands it to `mcp` or to a session route.
//! - [`Owner`] is the command line's end of the owner's channel, to which no HTTP route leads.
//! - [`Signals`] waits for the system to ask the program to stop.
//!
//! No rule lives here. Its only locks are in `cancel`: the list of calls, then one call's progress. Neither is held
//! while the engine is called.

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
