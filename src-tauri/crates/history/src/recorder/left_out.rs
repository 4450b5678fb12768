//! What is not recorded, for whoever looks after it instead.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::tracker::Tracker;
use crate::folder::index::Index;
use crate::path::{is_within, join, with_folders, within};
use crate::{Reason, Recorder, RecordingState, RepoPath};

/// A hook waits for three seconds in all.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
pub(super) const MOST_LISTED: usize = 1000;

/// Stands for one state of what is left out. A built tree has tens of thousands of such paths, too many to go through
/// at every pass.
pub(super) struct Overview {
    number: u64,
    listed: OnceLock<Vec<(RepoPath, Reason)>>,
}

impl Overview {
    pub fn new() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self { number: LAST.fetch_add(1, Ordering::Relaxed), listed: OnceLock::new() }
    }

    /// What the status lists, the most surprising first.
    pub fn listed(&self, index: &Index) -> &[(RepoPath, Reason)] {
        self.listed.get_or_init(|| {
            let is_listed = |reason: &Reason| !matches!(reason, Reason::Ignored | Reason::EditorFile);
            let is_surprise =
                |reason: &Reason| matches!(reason, Reason::Unreadable(_) | Reason::TooLarge | Reason::Worktree);
            let mut listed: Vec<_> = index.left_out.iter().filter(|(_, reason)| is_listed(reason)).collect();
            listed.sort_by_key(|(_, reason)| !is_surprise(reason));
            let listed = listed.into_iter().take(MOST_LISTED);
            listed.map(|(path, reason)| (RepoPath::trusted(path.clone()), reason.clone())).collect()
        })
    }
}

/// While this stays the same, so does all that [`Recorder::visit_left_out`] shows.
#[derive(PartialEq, Eq)]
pub struct LeftOutEdition {
    number: u64,
    nested_projects: Vec<Vec<u8>>,
}

impl Recorder {
    fn with_tracker<T>(&self, look: impl FnOnce(&Tracker) -> T) -> Option<T> {
        let is_recording = matches!(self.state(), RecordingState::Watching | RecordingState::Polling);
        is_recording.then(|| self.writer.try_lock_for(LONGEST_WAIT)).flatten()?.tracker.as_ref().map(look)
    }

    /// Shows `visit` each path at, above or beneath `place` that the last pass left out, ignored ones too. A folder
    /// stands for all that it holds. False if that is not known just now. `visit` must not record.
    pub fn visit_left_out(&self, place: &[u8], mut visit: impl FnMut(&[u8], &Reason)) -> bool {
        let visit_all = |tracker: &Tracker| {
            let all = &tracker.index.left_out;
            let above = with_folders(place).filter(|it| *it != place).filter_map(|it| all.get_key_value(it));
            above.chain(within(all, place)).for_each(|(path, reason)| visit(path, reason));
            let nested = tracker.nested_projects(self.root()).into_iter().map(|folder| join(&folder, b".git"));
            let nested = nested.filter(|path| is_within(path, place) || is_within(place, path));
            nested.for_each(|path| visit(&path, &Reason::GitData));
        };
        self.with_tracker(visit_all).is_some()
    }

    /// Nothing if what is left out is not known just now.
    pub fn left_out_edition(&self) -> Option<LeftOutEdition> {
        self.with_tracker(|tracker| LeftOutEdition {
            number: tracker.left_out.number,
            nested_projects: tracker.nested_projects(self.root()),
        })
    }

    /// When it last looked at the folder, as it does after any event there. Nothing while it is looking.
    pub fn last_looked(&self) -> Option<Instant> {
        self.writer.try_lock().map(|writer| writer.last_pass)
    }
}
