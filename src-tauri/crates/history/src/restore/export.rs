//! Writing a snapshot into a new folder.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::databases::has_magic;
use crate::error::During;
use crate::path::os_path;
use crate::store::durable::children;
use crate::{Entry, Error, Mode, RepoPath, Result, SnapshotId, Store, parallel};

impl Store {
    /// A snapshot's files under `paths`, each of which it must hold; or all, if there are none. Sorted by path.
    /// An SQLite database comes with its log, which has its newest rows.
    pub fn files_at(&self, id: SnapshotId, paths: &[RepoPath]) -> Result<Vec<Entry>> {
        let mut files = if paths.is_empty() { self.files(id, None)? } else { Vec::new() };
        for path in paths {
            let found = self.paths_shown_as(id, path)?;
            if found.is_empty() {
                return Err(Error::NoSuchPath { path: path.clone(), snapshot: id });
            }
            for path in found {
                files.extend(self.files(id, Some(&path))?);
                let [main, log, journal, _] = path.database_files();
                let beside = self.versions(id, [&log, &journal])?;
                if let Some(main) = self.entry(id, &main)?.filter(|_| !beside.is_empty())
                    && has_magic(&self.blob(main.blob)?)
                {
                    files.extend(beside.into_iter().map(|(path, it)| Entry { path, mode: it.mode, blob: it.blob }));
                    files.push(main);
                }
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup();
        Ok(files)
    }

    /// Writes a snapshot's files, or those under `paths`, into a folder that is new or empty. Gives their number.
    pub fn export(&self, id: SnapshotId, paths: &[RepoPath], folder: &Path) -> Result<usize> {
        let mut files = self.files_at(id, paths)?;
        // Links come last, so that nothing is written through one where the file system folds names together.
        files.sort_by_key(|file| file.mode == Mode::Link);
        if children(folder).next().is_some() {
            return Err(Error::NotEmpty(folder.to_owned()));
        }
        let parents: BTreeSet<_> = files.iter().filter_map(|file| file.path.parent()).collect();
        for folder in [folder.to_owned()].into_iter().chain(parents.iter().map(|parent| folder.join(parent.to_path())))
        {
            fs::create_dir_all(&folder).during("create", &folder)?;
        }
        let private = self.private_files()?;
        let write = |file: &Entry| {
            let path = folder.join(file.path.to_path());
            create(&path, file.mode, private.of(&file.path, file.blob), &self.blob(file.blob)?).during("write", &path)
        };
        parallel::map(&files, write).into_iter().collect::<Result<()>>()?;
        Ok(files.len())
    }
}

#[cfg_attr(windows, expect(unused_variables, reason = "Windows has no such permissions"))]
fn create(path: &Path, mode: Mode, private: Option<u32>, content: &[u8]) -> io::Result<()> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    match mode {
        Mode::Link => return std::os::unix::fs::symlink(os_path(content), path),
        Mode::Executable => drop(std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777)),
        Mode::File => {}
    }
    #[cfg(unix)]
    if let Some(permissions) = private {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, permissions);
    }
    // Making a link takes a privilege on Windows. Without it the target is written as text, as git does.
    // A link there leads nowhere unless its target has backslashes.
    #[cfg(windows)]
    if mode == Mode::Link
        && std::os::windows::fs::symlink_file(os_path(&bstr::ByteSlice::replace(content, "/", "\\")), path).is_ok()
    {
        return Ok(());
    }
    options.write(true).create_new(true).open(path)?.write_all(content)
}
