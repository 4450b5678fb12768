//! A repository's refs and stashes, as git lists them.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, Serialize};

use crate::{Result, Spares};

pub(super) const STASH: &str = "refs/stash";

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub(crate) struct Tips {
    /// Branches and tags, each with its object.
    pub refs: BTreeMap<String, String>,
    /// The objects of the remotes' branches.
    pub remote: Vec<String>,
    /// Each stash's commit and message, newest first.
    pub stashes: Vec<(String, String)>,
}

impl Tips {
    /// For `--stdin`: leaves out all that the branches, the tags and the remotes lead to.
    pub fn excluded(&self) -> String {
        self.refs.values().chain(&self.remote).map(|object| format!("^{object}\n")).collect()
    }
}

impl Spares {
    /// Fails if a ref's object is missing.
    pub(crate) fn read_tips(&self, git_dir: &Path) -> Result<Tips> {
        let (git, mut tips) = (self.git_in(git_dir), Tips::default());
        // Asking for the type makes git look the object up.
        let format = "--format=%(objecttype) %(objectname) %(refname)";
        for line in git.line(&["for-each-ref", format, "refs/heads", "refs/tags", "refs/remotes", STASH])?.lines() {
            let [_, object, name] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { continue };
            if name == STASH {
                let stashes = git.line(&["log", "--walk-reflogs", "--format=%H %gs", STASH, "--"])?;
                let stashes = stashes.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
                tips.stashes = stashes.map(|(object, message)| (object.into(), message.into())).collect();
            } else if name.starts_with("refs/remotes/") {
                tips.remote.push(object.into());
            } else {
                tips.refs.insert(name.into(), object.into());
            }
        }
        Ok(tips)
    }

    /// False for a repository that was made anew in the place of the one with these tips.
    pub(super) fn has_any_of(&self, git_dir: &Path, tips: &Tips) -> Result<bool> {
        let objects = tips.refs.values().cloned().collect::<Vec<_>>();
        let git = self.git_in(git_dir);
        let ask = |objects: &[String]| -> Result<bool> {
            let answers = git.feed(&["cat-file", "--batch-check"], (objects.join("\n") + "\n").as_bytes())?;
            Ok(String::from_utf8_lossy(&answers).lines().any(|line| !line.ends_with("missing")))
        };
        if ask(&objects)? {
            return Ok(true);
        }
        // The only branch may have been rewound, and what it had pruned.
        let mirror = self.git_in(&self.mirror_dir());
        let roots = mirror.feed(&["rev-list", "--max-parents=0", "--stdin"], objects.join("\n").as_bytes())?;
        ask(&String::from_utf8_lossy(&roots).lines().map(String::from).collect::<Vec<_>>())
    }
}
