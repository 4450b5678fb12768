//! Getting work back while recording fails, as it does on a disk that is nearly full.
//!
//! No snapshot of the folder can be taken then. So only the files that a restore concerns are compared with the disk,
//! and they are stored if there is room, whatever `min_free_mb` says.

use git2::ObjectType;

use crate::folder::read::{Content, read};
use crate::path::{os_path, split, with_folders};
use crate::store::batch::Batch;
use crate::{
    BlobId, Change, Error, GuestState, Hidden, Note, Recorder, RepoPath, Result, Snapshot, SnapshotId, parallel,
};

/// How some files differ from the newest snapshot.
struct Differences {
    base: SnapshotId,
    /// With nothing for a file that is gone.
    files: Vec<(Change, Option<Content>)>,
    /// Too large, unreadable or excluded.
    unread: Vec<RepoPath>,
}

impl Differences {
    fn bytes(&self) -> u64 {
        self.files.iter().flat_map(|(_, content)| content).map(|content| content.bytes.len() as u64).sum()
    }
}

impl Recorder {
    /// In place of [`Self::begin_write`] while recording fails: stores those of `paths` that are recorded files, and
    /// pins that state.
    pub fn record_before_write(&self, paths: &[RepoPath]) -> Result<SnapshotId> {
        let recorded: Vec<_> = self.store().versions(self.newest()?, paths)?.into_keys().collect();
        let before = self.store_differences(&self.differences(&recorded)?, before_restore())?;
        self.amend(|ledger| ledger.pin()).map(|()| before)
    }

    /// While recording fails, stores the files that a restore has just written.
    pub fn record_after_write(&self, paths: &[RepoPath], note: Note) -> Result<SnapshotId> {
        self.store_differences(&self.differences(paths)?, note)
    }

    /// A state in which the recorded files that are `wanted` are as on the disk. It is a guest if they could not be
    /// stored, or have no content to lose.
    pub(super) fn present_of(&self, is_wanted: impl Fn(&RepoPath) -> bool) -> Result<SnapshotId> {
        let store = self.store();
        let paths = store.files(self.newest()?, None)?.into_iter().map(|file| file.path).filter(is_wanted);
        let mut differences = self.differences(&paths.collect::<Vec<_>>())?;
        if differences.bytes() > 0
            && let Ok(stored) = self.store_differences(&differences, before_restore())
        {
            (differences.base, differences.files) = (stored, Vec::new());
        }
        let Differences { base, files, unread } = differences;
        if files.is_empty() && unread.is_empty() {
            return Ok(base);
        }
        let files = files.into_iter().map(|(change, file)| (change.path, file.map(|it| (it.version.mode, it.bytes))));
        let id = SnapshotId(BlobId::of(format!("the folder since {base}").as_bytes()).0);
        Ok(store.admit(base, GuestState { id, time: self.time(), files: files.collect(), left_out: unread })?.id)
    }

    pub(super) fn newest(&self) -> Result<SnapshotId> {
        Ok(self.store().tips()?.ok_or(Error::Reading)?.now)
    }

    fn differences(&self, paths: &[RepoPath]) -> Result<Differences> {
        let (base, settings) = (self.newest()?, self.settings());
        let (stored, hidden) = (self.store().versions(base, paths)?, Hidden::new(&settings.exclude));
        let look = |path: &RepoPath| {
            if hidden.is_excluded(path.as_bytes(), false) {
                return Err(crate::Reason::Excluded);
            }
            let old = stored.get(path).copied();
            let file = match self.lies_behind_link(path) {
                true => None,
                false => read(&self.root().join(path.to_path()), settings.max_file_bytes, old.map(|old| old.mode))?,
            };
            let new = file.as_ref().map(|file| file.version);
            Ok((old != new).then(|| (Change { path: path.clone(), old_path: None, old, new }, file)))
        };
        let mut differences = Differences { base, files: Vec::new(), unread: Vec::new() };
        for (path, found) in paths.iter().zip(parallel::map(paths, look)) {
            match found {
                Ok(file) => differences.files.extend(file),
                Err(_) => differences.unread.push(path.clone()),
            }
        }
        differences.files.sort_by(|a, b| a.0.path.cmp(&b.0.path));
        Ok(differences)
    }

    fn lies_behind_link(&self, path: &RepoPath) -> bool {
        let mut above = with_folders(split(path.as_bytes()).0).filter(|folder| !folder.is_empty());
        above.any(|folder| self.root().join(os_path(folder)).is_symlink())
    }

    fn store_differences(&self, differences: &Differences, note: Note) -> Result<SnapshotId> {
        let store = self.store();
        // The restore itself may need the rest.
        let (free, wanted) = (store.free_bytes().unwrap_or(u64::MAX), 2 * differences.bytes());
        if differences.files.is_empty() {
            return Ok(differences.base);
        } else if free < wanted {
            return Err(Error::LowDisk { free, wanted });
        }
        self.amend(|ledger| {
            let Some(base) = ledger.now().filter(|now| now.id == differences.base) else {
                return Err(Error::Failing("a snapshot was taken meanwhile; try again".to_owned()));
            };
            let draft = Snapshot {
                subject: note.subject.unwrap_or_default(),
                credit: note.credit,
                branch: base.branch.clone(),
                project_commit: base.project_commit.clone(),
                ..Snapshot::draft(note.kind, base.tree)
            };
            let (batch, mut permissions) = (Batch::new(&store), Vec::new());
            for (change, file) in &differences.files {
                let Some(Content { bytes, version, permissions: seen, .. }) = file else { continue };
                batch.put_hashed(version.blob.0, ObjectType::Blob, bytes)?;
                permissions.extend(seen.map(|seen| (change.path.as_bytes().to_vec(), version.blob, seen)));
            }
            store.note_permissions(&permissions)?;
            ledger.save(draft, batch, differences.files.iter().map(|(change, _)| change.clone()).collect())?;
            Ok(ledger.tips().ok_or(Error::Reading)?.now)
        })
    }
}

fn before_restore() -> Note {
    Note { subject: Some("Keep some files before a restore, while recording fails".to_owned()), ..Note::default() }
}
