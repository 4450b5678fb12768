//! The settings in force: config.toml, but for a broken file and for what waits for a click.

mod file;
mod widening;

use std::{sync::Arc, time::Duration};

use parking_lot::{Mutex, RwLock};

pub use widening::Widening;

use crate::{
    Engine, Error, Options, Result,
    api::*,
    approvals::{self, Consent},
    database::{Database, Queries},
};

/// An editor may empty the file before it writes it. Read half way, it would lift every `exclude`.
const SETTLING: Duration = Duration::from_millis(100);

pub struct InForce {
    config: RwLock<Arc<Config>>,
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

impl InForce {
    /// A file that was edited while Belay was stopped is the person's word; what waited for a click still waits.
    pub fn load(options: &Options, db: &Database) -> Result<Self> {
        let stored: Option<(String, String)> =
            db.lock().first("SELECT wanted, in_force FROM settings", [], |row| row.try_into())?;
        let stored: Option<(Config, Config)> = match stored {
            Some((wanted, in_force)) => Some((serde_json::from_str(&wanted)?, serde_json::from_str(&in_force)?)),
            None => None,
        };
        let path = options.home.config_file();
        let text = file::read(&path);
        let (wanted, problem) = match (text.clone().and_then(|text| file::parse(&path, &text)), &stored) {
            (Ok(wanted), _) => (wanted, None),
            (Err(problem), Some((wanted, _))) => (wanted.clone(), Some(problem)),
            // With no good settings to fall back on, the defaults could record what the file means to exclude.
            (Err(problem), None) => return Err(problem),
        };
        let (config, withheld) = match stored.filter(|_| options.front == Front::Desktop) {
            Some((was_wanted, in_force)) => {
                let waited = widening::withhold(&in_force, &was_wanted, |_| true).1;
                widening::withhold(&in_force, &wanted, |widening| waited.contains(widening))
            }
            None => (wanted.clone(), Vec::new()),
        };
        store(db, &wanted, &config)?;
        Ok(Self { config: RwLock::new(config.into()), source: Mutex::new(Source { text, wanted, problem, withheld }) })
    }

    pub fn problem(&self) -> Option<String> {
        let source = self.source.lock();
        source.problem.as_ref().map(|problem| format!("{}. The last good settings stay in force.", problem.message))
    }
}

impl Engine {
    pub fn config(&self) -> Arc<Config> {
        self.settings.config.read().clone()
    }
}

fn store(db: &Database, wanted: &Config, in_force: &Config) -> Result<()> {
    let row = (serde_json::to_string(wanted)?, serde_json::to_string(in_force)?);
    db.lock().run("REPLACE INTO settings VALUES (1, ?, ?)", row).map(drop)
}

/// Takes in any edit of the file. Every call starts with this, so none runs under settings that were already changed.
pub fn refresh(engine: &Engine) {
    let path = engine.home().config_file();
    let mut source = engine.settings.source.lock();
    let mut text = file::read(&path);
    if text == source.text {
        return;
    }
    while engine.rest(SETTLING) && std::mem::replace(&mut text, file::read(&path)) != text {}
    take_in(engine, &mut source, text, &[]);
}

fn take_in(engine: &Engine, source: &mut Source, text: Result<String>, approved: &[Widening]) {
    match text.clone().and_then(|text| file::parse(&engine.home().config_file(), &text)) {
        Ok(wanted) => (source.wanted, source.problem) = (wanted, None),
        Err(problem) => {
            tracing::warn!(problem.message);
            source.problem = Some(problem);
        }
    }
    source.text = text;
    apply(engine, source, approved);
}

fn apply(engine: &Engine, source: &mut Source, approved: &[Widening]) {
    let needs_click = |widening: &Widening| engine.options.front == Front::Desktop && !approved.contains(widening);
    let (config, withheld) = widening::withhold(&engine.config(), &source.wanted, needs_click);
    if let Err(error) = store(&engine.db, &source.wanted, &config) {
        tracing::warn!(%error, "could not store the settings");
    }
    *engine.settings.config.write() = config.into();
    crate::repos::apply_settings(engine);
    crate::upkeep::settings_changed(engine);
    if withheld != source.withheld {
        source.withheld.clone_from(&withheld);
        approvals::ask(engine, Consent::Settings(withheld));
    }
    engine.emit(Event::Settings);
    engine.emit(Event::Status);
}

pub fn ask_for_withheld(engine: &Engine) {
    approvals::ask(engine, Consent::Settings(engine.settings.source.lock().withheld.clone()));
}

/// The person clicked for exactly these.
pub fn allow(engine: &Engine, approved: &[Widening]) {
    apply(engine, &mut engine.settings.source.lock(), approved);
}

/// Changes config.toml. The change is handed what the file says, which may be more than is in force.
pub fn edit(engine: &Engine, caller: Caller, change: impl FnOnce(&mut Config)) -> Result<Settings> {
    let path = engine.home().config_file();
    let mut source = engine.settings.source.lock();
    let before = file::parse(&path, &file::read(&path)?)?;
    let mut after = before.clone();
    change(&mut after);
    if let Some(problem) = after.problems().first() {
        return Err(Error::new(format!("{} {}", problem.key, problem.message)));
    }
    if after != before {
        file::edit(&path, &before, &after)?;
    }
    let approved = widening::withhold(&before, &after, |_| caller == Caller::Window).1;
    take_in(engine, &mut source, file::read(&path), &approved);
    drop(source);
    get(engine, GetSettings {})
}

pub fn get(engine: &Engine, _: GetSettings) -> Result<Settings> {
    let waiting = engine.settings.source.lock().withheld.iter().map(ToString::to_string).collect();
    Ok(Settings {
        file: engine.home().config_file().display().to_string(),
        config: Config::clone(&engine.config()),
        defaults: Config::default(),
        problem: engine.settings.problem(),
        waiting,
    })
}

pub fn check(_: &Engine, request: CheckSettings) -> Result<SettingsCheck> {
    Ok(SettingsCheck { problems: request.config.problems() })
}

pub fn save(engine: &Engine, request: SaveSettings, caller: Caller) -> Result<Settings> {
    let (shown, edited) = (serde_json::to_value(&*engine.config())?, serde_json::to_value(&request.config)?);
    let mut merged = serde_json::to_value(&engine.settings.source.lock().wanted)?;
    for (table, keys) in edited.as_object().into_iter().flatten() {
        for (key, value) in keys.as_object().into_iter().flatten().filter(|(key, value)| shown[table][key] != **value) {
            merged[table][key] = value.clone();
        }
    }
    let merged = serde_json::from_value(merged)?;
    let typed_in = widening::withhold(&engine.config(), &request.config, |_| caller == Caller::Window).1;
    edit(engine, caller, |config| *config = merged)?;
    allow(engine, &typed_in);
    get(engine, GetSettings {})
}
