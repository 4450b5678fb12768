//! A copy of a history in another folder, which is a history in its own right.
//!
//! An update adds one pack and then moves the refs, so a copy that is cut short is as sound as it was before. After a
//! purge or a thinning the copy is written anew, and its old packs are deleted. The original is only read, and none of
//! its locks is taken. libgit2 never opens the copy: it refuses folders that seem to be another user's, as they do on
//! many removable disks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use belay_system::Stop;

use crate::store::lists::{PINS, PURGED, PURGED_NAMES, WORKTREES};
use crate::store::{durable, layout, pack};
use crate::system_git::Git;
use crate::{Error, Result, Store, Tips};

/// Belay's own files that cannot be made again. The others are caches, and some of those name secret files.
const OWN_FILES: [&str; 5] = [PINS, PURGED, PURGED_NAMES, WORKTREES, "permissions"];
const MAP: &str = "rewritten";
const NEXT_MAP: &str = "rewritten.next";
/// In a copy: what repairs had set aside in the original, when the copy was made.
const REPAIRS: &str = "repairs-seen";
/// In a copy: present while it is written anew, until its old packs are gone.
const RENEWING: &str = "renewing";
/// Past this many packs, all are merged but those that hold an eighth of the copy or more.
const MOST_PACKS: usize = 24;
const LARGE_SHARE: u64 = 8;
/// Packing or a rewrite of the original can get in the way, and is soon over.
const ATTEMPTS: u32 = 3;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(200);

pub struct HistoryCopy(Store);

/// How closely a copy is looked at before it is added to. A damaged one is written anew.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scrutiny {
    NewestSnapshot,
    EveryByte,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copied {
    NothingNew,
    Updated,
    /// Nothing was done, because the copy holds snapshots that the original has lost.
    OriginalLacksSnapshots,
}

impl HistoryCopy {
    pub fn at(git_dir: impl Into<PathBuf>) -> Self {
        Self(Store::at(git_dir.into()))
    }

    /// Adds to the environment of the system's git. Its PATH says which git that is.
    pub fn with_git_env(self, env: &[(OsString, OsString)]) -> Self {
        self.0.use_git_of(env);
        self
    }

    /// Stopping it cuts an update short.
    pub fn stop(&self) -> Stop {
        self.0.end_of_upkeep().clone()
    }

    pub fn has_snapshots(&self) -> bool {
        self.0.refs_file().exists()
    }

    /// Whether the history in `git_dir` has all that this copy has, but for what was purged or thinned since.
    pub fn is_continued_by(&self, git_dir: &Path) -> Result<bool> {
        let original = Store::open(git_dir)?;
        let Some(Tips { now, .. }) = self.0.tips()? else { return Ok(true) };
        if matches!(original.renamed(&now.to_string()), Ok(Some(_)) | Err(Error::Thinned { .. })) {
            // A repair rewrites history too, and drops what it could not save.
            let seen = self.0.read_list(REPAIRS)?;
            return Ok(repairs_of(&original).iter().all(|name| seen.contains(name)));
        }
        match original.commit(now) {
            Err(Error::Damaged(_)) => Ok(false),
            found => Ok(found.and_then(|_| original.ids_since(Some(now)))?.found),
        }
    }

    /// Brings the copy up to date with the history in `git_dir`. All of it is on the disk when this returns.
    pub fn update(&self, git_dir: &Path, scrutiny: Scrutiny) -> Result<Copied> {
        let original = Store::at(git_dir.to_owned());
        for _ in 1..ATTEMPTS {
            match self.attempt(&original, scrutiny) {
                Err(Error::Git { .. } | Error::Locked(_) | Error::Damaged(_)) => std::thread::sleep(BETWEEN_ATTEMPTS),
                outcome => return outcome,
            }
        }
        // Git's half-written pack may be what has filled the disk, and preparing sweeps it away.
        self.attempt(&original, scrutiny).inspect_err(|_| drop(self.0.prepare()))
    }

    fn attempt(&self, original: &Store, scrutiny: Scrutiny) -> Result<Copied> {
        original.check_format()?;
        let (copy, map, repairs) = (&self.0, settled_map(original)?, repairs_of(original));
        let Some(tips) = original.tips()? else { return Ok(Copied::NothingNew) };
        let _lock = copy.prepare()?;
        let held = match copy.tips() {
            Err(Error::Damaged(_)) => return Ok(Copied::OriginalLacksSnapshots),
            held => held?,
        };
        let is_continued = held.is_none_or(|held| held == tips) || self.is_continued_by(original.git_dir())?;
        if settled_map(original)? != map {
            return Err(being_rewritten(original));
        } else if !is_continued {
            return Ok(Copied::OriginalLacksSnapshots);
        }
        for name in OWN_FILES {
            self.set_own_file(name, durable::read_if_present(&original.own_file(name))?)?;
        }
        let is_current = !copy.own_file(RENEWING).exists() && durable::read_if_present(&copy.own_file(MAP))? == map;
        let copied = match held {
            Some(held) if is_current && self.is_sound(held, scrutiny)? => self.add(original, held, tips)?,
            _ => self.renew(original, tips, map)?,
        };
        if copy.read_list(REPAIRS)? != repairs {
            copy.write_list(REPAIRS, &repairs)?;
        }
        Ok(copied)
    }

    fn add(&self, original: &Store, held: Tips, tips: Tips) -> Result<Copied> {
        if held == tips {
            return Ok(Copied::NothingNew);
        } else if held.now != tips.now {
            self.pack(self.git_with(original), &[tips.now.to_string(), format!("^{}", held.now)], &[])?;
        }
        self.0.set_tips(tips, &[])?;
        let packs = self.0.packs()?;
        if packs.len() > MOST_PACKS {
            let total: u64 = packs.iter().map(|pack| layout::size(pack)).sum();
            let mut kept: Vec<_> = packs.into_iter().filter(|it| layout::size(it) * LARGE_SHARE >= total).collect();
            let leave_out: Vec<_> = kept.iter().map(|pack| format!("--keep-pack={}", name_of(pack))).collect();
            kept.extend(self.pack(self.0.git(), &[tips.now.to_string()], &leave_out)?);
            self.delete_packs_but(&kept)?;
        }
        Ok(Copied::Updated)
    }

    fn renew(&self, original: &Store, tips: Tips, map: Option<Vec<u8>>) -> Result<Copied> {
        durable::replace(&self.0.own_file(RENEWING), b"")?;
        // Git would read a damaged pack, and would keep it in place of a new one with the same name.
        self.delete_packs_but(&self.intact_packs()?)?;
        let pack = self.pack(self.git_with(original), &[tips.now.to_string()], &[])?;
        self.0.set_tips(tips, &[])?;
        self.set_own_file(MAP, map)?;
        self.delete_packs_but(pack.as_slice())?;
        durable::remove_if_present(&self.0.own_file(RENEWING)).map(|()| Copied::Updated)
    }

    fn is_sound(&self, Tips { now, .. }: Tips, scrutiny: Scrutiny) -> Result<bool> {
        let now = now.to_string();
        let check = match scrutiny {
            Scrutiny::NewestSnapshot => &["cat-file", "-e", &now][..],
            Scrutiny::EveryByte if self.intact_packs()?.len() < self.0.packs()?.len() => return Ok(false),
            Scrutiny::EveryByte => &["rev-list", "--objects", "--quiet", &now][..],
        };
        match self.0.git().stop_on(self.0.end_of_upkeep()).run(check) {
            Err(Error::Git { .. }) => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    fn intact_packs(&self) -> Result<Vec<PathBuf>> {
        let mut intact = Vec::new();
        for path in self.0.packs()? {
            if self.0.end_of_upkeep().is_stopped() {
                return Err(Error::Stopped);
            } else if pack::is_intact(&path)? && pack::is_intact(&path.with_extension("idx"))? {
                intact.push(path);
            }
        }
        Ok(intact)
    }

    fn git_with(&self, original: &Store) -> Git {
        self.0.git().borrowing(&original.git_dir().join("objects"))
    }

    /// Adds one pack of what these revisions reach.
    fn pack(&self, git: Git, revisions: &[String], more: &[String]) -> Result<Option<PathBuf>> {
        let options: Vec<_> = ["--revs", "--threads=1"].into_iter().chain(more.iter().map(String::as_str)).collect();
        self.0.write_pack(git, revisions.iter().map(String::as_bytes), &options)
    }

    fn delete_packs_but(&self, kept: &[PathBuf]) -> Result<()> {
        for pack in self.0.packs()?.into_iter().filter(|pack| !kept.contains(pack)) {
            durable::remove_if_present(&pack)?;
            durable::remove_if_present(&pack.with_extension("idx"))?;
        }
        durable::flush(&self.0.pack_folder())
    }

    fn set_own_file(&self, name: &str, content: Option<Vec<u8>>) -> Result<()> {
        let path = self.0.own_file(name);
        match content {
            _ if durable::read_if_present(&path)? == content => Ok(()),
            Some(content) => durable::replace(&path, &content),
            None => durable::remove_if_present(&path),
        }
    }
}

/// The map of old ids. While a rewrite is putting a new one in force, the refs may be ahead of it.
fn settled_map(original: &Store) -> Result<Option<Vec<u8>>> {
    if original.own_file(NEXT_MAP).exists() {
        return Err(being_rewritten(original));
    }
    durable::read_if_present(&original.own_file(MAP))
}

fn being_rewritten(original: &Store) -> Error {
    Error::Locked(original.git_dir().to_owned())
}

fn repairs_of(original: &Store) -> Vec<String> {
    let set_aside = original.damaged_data().into_iter().flat_map(|folder| durable::children(&folder));
    let mut names: Vec<_> = set_aside.map(|path| name_of(&path)).collect();
    names.sort();
    names
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
