//! The settings in force: config.toml, but for a broken file and for what waits for a click.

mod file;
mod list;
mod widening;

use std::{path::PathBuf, sync::Arc, time::Duration};

use belay_history::Hidden;
use parking_lot::{Mutex, RwLock};
pub use widening::Widening;

use crate::{
    Error, Home, Result,
    api::{Caller, Front, Settings},
    config::Config,
    db::Database,
    threads::Threads,
};

/// An editor may empty the file before it writes it. Read half way, it would lift every `exclude`.
const SETTLING: Duration = Duration::from_millis(100);

/// Hears of each change, before any call can run under the new settings. It is given what waits for a click, if that
/// has changed.
pub type Listener<'a> = &'a dyn Fn(Option<&[Widening]>);

pub struct SettingsInForce {
    path: PathBuf,
    front: Front,
    db: Arc<Database>,
    threads: Arc<Threads>,
    config: RwLock<Arc<Config>>,
    /// Held while Belay itself writes the file, and taken before `source`. Only another edit waits for it.
    editing: Mutex<()>,
    /// Held while settings change.
    source: Mutex<Source>,
}

struct Source {
    text: Result<String>,
    /// The last file that could be read.
    wanted: Config,
    problem: Option<Error>,
    withheld: Vec<Widening>,
}

impl SettingsInForce {
    /// A file that was edited while Belay was stopped is the person's word; what waited for a click still waits.
    pub fn load(home: &Home, front: Front, db: Arc<Database>, threads: Arc<Threads>) -> Result<Self> {
        let (stored, path) = (db.stored_settings()?, home.config_file());
        let text = file::read(&path);
        let (wanted, problem) = match (text.clone().and_then(|text| file::parse(&path, &text)), &stored) {
            (Ok(wanted), _) => (wanted, None),
            (Err(problem), Some((wanted, _))) => (wanted.clone(), Some(problem)),
            // With no good settings to fall back on, the defaults could record what the file means to exclude.
            (Err(problem), None) => return Err(problem),
        };
        let (config, withheld) = match stored.filter(|_| front == Front::Desktop) {
            Some((was_wanted, in_force)) => {
                let waited = widening::withhold(&in_force, &was_wanted, |_| true).1;
                widening::withhold(&in_force, &wanted, |widening| waited.contains(widening))
            }
            None => (wanted.clone(), Vec::new()),
        };
        store(&db, &wanted, &config);
        let source = Mutex::new(Source { text, wanted, problem, withheld });
        Ok(Self { path, front, db, threads, config: RwLock::new(config.into()), editing: Mutex::default(), source })
    }

    pub fn config(&self) -> Arc<Config> {
        self.config.read().clone()
    }

    /// What is closed to assistants.
    pub fn hidden(&self) -> Hidden {
        Hidden::new(&self.config().history.exclude)
    }

    pub fn problem(&self) -> Option<String> {
        let source = self.source.lock();
        source.problem.as_ref().map(|problem| format!("{}. The last good settings stay in force.", problem.message))
    }

    /// What the file asks for that waits for a click.
    pub fn withheld(&self) -> Vec<Widening> {
        self.source.lock().withheld.clone()
    }

    pub fn describe(&self) -> Settings {
        Settings {
            file: self.path.display().to_string(),
            config: Config::clone(&self.config()),
            defaults: Config::default(),
            problem: self.problem(),
            waiting: self.withheld().iter().map(ToString::to_string).collect(),
        }
    }

    /// Takes in any edit of the file. Every call starts with this, so none runs under settings that were already changed.
    pub fn refresh(&self, listener: Listener<'_>) {
        let mut source = self.source.lock();
        let mut text = file::read(&self.path);
        // Belay's own edit is taken in by its maker, who knows what the person approved with it.
        if text == source.text || self.editing.is_locked() {
            return;
        }
        while self.threads.rest(SETTLING) && std::mem::replace(&mut text, file::read(&self.path)) != text {}
        self.take_in(&mut source, text, &[], listener);
    }

    fn take_in(&self, source: &mut Source, text: Result<String>, approved: &[Widening], listener: Listener<'_>) {
        match text.clone().and_then(|text| file::parse(&self.path, &text)) {
            Ok(wanted) => (source.wanted, source.problem) = (wanted, None),
            Err(problem) => {
                tracing::warn!(problem.message);
                source.problem = Some(problem);
            }
        }
        source.text = text;
        self.apply(source, approved, listener);
    }

    fn apply(&self, source: &mut Source, approved: &[Widening], listener: Listener<'_>) {
        let needs_click = |widening: &Widening| self.front == Front::Desktop && !approved.contains(widening);
        let (config, withheld) = widening::withhold(&self.config(), &source.wanted, needs_click);
        store(&self.db, &source.wanted, &config);
        *self.config.write() = config.into();
        let withheld_before = std::mem::replace(&mut source.withheld, withheld);
        listener((source.withheld != withheld_before).then_some(&source.withheld));
    }

    /// The person clicked for exactly these.
    pub fn allow(&self, approved: &[Widening], listener: Listener<'_>) {
        self.apply(&mut self.source.lock(), approved, listener);
    }

    /// Changes config.toml. The change is handed what the file says, which may be more than is in force.
    pub fn edit(&self, caller: Caller, change: impl FnOnce(&mut Config), listener: Listener<'_>) -> Result<()> {
        let _one_at_a_time = self.editing.lock();
        let before = file::parse(&self.path, &file::read(&self.path)?)?;
        let mut after = before.clone();
        change(&mut after);
        if let Some(problem) = after.problems().first() {
            return Err(Error::new(format!("{} {}", problem.key, problem.message)));
        }
        if after != before {
            file::edit(&self.path, &before, &after)?;
        }
        let approved = widening::withhold(&before, &after, |_| caller == Caller::Window).1;
        self.take_in(&mut self.source.lock(), file::read(&self.path), &approved, listener);
        Ok(())
    }

    /// Writes the keys in which `edited` differs from the settings in force.
    pub fn save(&self, caller: Caller, edited: &Config, listener: Listener<'_>) -> Result<()> {
        let (shown, tables) = (serde_json::to_value(&*self.config())?, serde_json::to_value(edited)?);
        let mut merged = serde_json::to_value(&self.source.lock().wanted)?;
        for (table, keys) in tables.as_object().into_iter().flatten() {
            for (key, value) in
                keys.as_object().into_iter().flatten().filter(|(key, value)| shown[table][key] != **value)
            {
                merged[table][key] = value.clone();
            }
        }
        let merged = serde_json::from_value(merged)?;
        let typed_in = widening::withhold(&self.config(), edited, |_| caller == Caller::Window).1;
        self.edit(caller, |config| *config = merged, listener)?;
        self.allow(&typed_in, listener);
        Ok(())
    }
}

/// The settings apply even if this fails, as it does on a full disk.
fn store(db: &Database, wanted: &Config, in_force: &Config) {
    if let Err(error) = db.store_settings(wanted, in_force) {
        tracing::warn!(%error, "could not store the settings");
    }
}
