//! Putting Belay into assistants' settings, and taking it out again.

mod hooks;
pub(crate) mod json;
mod machine;
mod product;
mod settings;
mod settings_file;
pub(crate) mod toml;

pub use machine::Machine;

use hooks::Hooks;
use product::Product;
use settings::Settings;

use crate::api::{
    Access, AddClient, Assistant, Assistants, Caller, Check, Connect, Connection, Disconnect, GetAssistants, Health,
    RemoveClient, ToolSet, UpdateClient,
};
use crate::{Engine, Error, Result, clients};

pub fn assistants(engine: &Engine, _: GetAssistants) -> Result<Assistants> {
    Ok(Assistants {
        assistants: Product::ALL.into_iter().map(|product| describe(engine, product)).collect::<Result<_>>()?,
    })
}

fn describe(engine: &Engine, product: Product) -> Result<Assistant> {
    let machine = &engine.options.machine;
    let client = clients::find(engine, product.name())?;
    let (connected, hooks, problem) = match Settings::read(product, machine).and_then(Settings::with_hooks) {
        Ok(settings) => (settings.has_entry(), settings.has_hooks(), problem(engine, &settings)?),
        // A broken file is no concern of ours unless Belay was put there.
        Err(error) => (client.is_some(), false, client.is_some().then_some(error.message)),
    };
    let file = product.servers_file(machine);
    Ok(Assistant {
        name: product.name().into(),
        title: product.title().into(),
        installed: product.folder(machine).exists() || file.exists(),
        settings_file: file.display().to_string(),
        connected,
        supports_hooks: Hooks::of(product).is_some(),
        hooks,
        problem,
        last_call: client.and_then(|client| client.last_call),
    })
}

fn problem(engine: &Engine, settings: &Settings) -> Result<Option<String>> {
    if let Some(token) = settings.token()
        && engine.authenticate(token)?.is_none()
    {
        return Ok(Some("its token is revoked, or is another Belay's".into()));
    }
    Ok(settings.fault(&engine.url()))
}

pub fn connect(engine: &Engine, request: Connect, caller: Caller) -> Result<Connection> {
    let (machine, url) = (&engine.options.machine, engine.url());
    if url.is_empty() {
        return Err(Error::new("Belay is not serving MCP, so there is no address to connect to")
            .next("`belay status` says why."));
    }
    if request.print {
        return snippet(engine, &request, caller);
    }
    let product = Product::named(&request.assistant).ok_or_else(|| unknown(&request.assistant))?;
    let mut settings = Settings::read(product, machine)?;
    let mut notes = Vec::new();
    let hooks = Hooks::of(product);
    if request.hooks && hooks.is_none() {
        notes.push(format!("{} has no hooks that Belay can use, so none were installed.", product.title()));
    }
    // Hooks that are there already are kept up to date, if their file can be read.
    let has_hooks = Settings::read(product, machine)?.with_hooks().is_ok_and(|settings| settings.has_hooks());
    let hooks = hooks.filter(|_| request.hooks || has_hooks);
    if (hooks.is_some() || product == Product::ClaudeDesktop) && !machine.program.is_file() {
        return Err(Error::new(format!(
            "{} is missing, and {} has to run it",
            machine.program.display(),
            product.title()
        ))
        .next("Install Belay again, with both of its programs."));
    }
    if let Some(hooks) = &hooks {
        settings = settings.with_hooks()?;
        settings.install_hooks(hooks)?;
    }
    // A file that cannot take the entry is found before a token is made or replaced.
    let present = settings.token().map(str::to_owned);
    settings.set_entry(&url, present.as_deref().unwrap_or_default())?;
    let token = token_for(engine, product.name(), present, request.tools, caller, &mut notes)?;
    settings.set_entry(&url, &token)?;

    let saved = settings.save()?;
    if saved.changed_files.is_empty() {
        notes.push(format!("{} was connected already.", product.title()));
    } else {
        notes.push(format!("{} is connected. Restart it if it is running.", product.title()));
        if product == Product::Codex && hooks.is_some() {
            notes.push("Codex runs the hooks only once you have trusted them, with /hooks.".into());
        }
    }
    Ok(Connection { notes, ..saved })
}

/// For an assistant that Belay does not know, the most common shape.
fn snippet(engine: &Engine, request: &Connect, caller: Caller) -> Result<Connection> {
    let machine = &engine.options.machine;
    let known = Product::named(&request.assistant);
    let present = known.and_then(|product| Some(Settings::read(product, machine).ok()?.token()?.to_owned()));
    let mut notes = Vec::new();
    let token = token_for(engine, &request.assistant, present, request.tools, caller, &mut notes)?;
    notes.push(match known {
        Some(product) => format!("Merge this into {}.", product.servers_file(machine).display()),
        None => format!(
            "For a client that only speaks stdio, have it run `{} stdio` with the token in BELAY_TOKEN.",
            machine.program.display()
        ),
    });
    let snippet = settings::snippet(known.unwrap_or(Product::ClaudeCode), machine, &engine.url(), &token)?;
    Ok(Connection { snippet: Some(snippet), notes, ..Connection::default() })
}

/// The `present` token if it is good. Otherwise a new one, since Belay keeps only a token's hash.
fn token_for(
    engine: &Engine,
    name: &str,
    present: Option<String>,
    tools: Option<ToolSet>,
    caller: Caller,
    notes: &mut Vec<String>,
) -> Result<String> {
    let holder = present.as_deref().map(|token| engine.authenticate(token)).transpose()?.flatten();
    let (client, token) = match (holder.zip(present), clients::find(engine, name)?) {
        // A token that the person put there under another name keeps its limits.
        (Some(good), _) => good,
        (None, Some(client)) => {
            notes.push(format!("The earlier token of {name} is revoked."));
            (client, clients::renew_token(engine, name)?)
        }
        (None, None) => {
            let access = Access { tools: tools.unwrap_or_default(), ..Access::default() };
            return Ok(clients::add(engine, AddClient { name: name.into(), access }, caller)?.token);
        }
    };
    if let Some(tools) = tools.filter(|tools| *tools != client.tools) {
        let access = Access { tools, ..client.info(engine).access };
        notes.extend(clients::update(engine, UpdateClient { name: client.name, access }, caller)?.waiting);
    }
    Ok(token)
}

pub fn disconnect(engine: &Engine, Disconnect { assistant: name }: Disconnect) -> Result<Connection> {
    // The token goes first: a file that cannot be edited must not leave the assistant its access.
    let revoked = clients::find(engine, &name)?.is_some();
    if revoked {
        clients::remove(engine, RemoveClient { name: name.clone() })?;
    }
    let mut notes = Vec::new();
    let saved = match Product::named(&name) {
        Some(product) => take_out(engine, product, &mut notes).map_err(|error| {
            error.next(if revoked {
                "Its token is revoked. Correct that and try again."
            } else {
                "Correct that and try again."
            })
        })?,
        None if revoked => Connection::default(),
        None => return Err(unknown(&name)),
    };
    if revoked {
        notes.push(format!("The token of {name} is revoked."));
    } else if saved.changed_files.is_empty() {
        notes.push(format!("{name} was not connected."));
    }
    Ok(Connection { notes, ..saved })
}

fn take_out(engine: &Engine, product: Product, notes: &mut Vec<String>) -> Result<Connection> {
    let mut settings = Settings::read(product, &engine.options.machine)?.with_hooks()?;
    // Other programs may hold that client's token too.
    if let Some(other) = settings.token().map(|token| engine.authenticate(token)).transpose()?.flatten() {
        notes.push(format!("Its entry held the token of {0}, which `belay client remove {0}` revokes.", other.name));
    }
    settings.remove_all()?;
    settings.save()
}

/// One check for each assistant that has Belay in its settings.
pub fn checks(engine: &Engine, fix: bool) -> Vec<Check> {
    let check = |product: Product| -> Result<Option<(Health, String)>> {
        let assistant = describe(engine, product)?;
        let Some(problem) = assistant.problem else {
            return Ok(assistant
                .connected
                .then(|| (Health::Sound, format!("connected in {}", assistant.settings_file))));
        };
        if !fix {
            return Ok(Some((Health::Broken, format!("{problem}; `belay doctor --fix` repairs it"))));
        }
        let request = Connect { assistant: assistant.name, ..Connect::default() };
        connect(engine, request, Caller::CommandLine)?;
        Ok(Some(match describe(engine, product)?.problem {
            Some(left) => (Health::Broken, left),
            None => (Health::Repaired, format!("{problem}; restart it to use the new settings")),
        }))
    };
    let outcomes = Product::ALL.into_iter().filter_map(|product| {
        let (health, detail) = check(product).unwrap_or_else(|error| Some((Health::Broken, error.message)))?;
        Some(Check { subject: product.title().into(), health, detail })
    });
    outcomes.collect()
}

fn unknown(name: &str) -> Error {
    let known = Product::ALL.map(Product::name).join(", ");
    Error::new(format!("Belay does not know where {name:?} keeps its settings"))
        .next(format!("It knows {known}. For any other, `belay connect NAME --print` shows what to paste."))
}
