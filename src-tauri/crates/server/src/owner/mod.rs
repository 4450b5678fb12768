//! The owner's channel: a Unix socket in a folder closed to other users, or on Windows a named pipe with a random name,
//! which other users cannot write to. It takes no token, and no HTTP route leads to it.
//!
//! A connection carries one call: a line of JSON each way.

mod client;
mod listener;

use std::{
    io,
    path::{Path, PathBuf},
};

use belay_engine::Home;
use interprocess::local_socket::{GenericFilePath, Name, ToFsName};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use client::{ConnectError, Owner};
pub use listener::Listener;

#[derive(Serialize, Deserialize)]
struct Message {
    call: String,
    request: Value,
}

/// Holds the socket's path while an engine runs, unless the disk was too full for it.
fn address_file(home: &Home) -> PathBuf {
    home.run_dir().join("owner.address")
}

/// Where the socket is on Unix, unless that path is too long for one: it may have about 100 bytes.
fn socket_in(folder: &Path) -> Option<String> {
    folder.join("owner.sock").to_str().filter(|path| cfg!(unix) && path.len() < 100).map(String::from)
}

fn socket_name(address: &str) -> io::Result<Name<'_>> {
    address.to_fs_name::<GenericFilePath>()
}
