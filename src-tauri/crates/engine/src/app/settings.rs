//! Carries each change of the settings to the rooms that it concerns.

use super::Engine;
use crate::{
    Result,
    api::{Caller, Config, Event, Settings},
    requests::Consent,
    settings::Widening,
};

fn listener(engine: &Engine) -> impl Fn(Option<&[Widening]>) {
    |newly_withheld| {
        engine.repos.apply_settings();
        engine.chores.settings_changed();
        engine.backups.look_again();
        newly_withheld.inspect(|withheld| ask_about(engine, withheld));
        engine.events.emit(Event::Settings);
        engine.events.emit(Event::Status);
    }
}

pub fn ask_about(engine: &Engine, withheld: &[Widening]) {
    if let Err(error) = engine.requests.ask_consent(Consent::Settings(withheld.to_vec())) {
        tracing::warn!(%error, "could not ask about a change of settings");
    }
}

pub fn refresh(engine: &Engine) {
    engine.settings.refresh(&listener(engine));
}

pub fn allow(engine: &Engine, approved: &[Widening]) {
    engine.settings.allow(approved, &listener(engine));
}

pub fn edit(engine: &Engine, caller: Caller, change: impl FnOnce(&mut Config)) -> Result<Settings> {
    engine.settings.edit(caller, change, &listener(engine)).map(|()| engine.settings.describe())
}

pub fn save(engine: &Engine, caller: Caller, config: &Config) -> Result<Settings> {
    engine.settings.save(caller, config, &listener(engine)).map(|()| engine.settings.describe())
}
