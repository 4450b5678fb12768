//! How each assistant stands: whether it is connected and heard, and what is wrong or left to do.

use belay_assistants::{PRODUCTS, Product, Settings, named};

use super::allowing::{allowed_tools, write_tools};
use super::{connect, holder, notebook};
use crate::api::{
    Assistant, Assistants, Caller, Check, Connect, Event, GetAssistants, GuardLevel, Health, Mode, Moment,
};
use crate::{Result, app::Engine};

pub fn assistants(engine: &Engine, _: GetAssistants) -> Result<Assistants> {
    Ok(Assistants { assistants: PRODUCTS.into_iter().map(|product| describe(engine, product)).collect::<Result<_>>()? })
}

pub fn note_hook_heard(engine: &Engine, assistant: &str) {
    match named(assistant).map(|product| notebook(engine, product).note_heard(engine.clock.now().0)) {
        Some(Ok(true)) => engine.events.emit(Event::Clients),
        Some(Err(error)) => tracing::warn!(%error, "could not note that a hook was heard"),
        Some(Ok(false)) | None => {}
    }
}

pub(super) fn describe(engine: &Engine, product: &dyn Product) -> Result<Assistant> {
    let machine = &engine.options.machine;
    let client = engine.db.client_named(product.name())?;
    let file = product.servers_file(machine);
    let unconnected = Assistant {
        name: product.name().into(),
        title: product.title().into(),
        installed: product.folder(machine).exists() || file.exists(),
        settings_file: file.display().to_string(),
        connected: false,
        supports_hooks: product.hooks(machine, GuardLevel::Off).is_some(),
        guard: product
            .hooks(machine, GuardLevel::Off)
            .and(product.guarding())
            .and(Some(engine.db.guard_of(product.name())?)),
        hooks: false,
        problem: None,
        outdated: false,
        left_to_do: Vec::new(),
        last_call: client.as_ref().and_then(|client| client.last_call),
        hooks_last_heard: notebook(engine, product).last_heard().map(Moment),
    };
    Ok(match with_settings(engine, product, unconnected.clone()) {
        Ok(assistant) => assistant,
        // A broken file is no concern of ours unless Belay was put there.
        Err(error) => Assistant { connected: client.is_some(), problem: client.map(|_| error.message), ..unconnected },
    })
}

fn with_settings(engine: &Engine, product: &dyn Product, mut assistant: Assistant) -> Result<Assistant> {
    let (machine, notebook) = (&engine.options.machine, notebook(engine, product));
    let mut settings = Settings::read(product, machine, &notebook)?.guarded(assistant.guard.unwrap_or_default());
    let client = holder(engine, &settings)?;
    assistant.connected = settings.has_entry();
    assistant.hooks = settings.has_hooks()?;
    assistant.problem = match (settings.token(), &client) {
        (Some(_), None) => Some("its token is revoked, or is another Belay's".into()),
        _ => settings.fault(&engine.url())?,
    };
    if assistant.hooks {
        assistant.left_to_do.extend(product.obstacle(machine, assistant.hooks_last_heard.is_some()));
    }
    let Some(client) = client else { return Ok(assistant) };
    assistant.outdated = assistant.problem.is_none() && settings.is_outdated(&client.name, &allowed_tools(&client));
    if let Some(file) = settings.file_allowing(&write_tools()).filter(|_| client.mode == Mode::Chat) {
        assistant.left_to_do.push(format!(
            "In chat mode nobody is asked before it writes, until you take Belay's write tools out of {}.",
            file.display()
        ));
    }
    Ok(assistant)
}

/// One check for each assistant that has Belay in its settings.
pub fn checks(engine: &Engine, fix: bool) -> Vec<Check> {
    checks_for(engine, fix, Caller::CommandLine)
}

/// Each names the remedy that this caller has at hand.
pub fn checks_for(engine: &Engine, fix: bool, caller: Caller) -> Vec<Check> {
    let outcomes = PRODUCTS.into_iter().filter_map(|product| {
        let (health, detail) =
            check(engine, product, fix, caller).unwrap_or_else(|error| Some((Health::Broken, error.message)))?;
        Some(Check { subject: product.title().into(), health, detail })
    });
    outcomes.collect()
}

fn check(engine: &Engine, product: &dyn Product, fix: bool, caller: Caller) -> Result<Option<(Health, String)>> {
    const OUTDATED: &str = "its settings are not those that this Belay writes";
    let remedy = |button| match caller {
        Caller::Window => format!("{button}, under Assistants,"),
        Caller::CommandLine => "`belay doctor --fix`".into(),
    };
    let found = describe(engine, product)?;
    let fault = found.problem.as_deref().or(found.outdated.then_some(OUTDATED));
    let (health, detail, assistant) = match fault {
        Some(fault) if fix => {
            connect(engine, Connect { assistant: found.name.clone(), ..Connect::default() }, Caller::CommandLine)?;
            let fixed = describe(engine, product)?;
            match fixed.problem.clone() {
                Some(left) => (Health::Broken, left, fixed),
                None => (Health::Repaired, format!("{fault}; restart it to use the new settings"), fixed),
            }
        }
        Some(fault) if found.outdated => {
            (Health::Waiting, format!("{fault}; {} brings them up to date", remedy("Update")), found)
        }
        Some(fault) => (Health::Broken, format!("{fault}; {} mends it", remedy("Repair")), found),
        None if found.connected => {
            let health = if found.left_to_do.is_empty() { Health::Sound } else { Health::Waiting };
            (health, format!("connected in {}", found.settings_file), found)
        }
        None => return Ok(None),
    };
    let heard = match assistant.hooks_last_heard {
        Some(moment) => format!("; hooks last heard {}", moment.local(&engine.options.zone)),
        None if assistant.hooks => "; hooks not heard yet".into(),
        None => String::new(),
    };
    Ok(Some((health, [vec![detail + &heard], assistant.left_to_do].concat().join(". "))))
}
