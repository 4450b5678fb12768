//! Where packs cannot be linked and are too large to copy: one pack of what no remote has.
//!
//! It ends at the newest commits that a remote does have, whole, so that it is a working shallow repository.

use std::{collections::BTreeSet, fs, io};

use super::Tips;
use crate::{
    Result, Spares,
    disk::{self, Stamp},
    error::During,
};

/// Lists the commits whose parents the mirror lacks. It becomes git's `shallow` file in a rescue.
pub(super) const BOUNDARY: &str = "belay-boundary";

impl Spares {
    pub(super) fn pack_unpushed(&mut self, tips: &Tips, packs: Stamp, most_bytes: u64) -> Result<()> {
        let (git, mirror) = (self.git_in(&self.dot_git()), self.mirror_dir());
        let branches = tips.refs.iter().filter(|(name, _)| name.starts_with("refs/heads/")).map(|(_, object)| object);
        let own: Vec<_> = branches.chain(tips.stashes.iter().map(|(object, _)| object)).collect();
        let wanted: String = own.iter().map(|object| format!("{object}\n")).collect();
        let pushed: String = tips.remote.iter().map(|object| format!("^{object}\n")).collect();
        let commits = git.feed(&["rev-list", "--boundary", "--stdin"], (wanted.clone() + &pushed).as_bytes())?;
        let commits = String::from_utf8_lossy(&commits);
        let unpushed: BTreeSet<_> = commits.lines().collect();
        let pushed_tips = own.iter().map(|object| object.as_str()).filter(|object| !unpushed.contains(object));
        let boundary: BTreeSet<_> =
            commits.lines().filter_map(|line| line.strip_prefix('-')).chain(pushed_tips).collect();
        // New commits are loose, and are copied as they are.
        let stamp = Stamp::of_all(&(packs, &boundary));
        if self.mirror.unpushed == Some(stamp) {
            return Ok(());
        }
        let shallow: String = boundary.iter().map(|commit| format!("--shallow {commit}\n")).collect();
        let pack = git
            .most_bytes(most_bytes as usize)
            .feed(&["pack-objects", "--revs", "--stdout", "-q"], (shallow + &wanted).as_bytes())?;
        let folder = mirror.join("objects/pack");
        let earlier: Vec<_> = disk::entries(&folder).map(|entry| entry.path()).collect();
        let path = folder.join(format!("pack-{}.pack", belay_gate::Digest::of(&pack)));
        if !path.exists() {
            belay_system::replace(&path, &pack).during("write", &path)?;
            self.git_in(&self.dot_git()).output(&["index-pack".as_ref(), path.as_os_str()])?;
        }
        let text: String = boundary.iter().map(|commit| format!("{commit}\n")).collect();
        belay_system::replace(&mirror.join(BOUNDARY), text.as_bytes()).during("write", &mirror)?;
        self.mirror.unpushed = Some(stamp);
        // The pack before this one may hold what has just been lost. Those before that are needed no more.
        let mut older: Vec<_> =
            earlier.into_iter().filter(|it| it.extension().is_some_and(|it| it == "pack") && *it != path).collect();
        older.sort_by_key(|path| path.metadata().and_then(|metadata| metadata.modified()).ok());
        older.pop();
        for pack in older {
            ["idx", "rev", "pack"].iter().try_for_each(|ending| disk::remove_all(&pack.with_extension(ending)))?;
        }
        Ok(())
    }

    /// Makes a copy of such a mirror a shallow repository, without the refs that lead to what it lacks.
    pub(super) fn make_shallow(&self, git_dir: &std::path::Path) -> Result<()> {
        match fs::rename(git_dir.join(BOUNDARY), git_dir.join("shallow")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            renamed => renamed.during("write", git_dir)?,
        }
        let git = self.git_in(git_dir).env("GIT_REF_PARANOIA", "1");
        let names =
            git.line(&["for-each-ref", "--format=option no-deref%0adelete %(refname)", "refs/tags", "refs/remotes"])?;
        if !names.is_empty() {
            git.feed(&["update-ref", "--stdin"], (names + "\n").as_bytes())?;
        }
        // The logs of branches name commits that were not kept.
        ["logs/HEAD", "logs/refs/heads"].iter().try_for_each(|log| disk::remove_all(&git_dir.join(log)))
    }
}
