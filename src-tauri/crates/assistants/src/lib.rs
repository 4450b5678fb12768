//! What differs between AI assistants. Each has one file under `products/`, and nothing else in Belay knows its name.
//!
//! - [`Product`] says where an assistant keeps its settings, what its hooks send and how to answer them. [`PRODUCTS`]
//!   is the table of all of them.
//! - [`Settings`] puts Belay into one assistant's files and takes it out again, leaving the rest as it was.
//! - [`read_hook`] turns a hook's input into [`HookReport`]s, in terms common to all assistants.
//! - [`past_conversations`] finds and reads the transcripts that an assistant keeps.
//! - [`Notebook`] is the few small files in which Belay remembers what it added, and what hooks have been told.
//!
//! This crate knows nothing of sessions, history or tokens' rights, and holds no lock.

mod error;
mod events;
mod guard;
mod machine;
mod notebook;
mod past;
mod product;
mod products;
mod settings;

pub use error::{Error, Result};
pub use events::{
    HOOK_PATIENCE, Heard, HookAnswer, HookEvent, HookMoment, HookReport, ReportedEdit, Unreadable, read_hook,
};
pub use guard::{GuardLevel, Guarding, Ruling, ShellSetting};
pub use machine::Machine;
pub use notebook::Notebook;
pub use past::{Deed, PastConversation, PastEvent, Skipped, past_conversations};
pub use product::{Link, Product};
pub use products::{PRODUCTS, named, same_assistant};
pub use settings::{Saved, Settings, read_json, read_toml, snippet};
