//! Each assistant's level, and the hooks that go with it.

use belay_assistants::{Product, named};

use crate::{
    Error, Result,
    api::{Caller, Event, GuardLevel},
    app::Engine,
    requests::{Consent, ConsentTopic, needs_click},
};

pub fn check_level(name: &str, level: GuardLevel, has_hooks: bool) -> Result<()> {
    match named(name).and_then(Product::guarding) {
        _ if level == GuardLevel::Off => Ok(()),
        None => Err(Error::new(format!("{name} has no hooks that can stop a tool, so it can have no guard"))),
        Some(_) if !has_hooks => Err(Error::new(format!("the guard needs Belay's hooks, which {name} lacks"))
            .next(format!("Run `belay connect {name} --hooks --guard loss`."))),
        Some(_) => Ok(()),
    }
}

/// Stores a level, unless it is lower and must wait for a click. Gives what the person is to be told.
pub fn set_level(engine: &Engine, name: &str, level: GuardLevel, caller: Caller) -> Result<String> {
    if level < engine.db.guard_of(name)? && needs_click(engine.options.front, caller) {
        engine.requests.ask_consent(Consent::Guard { name: name.into(), level })?;
        return Ok(engine.requests.consent_about(ConsentTopic::Guard(name)).unwrap_or_default());
    }
    engine.db.set_guard(name, level)?;
    engine.requests.withdraw_consent_about(ConsentTopic::Guard(name));
    engine.events.emit(Event::Clients);
    engine.db.back_up()?;
    let passes_on_questions = named(name).and_then(Product::guarding).is_some_and(|it| it.passes_on_questions);
    let loss = "The guard asks you before it destroys something that Belay could not bring back.";
    Ok(match level {
        GuardLevel::Off => "The guard is off.".into(),
        GuardLevel::Loss => loss.into(),
        GuardLevel::All if passes_on_questions => format!("{loss} Its own questions come to Belay too."),
        GuardLevel::All => format!("{loss} Its own questions stay in {name}, which has no hook for just those."),
    })
}
