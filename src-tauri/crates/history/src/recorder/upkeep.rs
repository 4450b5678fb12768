//! What upkeep needs from the recorder: its turn with the writer, and word to the owner.

use jiff::Timestamp;
use parking_lot::MutexGuard;

use super::Recorder;
use super::writer::Writer;
use crate::import::{SHADOWGIT, import};
use crate::ledger::Ledger;
use crate::{Error, Event, RecordingState, Result, Settings};

impl Recorder {
    /// One job at a time for each history.
    pub(crate) fn begin_upkeep(&self) -> MutexGuard<'_, ()> {
        self.upkeep.lock()
    }

    pub(crate) fn time(&self) -> Timestamp {
        (self.shared.clock)()
    }

    pub(crate) fn settings(&self) -> Settings {
        self.shared.controls.lock().settings.clone()
    }

    /// Runs `change` between two snapshots, and lets a waiting save go next.
    pub(crate) fn amend<T>(&self, change: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
        let mut writer = self.writer.lock();
        let outcome = writer.amend(change);
        MutexGuard::unlock_fair(writer);
        outcome
    }

    /// For a change that gives snapshots new ids. Even one that fails may have come that far.
    pub(crate) fn amend_ids(&self, change: impl FnOnce(&mut Ledger) -> Result<()>) -> Result<()> {
        let mut writer = self.writer.lock();
        let outcome = writer.amend(change);
        let tree = writer.ledger().map(|ledger| ledger.now().map(|now| now.tree));
        if let (Some(tracker), Ok(tree)) = (&mut writer.tracker, tree)
            && tracker.align(&self.shared.store, tree).is_ok()
        {
            // The cache names a tree that is about to be deleted.
            tracker.save(&self.shared.store);
        }
        drop(writer);
        (self.shared.on_event)(Event::Rewritten);
        outcome
    }

    /// For a change to the list of purged paths.
    pub(crate) fn amend_rules(&self, change: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut writer = self.writer.lock();
        let outcome = writer.amend(|_| change());
        let Writer { tracker, settings, .. } = &mut *writer;
        tracker.take_if(|tracker| tracker.set_settings(&self.shared.store, settings).is_err());
        outcome
    }

    /// Reads the whole history, and says what is wrong with it.
    pub fn find_damage(&self) -> Result<Vec<String>> {
        let _job = self.begin_upkeep();
        self.shared.store.check_format()?;
        if self.shared.store.git_dir().exists() { self.shared.store.find_damage() } else { Ok(Vec::new()) }
    }

    /// Sets damaged data aside, takes lost content from the folder where it is still there, and keeps all else that
    /// survives. Gives an account of that, if anything was wrong. Recording waits meanwhile.
    pub fn repair(&self) -> Result<Option<String>> {
        let _job = self.begin_upkeep();
        let mut writer = self.writer.lock();
        let known = writer.notices.len();
        (writer.ledger, writer.suspects_damage) = (None, true);
        writer.amend(|_| Ok(()))?;
        let account = writer.notices.get(known).cloned();
        drop(writer);
        // The status shows whether recording works again.
        self.snapshot(super::Note::default()).ok();
        Ok(account)
    }

    /// Clears the warnings about past events, such as a repair, once the owner has read them.
    pub fn take_notices(&self) -> Vec<String> {
        let notices = std::mem::take(&mut self.writer.lock().notices);
        self.shared.update_status(|status| status.warnings.retain(|warning| !notices.contains(warning)));
        notices
    }
}

impl Writer {
    /// Opens the history for writing, and repairs it first if it needs that.
    pub(super) fn open_ledger(&mut self) -> Result<Ledger> {
        let shared = self.shared.clone();
        let store = &shared.store;
        let lock = store.prepare()?;
        let is_damaged = match store.check_tip() {
            Err(Error::Damaged(_)) => true,
            other => other.map(|()| self.suspects_damage)?,
        };
        if is_damaged && let Some(account) = store.repair(&shared.root)? {
            tracing::warn!(root = %shared.root.display(), "{account}");
            self.notices.push(account);
            self.tracker = None;
            (shared.on_event)(Event::Rewritten);
        }
        self.suspects_damage = false;
        let ledger = Ledger::open(store.clone(), lock, shared.clock.clone())?;
        if ledger.now().is_none() {
            if self.tracker.take().is_some_and(|tracker| tracker.tree.is_some()) {
                self.notices.push("The history's folder was deleted, so a new history has been started.".to_owned());
                (shared.on_event)(Event::Rewritten);
            }
            shared.shares_objects_with.iter().try_for_each(|main| store.link_packs_of(main))?;
        }
        Ok(ledger)
    }

    /// Brings in a ShadowGit history, if the folder has one and no snapshot of our own exists yet.
    pub(super) fn import(&mut self) -> Result<()> {
        let shared = self.shared.clone();
        let source = shared.root.join(SHADOWGIT);
        self.ledger()?;
        if !self.is_first() || !source.is_dir() {
            return Ok(());
        }
        self.check_free_space()?;
        let progress = |done, total| {
            shared.update_status(|status| {
                (status.state, status.progress) = (RecordingState::Reading, Some((done, total)))
            });
            shared.may_go_on()
        };
        match import(self.ledger()?, &source, (shared.clock)(), progress) {
            Err(error @ (Error::Damaged(_) | Error::Git { .. } | Error::Library(_) | Error::UnknownRevision(_))) => {
                let notice =
                    format!("The history in {SHADOWGIT} could not be brought in whole, and is untouched: {error}");
                self.notify(&notice);
                Ok(())
            }
            other => other,
        }
    }
}
