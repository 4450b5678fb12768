//! Puts versions into an index, and keeps the marks that its entries have.
//!
//! A sparse checkout marks the files that it leaves off the disk. Without the mark they count as deleted, and the next
//! commit deletes them. Git drops the marks of an entry that it is given anew.

use std::collections::HashMap;

use belay_system::GitJob;
use bstr::ByteSlice;

use crate::error::Result;
use crate::program::records;
use crate::raw::{ABSENT, Version};

/// So many paths fit on any system's command line. For more, the whole index is listed.
const MOST_NAMED: usize = 50;

struct Marked {
    version: Version,
    skips_worktree: bool,
    is_assumed_unchanged: bool,
}

/// Paths are from the top of the repository. An absent version removes its path.
pub(super) fn set_entries<'a>(job: &GitJob, entries: impl Iterator<Item = (&'a [u8], &'a Version)>) -> Result<()> {
    let mut entries: Vec<_> = entries.collect();
    if entries.is_empty() {
        return Ok(());
    }
    let marked = marked(job, &entries)?;
    // What a merge brought outside the cone is in the index already, so it is not without its mark even for a moment.
    entries.retain(|(path, version)| marked.get(*path).is_none_or(|it| it.version != **version));
    let line = |(path, version): &(&[u8], &Version)| {
        [format!("{} {}\t", version.mode, version.id).as_bytes(), path, b"\0"].concat()
    };
    job.feed(&["update-index", "-z", "--index-info"], &entries.iter().flat_map(line).collect::<Vec<_>>())?;

    let present = entries.iter().filter(|(_, version)| version.mode != ABSENT);
    let had_marks: Vec<_> = present.filter_map(|(path, _)| marked.get_key_value(*path)).collect();
    let mark_again = |flag: &str, had_it: fn(&Marked) -> bool| -> Result<()> {
        let paths: Vec<_> = had_marks.iter().filter(|(_, marks)| had_it(marks)).map(|(path, _)| path).collect();
        if !paths.is_empty() {
            let top = job.line(&["rev-parse", "--show-cdup"])?;
            let input: Vec<u8> = paths.iter().flat_map(|path| [top.as_bytes(), path, b"\0"].concat()).collect();
            job.feed(&["update-index", flag, "-z", "--stdin"], &input)?;
        }
        Ok(())
    };
    mark_again("--skip-worktree", |marks| marks.skips_worktree)?;
    mark_again("--assume-unchanged", |marks| marks.is_assumed_unchanged)
}

/// The marked entries of the index: at least those at the paths of `entries`.
fn marked(job: &GitJob, entries: &[(&[u8], &Version)]) -> Result<HashMap<Vec<u8>, Marked>> {
    let named = entries.iter().map(|(path, _)| Some(format!(":(top,literal){}", path.to_str().ok()?)));
    let named = named.collect::<Option<Vec<_>>>().filter(|named| named.len() <= MOST_NAMED);
    let mut args = Vec::from(["ls-files", "-z", "-v", "--stage", "--full-name", "--"].map(String::from));
    args.extend(named.unwrap_or_else(|| vec![":/".into()]));
    let entry = |record: &[u8]| {
        let (details, path) = record.split_once_str("\t")?;
        let [tag @ ("S" | "s" | "h"), mode, id, "0"] = details.to_str().ok()?.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let version = Version { mode: mode.into(), id: id.into() };
        Some((path.to_vec(), Marked { version, skips_worktree: tag != "h", is_assumed_unchanged: tag != "S" }))
    };
    Ok(records(&job.clone().most_bytes(usize::MAX).output(&args)?).filter_map(entry).collect())
}
