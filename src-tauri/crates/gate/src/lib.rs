//! What stands between an assistant and a project: which paths it may name, and what needs the person's approval.
//!
//! - [`Sandbox`] turns a typed path into a [`SafePath`] inside the project, and only reads.
//! - [`Tokens`] holds the open requests. Redeeming an approved one gives the only [`Permit`] there is.
//! - [`Writer`] changes files, all or nothing, and [`AllowedCommand`] runs a program. Both take a permit.
//! - [`Grants`] are the approvals that the person gave in advance.
//!
//! [`recover`] takes no permit: it only finishes or rolls back a write that had one.
//! This crate holds no lock and reads no clock; its caller does both.

mod command;
mod grants;
mod sandbox;
mod text;
mod tokens;
mod version;
mod writer;

pub use belay_system::{Captured, Ending, Environment, Excerpt, Finished, Process, ProcessError, Stop};
pub use command::{AllowedCommand, CommandError, CommandPolicy, join_command, split_command};
pub use grants::{Grant, GrantCover, Grants, is_guarded};
pub use sandbox::{Closed, Last, PathError, SafePath, Sandbox};
pub use text::{EditError, Text, spell_bytes};
pub use tokens::{
    Approved, Call, Issued, MOST_PENDING, Permit, Redeemed, Ticket, TokenError, TokenState, Tokens, random_hex,
};
pub use version::{Digest, Kind, Version};
pub use writer::{Change, Recovered, WriteError, Writer, Written, recover};

// The names under which these were released.
pub use {grants::GrantCover as Scope, tokens::TokenState as State};
