//! Reading a hook's input. Each product says what its fields mean; this is what they have in common.

pub(crate) mod common_format;
mod heard;
mod prompt;
mod report;
mod tools;
pub(crate) mod transcript;

use std::fmt;
use std::path::PathBuf;

use serde_json::Value;

pub(crate) use heard::Briefing;
pub use heard::Heard;
pub(crate) use prompt::without_blocks;
pub use report::{HOOK_PATIENCE, HookAnswer, HookEvent, HookMoment, HookReport, ReportedEdit};
pub(crate) use tools::{Edit, Outcome, Stage};

use crate::{Machine, PRODUCTS, Product, named};

/// Why a hook's input was of no use. It holds nothing of that input, so it can be logged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unreadable {
    NoHooks,
    Lacks(&'static str),
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoHooks => f.write_str("Belay has no hooks for an assistant of that name"),
            Self::Lacks(field) => write!(f, "its input has no usable `{field}`"),
        }
    }
}

/// Reads what the hook that is installed for `assistant` was given. Also gives the assistant that really sent it.
pub fn read_hook(
    assistant: &str,
    machine: &Machine,
    input: &Value,
) -> Result<(&'static dyn Product, Heard), Unreadable> {
    let owner = named(assistant).ok_or(Unreadable::NoHooks)?;
    let sender = PRODUCTS.into_iter().find(|product| product.sent(owner, input)).unwrap_or(owner);
    Ok((sender, sender.read(machine, input)?))
}

/// The text under `key`.
pub(crate) fn text<'a>(parent: &'a Value, key: &'static str) -> Result<&'a str, Unreadable> {
    parent[key].as_str().ok_or(Unreadable::Lacks(key))
}

/// The absolute folder or folders under `key`: at least one.
pub(crate) fn folders(parent: &Value, key: &'static str) -> Result<Vec<PathBuf>, Unreadable> {
    let folder = |value: &Value| {
        let path = value.as_str()?;
        // Some spell a Windows folder as in a URL: /c:/code.
        let path = path.strip_prefix('/').filter(|rest| cfg!(windows) && rest.get(1..2) == Some(":")).unwrap_or(path);
        Some(PathBuf::from(path)).filter(|path| path.is_absolute())
    };
    let folders: Vec<_> = one_or_many(&parent[key]).iter().filter_map(folder).collect();
    if folders.is_empty() { Err(Unreadable::Lacks(key)) } else { Ok(folders) }
}

pub(crate) fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The number that follows `label` at the start of a line.
pub(crate) fn number_after(line: &str, label: &str) -> Option<i64> {
    line.strip_prefix(label)?.split_whitespace().next()?.parse().ok()
}
