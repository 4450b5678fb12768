//! Files that git stores through a filter, such as LFS. A look at the project runs no filter, so git compares such a
//! file with what the filter made of it, and finds a change whenever it cannot go by the file's time.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use belay_history::RepoPath;
use belay_system::GitJob;
use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use crate::error::Result;
use crate::program::listing;
use crate::project::Project;
use crate::raw::{blobs, changes};

/// LFS takes nothing longer for a pointer.
const LONGEST_POINTER: u64 = 1024;
/// Hashing more for one answer would outlast its time limit.
const MOST_HASHED: u64 = 4 << 30;

/// What LFS stores in the place of a file.
pub(crate) struct Pointer<'a> {
    sha256: &'a [u8],
    size: u64,
}

impl<'a> Pointer<'a> {
    pub fn parse(stored: &'a [u8]) -> Option<Self> {
        let field = |name: &str| stored.lines().find_map(|line| line.strip_prefix(name.as_bytes()));
        stored.starts_with(b"version https://git-lfs").then_some(())?;
        Some(Self { sha256: field("oid sha256:")?, size: field("size ")?.to_str().ok()?.parse().ok()? })
    }

    pub fn names(&self, file: &Path) -> bool {
        let hash = || -> io::Result<String> {
            let (mut content, mut digest, mut buffer) = (File::open(file)?, Sha256::new(), vec![0; 1 << 16]);
            while let length @ 1.. = content.read(&mut buffer)? {
                digest.update(&buffer[..length]);
            }
            Ok(hex::encode(digest.finalize()))
        };
        file.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == self.size)
            && hash().is_ok_and(|hash| hash.as_bytes() == self.sha256)
    }
}

/// Those of `paths` that have a filter.
pub(crate) fn filtered<'a>(job: &GitJob, paths: impl IntoIterator<Item = &'a RepoPath>) -> Result<BTreeSet<RepoPath>> {
    let answers = job.feed(&["check-attr", "-z", "--stdin", "filter"], &listing(paths))?;
    let fields: Vec<_> = answers.split_str("\0").collect();
    let filtered = fields.chunks_exact(3).filter(|answer| !matches!(answer[2], b"unspecified" | b"unset"));
    Ok(filtered.filter_map(|answer| RepoPath::new(answer[0]).ok()).collect())
}

/// Tells the private index of `job` which files are still what their LFS pointers name. Gives the filtered files that
/// git may go on taking for changed although they are not.
pub(crate) fn pass_over_unchanged(project: &Project, job: &GitJob) -> Result<Vec<RepoPath>> {
    if project.filters()?.is_empty() {
        return Ok(Vec::new());
    }
    let touched = changes(&job.output(&["diff-files", "-z", "--relative", "--ignore-submodules", "--"])?);
    let touched = touched.into_iter().filter(|change| change.status == b'M' && change.old.mode == change.new.mode);
    let mut touched: Vec<_> = touched.filter_map(|it| Some((RepoPath::new(&it.path).ok()?, it.old.id))).collect();
    if !touched.is_empty() {
        let filtered = filtered(job, touched.iter().map(|(path, _)| path))?;
        touched.retain(|(path, _)| filtered.contains(path));
    }
    let stored = blobs(job, touched.iter().map(|(_, id)| id.as_str()), |_, size| size <= LONGEST_POINTER)?;
    let (mut unchanged, mut doubtful, mut room) = (Vec::new(), Vec::new(), MOST_HASHED);
    for ((path, _), stored) in touched.into_iter().zip(stored) {
        match stored.as_deref().and_then(Pointer::parse) {
            Some(pointer) if pointer.size <= room => {
                room -= pointer.size;
                if pointer.names(&project.root.join(path.to_path())) {
                    unchanged.push(path);
                }
            }
            _ => doubtful.push(path),
        }
    }
    if !unchanged.is_empty() {
        job.feed(&["update-index", "--assume-unchanged", "-z", "--stdin"], &listing(&unchanged))?;
    }
    Ok(doubtful)
}
