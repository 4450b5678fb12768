//! `project:REV`: a commit of the project's own git, as a point in time.

use std::{collections::BTreeSet, time::Duration};

use belay_history::{Change, GuestState, RepoPath, SnapshotId, Store};

use super::{Reads, point::Point};
use crate::{Error, Result, api::Moment, repos::Repo, text::one_line};

pub(super) const PREFIX: &str = "project:";
/// Most clients abandon a call after 60 s.
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// So many snapshots around a commit's time are searched for one that has exactly its files.
const MOST_COMPARED: usize = 50;

/// The files whose content in a project's commit Belay has not read. A diff says nothing of them.
pub(super) struct Unknown(BTreeSet<RepoPath>);

impl Unknown {
    pub fn in_either(store: &Store, from: Option<SnapshotId>, to: SnapshotId) -> Result<Self> {
        let mut paths = BTreeSet::new();
        for guest in from.into_iter().chain([to]).filter(|id| store.is_guest(*id)) {
            paths.extend(store.snapshot(guest)?.left_out);
        }
        Ok(Self(paths))
    }

    pub fn covers(&self, change: &Change) -> bool {
        self.0.contains(&change.path)
    }

    pub fn note(&self, may_name: impl Fn(&RepoPath) -> bool) -> Option<String> {
        let names: Vec<_> = self.0.iter().filter(|path| may_name(path)).map(RepoPath::to_string).collect();
        let listed = one_line(&names.join(", "), 300);
        (!names.is_empty()).then(|| format!("Not compared, being filtered, secret or large: {listed}."))
    }
}

impl Reads {
    /// Its files are exactly the commit's, also where history never saw them. Its place is the time of the commit.
    pub(super) fn project_point(&self, repo: &Repo, revision: &str) -> Result<Point> {
        let (store, config, hidden) = (repo.store()?, self.settings.config(), self.settings.hidden());
        let (now, purged) = (store.resolve("now")?, store.purged_by_any_name(&config.history.include)?);
        let is_wanted = |path: &RepoPath, size: u64| {
            size <= config.history.max_file_mb.saturating_mul(1 << 20)
                && hidden.reason(path.as_bytes(), false).is_none()
                && !purged.iter().any(|purged| path.starts_with(purged))
        };
        let checkout = self.git.checkout_of(&repo.root, revision, is_wanted, TIME_LIMIT).map_err(|error| {
            Error::new(one_line(&error.to_string(), 300))
                .next("After `project:` give a branch, a tag or a commit of the project, as in project:main or project:HEAD~2.")
        })?;
        // Git keeps whole seconds.
        let time = Moment(checkout.time.saturating_mul(1000)).min(self.clock.now());
        let index = self.indexes.of(repo);
        let near = index.place_at(time.plus(Duration::from_millis(999)))?.map_or_else(|| index.place(1), Ok)?.id;
        let id = checkout.commit[..40].parse().map_err(|_| Error::new("git gave no commit's id"))?;
        let state = GuestState { id, time: time.timestamp(), files: checkout.files, left_out: checkout.left_out };
        let guest = store.admit(now, state)?;
        // The last saves before a commit may be stored a moment after it, and the first after it in the same second.
        let after = index.place_at(time.plus(Duration::from_secs(10)))?.map_or(near, |place| place.id);
        let mut around = store.back_from(after).take(MOST_COMPARED).flatten();
        let same = around.find(|snapshot| snapshot.has_same_files(&guest));
        Ok(Point { snapshot: guest.id, recorded: same.map_or(near, |snapshot| snapshot.id), time })
    }

    /// The snapshot that has exactly a point's files, for a question that must walk the history from there.
    pub fn recorded_exactly(&self, repo: &Repo, point: Point) -> Result<SnapshotId> {
        let store = repo.store()?;
        if store.snapshot(point.snapshot)?.has_same_files(&store.snapshot(point.recorded)?) {
            return Ok(point.recorded);
        }
        Err(Error::new(format!(
            "no snapshot holds exactly the files of the project's commit {}",
            point.snapshot.short()
        ))
        .next(format!("The snapshot of its time is {}.", point.recorded.short())))
    }

    /// The snapshot of a point's time if it has the same version of this file, and else the point's own files.
    pub fn snapshot_with_file_of(&self, repo: &Repo, point: Point, path: &RepoPath) -> Result<SnapshotId> {
        let store = repo.store()?;
        let blob_in = |id| store.entry(id, path).map(|entry| entry.map(|entry| entry.blob));
        Ok(if blob_in(point.snapshot)? == blob_in(point.recorded)? { point.recorded } else { point.snapshot })
    }

    /// What to add to an answer if `text` names Belay's main line, and the project has a branch of that name too.
    pub fn note_on_main(&self, repo: &Repo, text: &str) -> Option<String> {
        let is_main = text.trim().split(['~', '^']).next() == Some("main");
        (is_main && self.git.knows(&repo.root, "refs/heads/main", TIME_LIMIT)).then(|| {
            "Note: `main` is Belay's own main line of saves. For the project's branch, give `project:main`.".into()
        })
    }

    pub(super) fn is_project_revision(&self, repo: &Repo, text: &str) -> bool {
        self.git.knows(&repo.root, text, TIME_LIMIT)
    }
}
