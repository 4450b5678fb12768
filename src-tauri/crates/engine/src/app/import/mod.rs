//! Taking in what came before: the tools that Belay replaces, a backup, and past conversations.

mod backup;
mod conversations;
mod otama;
mod shadowgit;

use std::path::{Path, PathBuf};

pub use backup::import as backup;
pub use conversations::import as conversations;
pub use otama::import as otama;
pub use shadowgit::import as shadowgit;

use crate::api::{ImportResult, ImportedEntry};
use crate::{Error, Result, app::Engine, home};

/// Thousands of times a real list of projects. Anything larger is the wrong file.
const LARGEST_FILE: u64 = 16 * crate::config::MB;

fn read(file: &Path) -> Result<String> {
    let about = std::fs::metadata(file).map_err(Error::file("read", file))?;
    if !about.is_file() || about.len() > LARGEST_FILE {
        return Err(Error::file("read", file)("it is not a settings file"));
    }
    let bytes = std::fs::read(file).map_err(Error::file("read", file))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::file("read", file)("it is not Unicode text").next("Save it as UTF-8.")),
    }
}

/// The folder that `file` means by `path`.
fn folder(engine: &Engine, file: &Path, path: &str) -> Result<PathBuf> {
    let full = file.with_file_name("").join(home::expand(path, Some(&engine.options.machine.user_home)));
    let real = dunce::canonicalize(full).ok().filter(|real| !path.is_empty() && real.is_dir());
    real.ok_or_else(|| Error::new(format!("there is no folder \"{path}\"")))
}

fn entry(name: impl Into<String>, outcome: Result<(ImportResult, String)>) -> ImportedEntry {
    let (result, detail) = outcome.unwrap_or_else(|error| (ImportResult::Failed, error.message));
    ImportedEntry { name: name.into(), result, detail }
}
