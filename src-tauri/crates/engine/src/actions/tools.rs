//! The write tools by name.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Answer,
    action::{Planned, Site, Step},
    bisect, command, commit, edits, paths, restore, undo,
};

pub fn plan(tool: &str, site: &Site, arguments: Value) -> Step<Planned> {
    match tool {
        "write_file" => edits::plan_write(site, parse(arguments)?),
        "edit_files" => edits::plan_edits(site, parse(arguments)?),
        "move_path" => paths::plan_move(site, parse(arguments)?),
        "delete_path" => paths::plan_delete(site, parse(arguments)?),
        "restore" => restore::plan(site, parse(arguments)?),
        "git_commit" => commit::plan(site, parse(arguments)?),
        "run_command" => command::plan(site, parse(arguments)?),
        "undo_session" => undo::plan(site, parse(arguments)?),
        "find_breaking_change" => bisect::plan(site, parse(arguments)?),
        _ => Err(Answer::refused(format!("there is no write tool {tool}"))),
    }
}

/// The schema has checked names and types, but requires only what the second call needs.
fn parse<T: DeserializeOwned>(arguments: Value) -> Step<T> {
    serde_json::from_value(arguments).map_err(|error| {
        Answer::refused(error.to_string()).next("A first call needs the tool's arguments; a second, its confirm_token.")
    })
}
