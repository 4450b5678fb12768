//! An SQLite database is several files. Beside a log from another time it shows the wrong rows, or is damaged.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;

use belay_system::DATABASE_LOG_ENDINGS;

use super::{LeftAlone, RestorePlan};
use crate::folder::read::read;
use crate::{Recorder, RepoPath, Result, SnapshotId};

/// What the names of a database's files end in. The last holds no data, and SQLite makes it again.
const ENDINGS: [&str; 4] = ["", DATABASE_LOG_ENDINGS[0], DATABASE_LOG_ENDINGS[1], "-shm"];
/// How a database starts, then a write-ahead log in either byte order, then a rollback journal.
const MAGIC: [&[u8]; 4] =
    [b"SQLite format 3\0", b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83", b"\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"];
const LONGEST_MAGIC: u64 = 16;

pub(super) fn has_magic(content: &[u8]) -> bool {
    MAGIC.iter().any(|magic| content.starts_with(magic))
}

impl RepoPath {
    /// The files of the database that this would be one of, going by names alone. The database itself is first.
    pub fn database_files(&self) -> [Self; 4] {
        let path = self.as_bytes();
        let is_beside = |ending: &&&str| self.file_name().len() > ending.len() && path.ends_with(ending.as_bytes());
        let main = &path[..path.len() - ENDINGS[1..].iter().find(is_beside).map_or(0, |ending| ending.len())];
        ENDINGS.map(|ending| Self::trusted([main, ending.as_bytes()].concat()))
    }
}

impl Recorder {
    /// The SQLite databases in the folder that `paths` are files of, where they have a second file on the disk or
    /// among `paths`. Each is given by its main file.
    pub fn databases_among(&self, paths: &[RepoPath]) -> BTreeSet<RepoPath> {
        let mut databases = self.with_several_files(paths);
        databases.retain(|main| self.is_database_on_disk(main));
        databases
    }

    /// Those of a database's files that hold data on the disk. A journal that SQLite is done with starts with zeros.
    pub fn database_files_with_data(&self, main: &RepoPath) -> Vec<RepoPath> {
        let has_data = |file: &&RepoPath| self.start_of(file).iter().any(|byte| *byte != 0);
        main.database_files()[..3].iter().filter(has_data).cloned().collect()
    }

    fn with_several_files<'a>(&self, paths: impl IntoIterator<Item = &'a RepoPath>) -> BTreeSet<RepoPath> {
        let exists = |file: &RepoPath| self.root().join(file.to_path()).symlink_metadata().is_ok();
        let main_of = |path: &RepoPath| {
            let [main, beside @ ..] = path.database_files();
            (main != *path || beside.iter().any(exists)).then_some(main)
        };
        paths.into_iter().filter_map(main_of).collect()
    }

    /// Nothing for what is not a readable file.
    fn start_of(&self, file: &RepoPath) -> Vec<u8> {
        let (path, mut start) = (self.root().join(file.to_path()), Vec::new());
        if path.is_file() {
            File::open(path).and_then(|file| file.take(LONGEST_MAGIC).read_to_end(&mut start)).ok();
        }
        start
    }

    fn is_database_on_disk(&self, main: &RepoPath) -> bool {
        main.database_files().iter().any(|file| has_magic(&self.start_of(file)))
    }

    /// Whether `path` is a file of a database, now or in `target`.
    pub(super) fn is_of_database(&self, path: &RepoPath, target: SnapshotId) -> Result<bool> {
        let (store, [main, ..]) = (self.store(), path.database_files());
        let Some(then) = store.entry(target, &main)? else { return Ok(self.is_database_on_disk(&main)) };
        Ok(self.is_database_on_disk(&main) || has_magic(&store.blob(then.blob)?))
    }

    /// Takes a database out of the plan unless all its files will be as they were.
    pub(super) fn keep_databases_whole(&self, plan: &mut RestorePlan) -> Result<()> {
        let changed: BTreeSet<_> = plan.changes.iter().map(|change| change.path.clone()).collect();
        for main in self.with_several_files(&changed) {
            if !self.is_of_database(&main, plan.target.id)? {
                continue;
            }
            let files = main.database_files();
            for file in files[..3].iter().filter(|file| !changed.contains(*file)) {
                if !self.has_data_as_in(file, plan.target.id)? {
                    let taken_out = plan.changes.extract_if(.., |change| files.contains(&change.path));
                    plan.left_alone.extend(taken_out.map(|change| (change.path, LeftAlone::Database(file.clone()))));
                }
            }
        }
        Ok(())
    }

    fn has_data_as_in(&self, file: &RepoPath, target: SnapshotId) -> Result<bool> {
        let store = self.store();
        let then = store.entry(target, file)?.map_or(Ok(Vec::new()), |entry| store.blob(entry.blob))?;
        if then.iter().take(LONGEST_MAGIC as usize).all(|byte| *byte == 0) {
            return Ok(!self.database_files_with_data(file).contains(file));
        }
        let now = read(&self.root().join(file.to_path()), then.len() as u64, None);
        Ok(now.is_ok_and(|now| now.is_some_and(|now| now.bytes == then)))
    }
}
