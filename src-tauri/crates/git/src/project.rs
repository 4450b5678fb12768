//! A project's own repository, approached so that looking at it changes nothing and runs nothing.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use belay_system::{GitFailure, GitJob};
use bstr::ByteSlice;
use tempfile::TempDir;

use crate::error::{Result, refuse};
use crate::program::{Git, records};

/// Settings that keep work on a private index from touching `.git` or starting a program. A sparse index is
/// read in full, or a diff would name a folder in the place of its files.
const PRIVATE: &[(&str, &str)] = &[
    ("core.fsmonitor", "false"),
    ("core.splitIndex", "false"),
    ("core.untrackedCache", "false"),
    ("index.sparse", "false"),
];

pub(crate) struct Project {
    /// Git as the user has set it up.
    pub plain: GitJob,
    pub root: PathBuf,
    /// Where the watched folder lies in the repository: empty, or ending in `/`.
    pub prefix: Vec<u8>,
    pub git_dir: PathBuf,
    pub index: PathBuf,
    pub objects: PathBuf,
    pub hooks: PathBuf,
    filters: OnceLock<Vec<Vec<u8>>>,
    scratch: TempDir,
}

impl Project {
    pub fn open(git: &Git, root: &Path, limit: Duration) -> Result<Self> {
        let plain = git.job(root, limit);
        let question = "rev-parse --show-prefix --git-dir --git-path index --git-path objects --git-path hooks";
        let answer = match plain.clone().env("LC_ALL", "C").output(&question.split(' ').collect::<Vec<_>>()) {
            Err(GitFailure::Failed { output, .. }) if output.contains("not a git repository") => {
                return refuse(format!("{} is a plain folder, with no git repository of its own", root.display()));
            }
            answer => answer?,
        };
        let [prefix, git_dir, index, objects, hooks] = answer.lines().collect::<Vec<_>>()[..] else {
            return refuse(format!("{} is not in a git working tree that Belay can locate", root.display()));
        };
        let [git_dir, index, objects, hooks] = [git_dir, index, objects, hooks].map(|p| root.join(p.to_path_lossy()));
        let scratch = tempfile::Builder::new().prefix("belay-git-").tempdir()?;
        let (root, prefix, filters) = (root.to_owned(), prefix.to_vec(), OnceLock::new());
        Ok(Self { plain, root, prefix, git_dir, index, objects, hooks, filters, scratch })
    }

    /// The top of the working tree.
    pub fn top(&self) -> PathBuf {
        self.root.join("../".repeat(self.prefix.find_iter("/").count()))
    }

    /// The sections of git's settings that set up a filter, such as `filter.lfs`.
    pub fn filters(&self) -> Result<&[Vec<u8>]> {
        if let Some(filters) = self.filters.get() {
            return Ok(filters);
        }
        let keys = self.plain.output(&["config", "-z", "--name-only", "--get-regexp", r"^filter\."])?;
        let section = |key: &[u8]| Some(key.rsplit_once_str(".")?.0.to_vec());
        Ok(self.filters.get_or_init(|| records(&keys).filter_map(section).collect()))
    }

    /// A path in a folder that goes away with this value.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Git on a fresh copy of the index, kept in the scratch file `name`. Filters still run.
    pub fn on_index_copy(&self, name: &str) -> Result<GitJob> {
        let copy = self.scratch(name);
        match File::open(&self.index) {
            Ok(mut index) => {
                let mut file = File::create(&copy)?;
                io::copy(&mut index, &mut file)?;
                // Git rereads files that are as new as the index. A newer date would hide their changes.
                file.set_modified(index.metadata()?.modified()?)?;
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error.into()),
        }
        // The LFS filter installs its hooks wherever this points, and on Windows `/dev/null` is a folder in the project.
        let no_hooks = [("core.hooksPath", self.scratch("hooks"))];
        Ok(self.plain.clone().env("GIT_INDEX_FILE", copy).config(PRIVATE.iter().copied()).config(no_hooks))
    }

    /// As [`Self::on_index_copy`], with every filter off, and no fetching of a partial clone's missing objects.
    pub fn inert(&self) -> Result<GitJob> {
        let off = self.filters()?.iter().flat_map(|filter| {
            [(".clean", ""), (".smudge", ""), (".process", ""), (".required", "false")]
                .map(|(key, value)| ([filter, key.as_bytes()].concat().to_os_str_lossy().into_owned(), value))
        });
        let job = self.on_index_copy("inert-index")?.config(off);
        // Git's complaints are told apart by their words. Unlike `LC_ALL`, this leaves what counts as a letter alone.
        Ok(job.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "").env("LANGUAGE", "en"))
    }
}
