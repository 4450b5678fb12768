//! One refresh of one repository's spares, and what its status then says.

use std::time::{Duration, Instant};

use belay_gate::Digest;
use belay_history::{BlobId, Hidden, LeftOutEdition, Reason, give_back_memory, is_dependency_folder};
use belay_spares::{Candidates, Cause, Look, Refresh, Rules, Spares};

use super::{Losses, pace::LastLook, steps::RunningStep, wording};
use crate::{
    Error, Result,
    api::{Event, LeftOut, Moment},
    config::MB,
    repos::{Repo, SparesStatus},
};

/// A look that took longer has made many copies, and freed much.
const LONG_LOOK: Duration = Duration::from_millis(50);
/// A scan may have met the folder while its deletion was under way, which takes no longer than this.
const DELETING: Duration = Duration::from_secs(30);
/// As many as the recorder lists of what it leaves out.
const MOST_LISTED: usize = 1000;

pub(super) struct Keeper {
    pub spares: Spares,
    pub running: Vec<RunningStep>,
    /// The ids of the losses that their assistant has not heard of.
    pub untold: Vec<String>,
    /// The time of the last look, or of a later glance that found nothing changed.
    pub intact: Moment,
    pub last_look: Option<LastLook>,
    pub failure: Option<String>,
    candidates: Option<(LeftOutEdition, Candidates)>,
}

impl Keeper {
    pub fn new(spares: Spares, now: Moment) -> Self {
        Self {
            spares,
            running: Vec::new(),
            untold: Vec::new(),
            intact: now,
            last_look: None,
            failure: None,
            candidates: None,
        }
    }

    /// They are gathered anew only when what history leaves out has changed.
    fn candidates(&mut self, repo: &Repo) -> Option<Candidates> {
        let recorder = repo.recorder().ok()?;
        let edition = recorder.left_out_edition()?;
        if self.candidates.as_ref().is_none_or(|(known, _)| *known != edition) {
            let mut candidates = Candidates::default();
            let is_known = recorder.visit_left_out(b"", |path, reason| match reason {
                Reason::Secret => candidates.add_secret(path),
                Reason::Ignored | Reason::TooLarge => candidates.add(path),
                Reason::GitData => candidates.add_repository(path),
                _ => {}
            });
            self.candidates = is_known.then_some((edition, candidates));
        }
        self.candidates.as_ref().map(|(_, candidates)| candidates.clone())
    }
}

impl Losses {
    /// What it finds destroyed is put down to the step that is running, if there is one.
    pub(super) fn look(&self, repo: &Repo, keeper: &mut Keeper, look: Look) -> Result<()> {
        keeper.running.retain(RunningStep::may_still_run);
        let cause = keeper.running.last().map(|step| step.cause.clone());
        self.look_after(repo, keeper, look, cause.as_ref())
    }

    pub(super) fn look_after(&self, repo: &Repo, keeper: &mut Keeper, look: Look, cause: Option<&Cause>) -> Result<()> {
        let (began, config, now) = (Instant::now(), self.settings.config(), self.clock.now());
        let recorder_looked = repo.recorder().ok().and_then(|recorder| recorder.last_looked());
        let since = if cause.is_some() || repo.root.is_dir() { keeper.intact } else { keeper.intact.minus(DELETING) };
        let outcome = self.with_refresh(repo, look, cause, since, |refresh| match repo.is_paused() {
            true => Ok(keeper.spares.tend(refresh.rules, refresh.now).map(|()| None)?),
            false => {
                let candidates = (config.history.spare_days > 0).then(|| keeper.candidates(repo)).flatten();
                Ok(keeper.spares.refresh(candidates, refresh)?)
            }
        });
        let took = began.elapsed();
        let usual = keeper.last_look.as_ref().map_or(Duration::ZERO, |last| last.took.min(took));
        if look == Look::Scan && took > LONG_LOOK {
            give_back_memory();
        }
        let ended = Instant::now();
        keeper.last_look = Some(LastLook { time: now, ended, took, usual, recorder_looked, config, glanced: ended });
        (keeper.intact, keeper.failure) = (now, outcome.as_ref().err().map(|error| error.message.clone()));
        if let Some(loss) = outcome? {
            keeper.untold.extend(cause.map(|_| loss.id.clone()));
            self.publish(repo, keeper);
            self.events.emit(Event::Loss { loss: wording::info(repo, &loss) });
        }
        Ok(())
    }

    /// Hands `work` the settings, and what history knows. Recorded files that were deleted after `since` count as having
    /// gone with the folder or its `.git`.
    pub(super) fn with_refresh<T>(
        &self,
        repo: &Repo,
        look: Look,
        cause: Option<&Cause>,
        since: Moment,
        work: impl FnOnce(&Refresh) -> Result<T>,
    ) -> Result<T> {
        self.with_rules(repo, |rules| {
            let snapshot_before = &|| snapshot_before(repo, since).ok().flatten();
            let is_in_history =
                &|digest: Digest| repo.store().is_ok_and(|store| store.blob_size(BlobId::from_bytes(digest.0)).is_ok());
            let is_worktree = repo.worktree_of.is_some();
            work(&Refresh { rules, look, cause, now: self.clock.now().0, is_worktree, snapshot_before, is_in_history })
        })
    }

    pub(super) fn with_rules<T>(&self, repo: &Repo, work: impl FnOnce(&Rules) -> Result<T>) -> Result<T> {
        let history = &self.settings.config().history;
        let (hidden, purged) = (Hidden::new(&history.exclude), repo.store()?.purged(&history.include)?);
        let is_purged = |path: &[u8]| {
            let rests = purged.iter().filter_map(|purged| path.strip_prefix(purged.as_bytes()));
            rests.into_iter().any(|rest| rest.first().is_none_or(|byte| *byte == b'/'))
        };
        work(&Rules {
            life: Duration::from_secs(history.spare_days * 24 * 3600),
            most_bytes: history.max_spare_mb * MB,
            is_barred: &|path, is_folder| hidden.is_excluded(path, is_folder) || is_purged(path),
            is_secret: &Hidden::is_secret,
            is_dependency: &is_dependency_folder,
        })
    }

    pub(super) fn publish(&self, repo: &Repo, keeper: &Keeper) {
        let spares = &keeper.spares;
        let lacks = spares.lacks().take(MOST_LISTED);
        let lacks =
            lacks.map(|(path, why)| LeftOut { path: String::from_utf8_lossy(path).into(), reason: why.to_string() });
        let is_off = self.settings.config().history.spare_days == 0;
        let off = is_off
            .then(|| LeftOut { path: "ignored files, secrets and .git".into(), reason: "spare_days is 0".into() });
        let failure = keeper.failure.iter().map(|failure| not_kept(failure));
        let told = spares.losses().iter().rev().filter(|loss| !loss.is_quiet);
        let status = SparesStatus {
            losses: told.map(|loss| wording::info(repo, loss)).collect(),
            no_spare: off.into_iter().chain(lacks).collect(),
            warnings: failure.chain(spares.damage().map(String::from)).collect(),
        };
        self.repos.set_spares_status(repo, status);
    }

    pub(super) fn publish_failure(&self, repo: &Repo, error: &Error) {
        self.repos.set_spares_status(
            repo,
            SparesStatus { warnings: vec![not_kept(&error.message)], ..SparesStatus::default() },
        );
    }
}

fn not_kept(cause: &str) -> String {
    format!("Spares are not up to date: {cause}")
}

/// Goes back over the snapshots after `since` that did nothing but delete files, and that no checkout made.
fn snapshot_before(repo: &Repo, since: Moment) -> Result<Option<String>> {
    let (store, now) = (repo.store()?, repo.present()?.tips.now);
    let mut before = now;
    for snapshot in store.back_from(now) {
        let snapshot = snapshot?;
        before = snapshot.id;
        let Some(parent) = snapshot
            .parents
            .first()
            .filter(|_| Moment::from(snapshot.taken_at()) > since && !snapshot.kind.is_from_git())
        else {
            break;
        };
        if store.changes_by_path(Some(*parent), snapshot.id)?.iter().any(|change| change.new.is_some()) {
            break;
        }
    }
    let has_lost_files = !repo.root.is_dir() || !store.changes_by_path(Some(before), now)?.is_empty();
    Ok(has_lost_files.then(|| before.to_string()))
}
