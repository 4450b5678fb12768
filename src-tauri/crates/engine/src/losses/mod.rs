//! Each repository's spares: when they are refreshed, whose work a loss is, and who is told of it.
//!
//! The spares themselves are [`belay_spares`]'s. Nothing here goes into the database, an index or the log.

mod keeper;
mod pace;
mod risk;
mod steps;
mod wording;

use std::{collections::HashMap, fs, io, path::PathBuf, sync::Arc, time::Duration};

use belay_gate::Permit;
use belay_history::{RecordingState, RepoPath};
pub use belay_spares::{Cause, Means};
use belay_spares::{Item, Look, Loss, RescuePlan, Spares, SparesGit};
use keeper::Keeper;
use parking_lot::Mutex;
pub use steps::StepKey;
pub use wording::described;

use crate::{
    Error, Options, Result,
    api::{LossInfo, LossList},
    clock::WallClock,
    events::Events,
    repos::{Repo, Repos},
    settings::SettingsInForce,
    threads::Threads,
};

/// How often it is decided whether a scan is due.
const PACE: Duration = Duration::from_secs(1);
/// About an hour, for spares whose life is counted in days.
const ROUNDS_BETWEEN_TIDYING: u64 = 3600;
/// Exists once a Belay that keeps spares has said so.
const TOLD: &str = "told";

pub struct Losses {
    folder: PathBuf,
    git: SparesGit,
    settings: Arc<SettingsInForce>,
    repos: Arc<Repos>,
    events: Events,
    clock: WallClock,
    /// Each is opened at its first use.
    keepers: Mutex<HashMap<i64, Arc<Mutex<Option<Keeper>>>>>,
    is_first_start: bool,
}

impl From<belay_spares::Error> for Error {
    fn from(error: belay_spares::Error) -> Self {
        let described = Self::caused_by(&error);
        match error {
            belay_spares::Error::NoSuchLoss(_) => described.next("`belay rescue` lists what can come back."),
            belay_spares::Error::Stale(_) => described.next("Nothing was changed. Preview it again."),
            _ => described,
        }
    }
}

impl Losses {
    pub fn new(
        options: &Options,
        settings: Arc<SettingsInForce>,
        repos: Arc<Repos>,
        events: Events,
        clock: WallClock,
    ) -> Result<Self> {
        let git = SparesGit::find(&options.environment.iter().cloned().collect());
        let git = git.ok_or_else(|| Error::new("git is not installed"))?;
        let folder = options.home.spares();
        let is_first_start =
            settings.config().history.spare_days > 0 && fs::File::create_new(folder.join(TOLD)).is_ok();
        Ok(Self { folder, git, settings, repos, events, clock, keepers: Mutex::default(), is_first_start })
    }

    /// That secrets are copied, where to, and how to stop it. Nothing if spares are off.
    pub fn disclosure(&self) -> Option<String> {
        let settings = self.settings.describe();
        (settings.config.history.spare_days > 0).then(|| {
            format!(
                "Belay keeps spare copies of ignored files and secrets, such as .env, so that it can bring them \
                 back. They lie unencrypted in {}, which only you can open. To keep none, set spare_days = 0 under \
                 [history] in {}.",
                self.folder.display(),
                settings.file
            )
        })
    }

    /// Whether no Belay that keeps spares has run on this home before.
    pub fn is_first_start(&self) -> bool {
        self.is_first_start
    }

    fn folder_of(&self, repo: &Repo) -> PathBuf {
        self.folder.join(repo.git_dir.file_stem().unwrap_or_default())
    }

    /// Works on one repository's spares, alone, and then brings its status up to date.
    fn with<T>(&self, repo: &Repo, work: impl FnOnce(&mut Keeper) -> Result<T>) -> Result<T> {
        let slot = self.keepers.lock().entry(repo.id).or_default().clone();
        let mut slot = slot.lock();
        if self.repos.by_id(repo.id).is_none_or(|listed| listed.root != repo.root) {
            return Err(Error::new(format!("{} was removed or moved", repo.name)));
        }
        let keeper = match &mut *slot {
            Some(keeper) => keeper,
            none => {
                let opened =
                    Spares::open(self.folder_of(repo), repo.root.clone(), self.git.clone()).map_err(Error::from);
                none.insert(Keeper::new(
                    opened.inspect_err(|error| self.publish_failure(repo, error))?,
                    self.clock.now(),
                ))
            }
        };
        let outcome = work(keeper);
        self.publish(repo, keeper);
        outcome
    }

    /// Scans each repository when it is due, until the engine stops.
    pub fn keep_scanning(&self, threads: &Threads) {
        for round in 0.. {
            let repos = self.repos.all();
            // Until a folder has been read, nothing says what needs a spare, and a look would only slow the reading.
            let is_read = |repo: &&Arc<Repo>| !repo.recorder().is_ok_and(|it| it.state() == RecordingState::Reading);
            for repo in repos.iter().filter(is_read).take_while(|_| !threads.is_stopping()) {
                let slot = self.keepers.lock().get(&repo.id).cloned();
                let is_due = |keeper: &mut Option<Keeper>| {
                    keeper.as_mut().is_none_or(|it| self.is_look_due(repo, it, repos.len()))
                };
                if slot.is_none_or(|slot| slot.try_lock().is_some_and(|mut keeper| is_due(&mut keeper))) {
                    // The repository's status shows a failure.
                    self.with(repo, |keeper| self.look(repo, keeper, Look::Scan)).ok();
                }
            }
            if round % ROUNDS_BETWEEN_TIDYING == 0
                && let Err(error) = self.tidy_removed()
            {
                tracing::warn!(%error, "could not delete the spares of a removed repository");
            }
            if !threads.rest(PACE) {
                return;
            }
        }
    }

    /// Takes in all that was written before this call.
    pub fn refresh(&self, repo: &Repo) -> Result<()> {
        // A folder that is gone or paused cannot be recorded, and its spares are wanted all the more.
        repo.recorder().and_then(|recorder| Ok(recorder.snapshot(Default::default())?)).ok();
        self.with(repo, |keeper| self.look(repo, keeper, Look::Owner))
    }

    pub fn list(&self, repo: Option<&str>, with_quiet: bool) -> Result<LossList> {
        let mut losses = Vec::new();
        for repo in self.repos.named_or_all(repo)? {
            // A full disk, say, must not hide what is held. The repository's status shows the failure.
            self.refresh(&repo).ok();
            let found = self.matching(&repo, |loss| with_quiet || !loss.is_quiet)?;
            losses.extend(found.iter().rev().map(|loss| wording::info(&repo, loss)));
        }
        losses.sort_by_key(|loss: &LossInfo| std::cmp::Reverse(loss.time));
        Ok(LossList { losses })
    }

    /// Oldest first, as of the last look.
    pub fn matching(&self, repo: &Repo, is_wanted: impl Fn(&Loss) -> bool) -> Result<Vec<Loss>> {
        self.with(repo, |keeper| Ok(keeper.spares.losses().iter().filter(|loss| is_wanted(loss)).cloned().collect()))
    }

    /// What the losses that were told of destroyed, newest first, in words that an assistant may read.
    pub fn summary(&self, repo: &Repo) -> Option<String> {
        let lost = self.matching(repo, |loss| !loss.is_quiet).ok().filter(|lost| !lost.is_empty())?;
        Some(described(lost.iter().rev().flat_map(|loss| &loss.items), Some(&self.settings.hidden())))
    }

    pub fn plan(&self, repo: &Repo, ids: &[String]) -> Result<RescuePlan> {
        self.with(repo, |keeper| Ok(keeper.spares.plan(ids)?))
    }

    /// Gives the id of the loss that takes it back.
    pub fn rescue(
        &self,
        repo: &Repo,
        permit: &Permit,
        plan: &RescuePlan,
        is_chosen: &dyn Fn(&Item) -> bool,
    ) -> Result<Option<String>> {
        self.with(repo, |keeper| {
            self.look(repo, keeper, Look::Owner)?;
            let cause = Cause { client: wording::A_RESCUE.into(), session: None, turn: None, means: Means::Rescue };
            self.with_refresh(repo, Look::Owner, Some(&cause), keeper.intact, |refresh| {
                Ok(keeper.spares.rescue(permit, plan, is_chosen, refresh)?)
            })
        })
    }

    pub fn dismiss(&self, repo: &Repo, ids: &[String]) -> Result<()> {
        self.with(repo, |keeper| Ok(keeper.spares.dismiss(ids)?))
    }

    /// Says whether the path had a spare.
    pub fn purge(&self, repo: &Repo, path: &RepoPath, and_bar: impl FnOnce() -> Result<()>) -> Result<bool> {
        self.with(repo, |keeper| {
            let had_one = keeper.spares.purge(path.as_bytes())?;
            if had_one { and_bar().map(|()| true) } else { Ok(false) }
        })
    }

    /// For a repository that has another folder now.
    pub fn reopen(&self, repo: &Repo) {
        let slot = self.keepers.lock().get(&repo.id).cloned();
        slot.inspect(|slot| *slot.lock() = None);
    }

    /// For a repository that was removed. Spares are deleted with its history, and otherwise once they expire.
    pub fn forget(&self, repo: &Repo, with_losses: bool) -> Result<()> {
        let slot = self.keepers.lock().remove(&repo.id).unwrap_or_default();
        let (_alone, folder) = (slot.lock(), self.folder_of(repo));
        if !with_losses {
            return self.wind_down(folder);
        }
        match fs::remove_dir_all(&folder) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file("delete", &folder)(error)),
            _ => Ok(()),
        }
    }

    /// Lets the losses of removed repositories expire.
    fn tidy_removed(&self) -> Result<()> {
        let _none_is_opened_meanwhile = self.keepers.lock();
        let watched: Vec<_> = self.repos.all().iter().map(|repo| self.folder_of(repo)).collect();
        let folders = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        folders
            .filter(|folder| folder.is_dir() && !watched.contains(folder))
            .try_for_each(|folder| self.wind_down(folder))
    }

    fn wind_down(&self, folder: PathBuf) -> Result<()> {
        Ok(Spares::open(folder, PathBuf::new(), self.git.clone())?.switch_off(self.clock.now().0)?)
    }
}
