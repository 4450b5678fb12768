//! Repositories, sessions, memory, actions and settings behind one API.
//!
//! The owner's fronts use [`Engine::call`] with the requests of [`api`]; assistants reach [`Engine::call_tool`] with
//! one of [`tools::TOOLS`]. Everything blocks, and any thread may call it.
//!
//! # Rooms
//!
//! Each room imports only those below it, which the test `rooms` holds. A room is handed the parts that it uses, and
//! what must travel upward is an event or a return value.
//!
//! | room | main type | job |
//! |---|---|---|
//! | `app` | [`Engine`] | Wiring, the table of tools, the owner's calls, hooks and upkeep |
//! | `actions` | `Actions` | Plans and applies each write, restore, undo, rescue, commit and command |
//! | `requests` | `Requests` | The person's one queue. It decides, and runs nothing |
//! | `memory` | | `recall`, `search_history` and the briefing |
//! | `losses` | `Losses` | When spares are refreshed, whose work a loss is, and who is told |
//! | `reads` | `Reads` | Points in time, budgets, diffs, the timeline and the other read tools |
//! | `index` | `Indexes` | What is derived from each history, and its SQL |
//! | `sessions` | `SessionStore` | Sessions, turns, steps, results, and the one answer to who made a change |
//! | `repos` | `Repos` | The watched folders and their recorders |
//! | `settings` | `SettingsInForce` | config.toml, less what waits for a click |
//! | `db` | `Database` | All SQL on belay.db, behind typed functions |
//!
//! The other modules are small, and know no room. docs/architecture.md has the order of locks.

mod actions;
pub mod api;
mod app;
mod clock;
mod config;
mod db;
mod error;
mod events;
pub mod home;
mod index;
mod logs;
mod losses;
mod masking;
mod memory;
mod options;
mod reads;
mod repos;
mod requests;
mod schema;
mod sessions;
mod settings;
pub mod text;
mod threads;
mod vocabulary;

pub use app::{Engine, connect, tools};
pub use belay_history::{Clock, give_back_memory, tune_allocator};
pub use db::Client;
pub use error::{Error, Result};
pub use home::Home;
pub use logs::start as start_log;
pub use options::Options;
pub use requests::{Decision, Question};
