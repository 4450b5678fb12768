//! Making sure, as far as a snapshot needs it, that every path that has changed is among those to look at.

use std::time::Duration;

use super::Shared;
use super::tracker::Tracker;

/// Recorders that wake together share one reading of the system's mounts.
const MOUNTS_AGE: Duration = Duration::from_secs(1);

/// What a pass looks at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    /// At what events have named. Churn may be put off.
    Automatic,
    /// At what events or the caller have named. It never scans to make up for events that may be late.
    Named,
    /// At all that was written before now, as far as the order of the system's events can be believed.
    Barrier,
    /// The same, where a late event would cost someone their work or their credit. Unless the order is promised, it scans.
    Thorough,
}

impl Tracker {
    /// Waits for the events that `look` needs, and takes them.
    pub(super) fn catch_up(&mut self, look: Look, shared: &Shared) {
        let subscription = self.subscription.as_ref().ok();
        let exact = subscription.filter(|it| it.is_exact());
        let has_all_it_needs = match look {
            Look::Automatic => true,
            Look::Named => {
                exact.inspect(|it| _ = it.catch_up());
                true
            }
            Look::Barrier => subscription.is_some_and(|it| it.catch_up()),
            Look::Thorough => exact.is_some_and(|it| it.catch_up()),
        };
        if !has_all_it_needs {
            self.look_everywhere();
        } else if matches!(look, Look::Barrier | Look::Thorough) {
            // One may have been mounted afresh in the same place, and so have lost its watches.
            self.follow_mounts(Duration::ZERO);
            self.dirty.extend(self.mounts.iter().filter(|path| self.index.reason(path).is_none()).cloned());
        }
        self.take_events(shared);
    }

    /// Has what is mounted inside the folder looked at, if it is new or sends no events.
    pub(super) fn poll_mounts(&mut self) {
        self.follow_mounts(MOUNTS_AGE);
        let Ok(subscription) = &self.subscription else { return };
        let is_due = |path: &&Vec<u8>| self.index.reason(path).is_none() && subscription.is_silent(path);
        self.dirty.extend(self.mounts.iter().filter(is_due).cloned());
    }

    /// Has the places looked at where something was mounted or unmounted.
    fn follow_mounts(&mut self, age: Duration) {
        let Ok(subscription) = &self.subscription else { return };
        let before = std::mem::replace(&mut self.mounts, subscription.mounts(age));
        self.dirty.extend(before.symmetric_difference(&self.mounts).cloned());
    }

    /// Takes the inbox. A file that an event names is always read, whatever its stamp.
    fn take_events(&mut self, shared: &Shared) {
        let events = shared.inbox.take();
        if events.has_gap || events.paths.contains(&b""[..]) {
            self.distrust_watches();
        }
        events.paths.iter().for_each(|path| self.index.distrust(path));
        self.dirty.extend(events.paths);
    }
}
