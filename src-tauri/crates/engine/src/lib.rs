//! Repositories, sessions, memory, actions and settings behind one API.
//!
//! The owner's fronts use [`Engine::call`]; assistants reach [`Engine::call_tool`].

mod actions;
pub mod api;
mod approvals;
mod audit;
mod bell;
mod clients;
mod config;
pub mod connect;
mod database;
mod diffs;
mod dispatch;
mod engine;
mod error;
pub mod home;
mod import;
mod index;
mod logs;
mod masking;
mod memory;
mod options;
mod reads;
mod repos;
mod sessions;
mod settings;
mod stats;
pub mod text;
mod timeline;
pub mod tools;
mod upkeep;

pub use belay_history::{Clock, tune_allocator};
pub use clients::Client;
pub use engine::Engine;
pub use error::{Error, Result};
pub use home::Home;
pub use logs::start as start_log;
pub use options::Options;
