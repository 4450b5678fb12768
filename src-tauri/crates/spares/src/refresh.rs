//! One look at the project.

use std::path::Path;

use crate::{Candidates, Cause, Item, Loss, Result, Rules, Spares, disk, error::During};

/// Who waits for a refresh, which decides how much it may cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// An assistant, before or after a tool call.
    Step,
    /// Nobody. It leaves a repository alone while git is at work there.
    Scan,
    /// The person, who asks about losses.
    Owner,
}

pub struct Refresh<'a> {
    pub rules: &'a Rules<'a>,
    pub look: Look,
    /// Whose work any destruction since the last look is.
    pub cause: Option<&'a Cause>,
    /// In milliseconds since 1970.
    pub now: i64,
    /// A linked worktree is removed in the course of ordinary work, and its git data is its repository's.
    pub is_worktree: bool,
    /// Asked when the folder or its `.git` is gone: the last snapshot from before, if recorded files went with it.
    pub snapshot_before: &'a dyn Fn() -> Option<String>,
    /// Whether history has this content, as it does once an ignored file is moved to a recorded place.
    pub is_in_history: &'a dyn Fn(belay_gate::Digest) -> bool,
}

/// What one look found destroyed.
#[derive(Default)]
pub(crate) struct Noticed {
    pub told: Vec<Item>,
    pub quiet: Vec<Item>,
}

impl Spares {
    /// Brings the spares up to date, and gives the loss that the person should hear of, if there is one.
    /// `candidates` is nothing while history cannot say what it leaves out.
    pub fn refresh(&mut self, candidates: Option<Candidates>, refresh: &Refresh) -> Result<Option<Loss>> {
        self.forget_barred(refresh.rules);
        if !refresh.rules.life.is_zero() {
            return self.compare(candidates, refresh);
        }
        // One command may have switched spares off and destroyed their originals.
        let holds_any = !self.catalog.live.is_empty() || self.catalog.tips.is_some();
        let told = if holds_any { self.compare(None, &Refresh { look: Look::Owner, ..*refresh })? } else { None };
        self.switch_off(refresh.now).map(|()| told)
    }

    fn compare(&mut self, candidates: Option<Candidates>, refresh: &Refresh) -> Result<Option<Loss>> {
        let (device, is_there) = (disk::device(&self.root), self.root.is_dir());
        // An unplugged drive leaves nothing, or an empty folder, on another device.
        let is_unplugged =
            disk::entries(&self.root).next().is_none() && self.catalog.device.is_some_and(|was| Some(was) != device);
        let is_the_project = |folder: &Path| self.catalog.identity.is_some_and(|it| disk::identity(folder) == Some(it));
        let is_renamed = !is_there
            && self.root.parent().is_some_and(|above| disk::entries(above).any(|it| is_the_project(&it.path())));
        // It was moved further away, and has been put back.
        let has_returned = self.catalog.device.is_none() && is_the_project(&self.root);
        if is_unplugged || is_renamed {
            return self.tidy(refresh.rules, refresh.now).map(|()| None);
        }
        let is_whole = |item: &Item| matches!(item, Item::Folder { .. } | Item::Repository { .. });
        if let Some(loss) = self.catalog.losses.iter_mut().rfind(|loss| has_returned && loss.items.iter().any(is_whole))
        {
            loss.items.retain(|item| !is_whole(item));
        }
        self.catalog.identity = disk::identity(&self.root).or(self.catalog.identity);
        let (mut noticed, ids) = (Noticed::default(), [new_id(), new_id()]);
        if !refresh.is_worktree {
            self.update_git(refresh, &ids, &mut noticed)?;
        }
        self.update_files(candidates, refresh, &mut noticed);
        let was_there = std::mem::replace(&mut self.catalog.device, device.filter(|_| is_there)).is_some();
        if refresh.is_worktree && !is_there {
            noticed.quiet.append(&mut noticed.told);
        } else if (was_there && !is_there) || noticed.told.contains(&Item::Repository { existed: true }) {
            noticed.told.splice(0..0, (refresh.snapshot_before)().map(|snapshot| Item::Folder { snapshot }));
        }
        self.forget_what_is_back();
        let [told_id, quiet_id] = ids;
        self.add_loss(quiet_id, noticed.quiet, true, refresh)?;
        let told = self.add_loss(told_id, noticed.told, false, refresh)?;
        self.tidy(refresh.rules, refresh.now).map(|()| told)
    }

    pub(crate) fn add_loss(
        &mut self,
        id: String,
        items: Vec<Item>,
        is_quiet: bool,
        refresh: &Refresh,
    ) -> Result<Option<Loss>> {
        if items.is_empty() {
            return Ok(None);
        }
        // From now on these are the only copies.
        let is_only_copy = !is_quiet || refresh.cause.is_some_and(|cause| cause.means == crate::Means::Rescue);
        for path in items
            .iter()
            .filter_map(Item::spare)
            .filter(|_| is_only_copy)
            .map(|spare| self.content_of(&spare))
            .take(MOST_FLUSHED)
        {
            if path.exists() {
                belay_system::flush_to_drive(&path).during("flush", &path)?;
            }
        }
        let (time, cause) = (refresh.now, refresh.cause.cloned());
        let expires = time.saturating_add(refresh.rules.life.max(SHORTEST_LIFE).as_millis() as i64);
        self.catalog.losses.push(Loss { id, time, expires, cause, is_quiet, is_pinned: is_only_copy, items });
        Ok(self.catalog.losses.last().cloned())
    }
}

/// Each flush may take milliseconds of a hook. The system writes out the rest within half a minute.
const MOST_FLUSHED: usize = 50;
/// What was lost as spares were switched off, and what a rescue replaces while they are, is held for this long.
const SHORTEST_LIFE: std::time::Duration = std::time::Duration::from_secs(24 * 3600);

pub(crate) fn new_id() -> String {
    belay_gate::random_hex::<4>()
}
