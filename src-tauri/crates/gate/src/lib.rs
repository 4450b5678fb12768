//! The path sandbox, approval tokens, journalled writes and the command runner.

mod command;
mod grants;
mod sandbox;
mod text;
mod tokens;
mod version;
mod writer;

pub use belay_system::{Captured, Ending, Environment, Excerpt, Finished, Process, ProcessError, Stop};
pub use command::{AllowedCommand, CommandError, CommandPolicy, join_command, split_command};
pub use grants::{Grant, Grants, Scope, is_guarded};
pub use sandbox::{Closed, Last, PathError, SafePath, Sandbox};
pub use text::{EditError, Text};
pub use tokens::{
    Approved, Call, Issued, MOST_PENDING, Permit, Redeemed, State, Ticket, TokenError, Tokens, random_hex,
};
pub use version::{Digest, Kind, Version};
pub use writer::{Change, Recovered, WriteError, Writer, Written, recover};
