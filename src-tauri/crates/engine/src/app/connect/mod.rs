//! Putting Belay into assistants' settings, and taking it out again.

mod allowing;
mod standing;

pub(crate) use allowing::{after_access_changed, before_mode_changes};
pub use belay_assistants::Machine;
pub use standing::{assistants, checks};
pub(crate) use standing::{checks_for, note_hook_heard};

use std::path::PathBuf;

use belay_assistants::{Link, Notebook, PRODUCTS, Product, Saved, Settings, named};

use crate::api::{
    Access, AddClient, Caller, Connect, ConnectWithGuard, Connection, Disconnect, GuardLevel, RemoveClient, SetGuard,
    ToolSet, UpdateClient,
};
use crate::{Client, Error, Result, app::Engine, app::clients, app::guard};

impl From<belay_assistants::Error> for Error {
    fn from(error: belay_assistants::Error) -> Self {
        Self { next_step: error.next_step.map(String::from), ..Self::new(error.message) }
    }
}

fn notebook(engine: &Engine, product: &dyn Product) -> Notebook {
    Notebook::of(product, engine.home().data_dir())
}

/// The client whose token is in the assistant's entry.
fn holder(engine: &Engine, settings: &Settings) -> Result<Option<Client>> {
    Ok(settings.token().map(|token| engine.authenticate(token)).transpose()?.flatten())
}

fn connection(saved: Saved, notes: Vec<String>) -> Connection {
    let shown = |paths: Vec<PathBuf>| paths.iter().map(|path| path.display().to_string()).collect();
    let removed = saved.removed.iter().map(|path| format!("Removed {}", path.display()));
    let notes = removed.chain(notes).collect();
    Connection { changed_files: shown(saved.written), backups: shown(saved.backups), snippet: None, notes }
}

pub fn connect(engine: &Engine, request: Connect, caller: Caller) -> Result<Connection> {
    connect_with_guard(engine, ConnectWithGuard { connect: request, guard: None }, caller)
}

/// Changes the guard's level, and the hooks to suit.
pub fn set_guard(engine: &Engine, SetGuard { name, level }: SetGuard, caller: Caller) -> Result<Connection> {
    let Some(product) = named(&name) else {
        return guard::check_level(&name, level, false).map(|()| Connection::default());
    };
    let notebook = notebook(engine, product);
    let mut settings = Settings::read(product, &engine.options.machine, &notebook)?;
    let has_hooks = settings.has_hooks()?;
    guard::check_level(&name, level, has_hooks)?;
    let mut notes = vec![guard::set_level(engine, &name, level, caller)?];
    let mut settings = settings.guarded(engine.db.guard_of(&name)?);
    if has_hooks {
        settings.install_hooks()?;
    }
    if settings.is_edited() {
        notes.push(format!("Restart {} if it is running.", product.title()));
    }
    let saved = settings.save()?;
    notes.extend(standing::describe(engine, product)?.left_to_do);
    Ok(connection(saved, notes))
}

pub fn connect_with_guard(engine: &Engine, request: ConnectWithGuard, caller: Caller) -> Result<Connection> {
    let ConnectWithGuard { connect: request, guard: level } = request;
    let (machine, url) = (&engine.options.machine, engine.url());
    if url.is_empty() {
        return Err(Error::new("Belay is not serving MCP, so there is no address to connect to")
            .next("`belay status` says why."));
    }
    if request.print {
        return snippet(engine, &request, caller);
    }
    let product = named(&request.assistant).ok_or_else(|| unknown(&request.assistant))?;
    let notebook = notebook(engine, product);
    let mut settings = Settings::read(product, machine, &notebook)?;
    let mut notes = Vec::new();
    let supports_hooks = product.hooks(machine, GuardLevel::Off).is_some();
    if request.hooks && !supports_hooks {
        notes.push(format!("{} has no hooks that Belay can use, so none were installed.", product.title()));
    }
    // Hooks that are there already are kept up to date, if their file can be read.
    let hooks = supports_hooks && (request.hooks || settings.has_hooks().unwrap_or(false));
    level.map_or(Ok(()), |level| guard::check_level(product.name(), level, hooks))?;
    if (hooks || settings.entry_runs_belay()) && !machine.program.is_file() {
        return Err(Error::new(format!(
            "{} is missing, and {} has to run it",
            machine.program.display(),
            product.title()
        ))
        .next("Install Belay again, with both of its programs."));
    }
    if hooks {
        settings.install_hooks()?;
    }
    // A file that cannot take the entry is found before a token is made or replaced.
    let present = settings.token().map(str::to_owned);
    settings.set_entry(Link { url: &url, token: present.as_deref().unwrap_or_default() })?;
    let token = token_for(engine, product.name(), present, request.tools, caller, &mut notes)?;
    let client = engine.authenticate(&token)?.ok_or_else(|| Error::new("its token was revoked just now"))?;

    // A change of the client's tools has edited its rules, so the files are read again.
    let guarded = level.map(|level| guard::set_level(engine, product.name(), level, caller)).transpose()?;
    let mut settings = Settings::read(product, machine, &notebook)?.guarded(engine.db.guard_of(product.name())?);
    if hooks {
        settings.install_hooks()?;
    }
    settings.set_entry(Link { url: &url, token: &token })?;
    let allowed = allowing::set_rules(engine, product, &mut settings, &client)?;
    notes.push(match settings.is_edited() {
        true => format!("{} is connected. Restart it if it is running.", product.title()),
        false => format!("{} was connected already.", product.title()),
    });
    let saved = settings.save()?;
    notes.push(allowed);
    notes.extend(guarded);
    notes.extend(standing::describe(engine, product)?.left_to_do);
    Ok(connection(saved, notes))
}

fn snippet(engine: &Engine, request: &Connect, caller: Caller) -> Result<Connection> {
    let machine = &engine.options.machine;
    let known = named(&request.assistant);
    let token_of =
        |product| Some(Settings::read(product, machine, &notebook(engine, product)).ok()?.token()?.to_owned());
    let mut notes = Vec::new();
    let token = token_for(engine, &request.assistant, known.and_then(token_of), request.tools, caller, &mut notes)?;
    notes.push(match known {
        Some(product) => format!("Merge this into {}.", product.servers_file(machine).display()),
        None => format!(
            "For a client that only speaks stdio, have it run `{} stdio` with the token in BELAY_TOKEN.",
            machine.program.display()
        ),
    });
    let snippet = belay_assistants::snippet(known, machine, Link { url: &engine.url(), token: &token })?;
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
    let revoked = present.as_deref().map(|token| engine.db.client_that_had_token(token)).transpose()?.flatten();
    let (client, token) = match (holder.zip(present), engine.db.client_named(name)?) {
        // A token that the person put there under another name keeps its limits.
        (Some(good), _) => good,
        (None, Some(client)) => {
            notes.push(format!("The earlier token of {name} is revoked."));
            (client, clients::renew_token(engine, name)?)
        }
        (None, None) => {
            // What repairs a revoked token can do what that one could, and no more.
            let had = revoked.map(|client| clients::info(engine, &client).access).unwrap_or_default();
            let access = Access { tools: tools.unwrap_or(had.tools), ..had };
            return Ok(clients::add(engine, AddClient { name: name.into(), access }, caller)?.token);
        }
    };
    if let Some(tools) = tools.filter(|tools| *tools != client.tools) {
        let access = Access { tools, ..clients::info(engine, &client).access };
        notes.extend(clients::update(engine, UpdateClient { name: client.name, access }, caller)?.waiting);
    }
    Ok(token)
}

pub fn disconnect(engine: &Engine, Disconnect { assistant: name }: Disconnect) -> Result<Connection> {
    // The token goes first: a file that cannot be edited must not leave the assistant its access.
    let revoked = engine.db.client_named(&name)?.is_some();
    if revoked {
        clients::remove(engine, RemoveClient { name: name.clone() })?;
    }
    let mut notes = Vec::new();
    let saved = match named(&name) {
        Some(product) => take_out(engine, product, &mut notes).map_err(|error| {
            error.next(if revoked {
                "Its token is revoked. Correct that and try again."
            } else {
                "Correct that and try again."
            })
        })?,
        None if revoked => Saved::default(),
        None => return Err(unknown(&name)),
    };
    if revoked {
        notes.push(format!("The token of {name} is revoked."));
    } else if saved.written.is_empty() && saved.removed.is_empty() {
        notes.push(format!("{name} was not connected."));
    }
    Ok(connection(saved, notes))
}

fn take_out(engine: &Engine, product: &dyn Product, notes: &mut Vec<String>) -> Result<Saved> {
    let notebook = notebook(engine, product);
    let settings = Settings::read(product, &engine.options.machine, &notebook)?;
    // Other programs may hold that client's token too.
    if let Some(other) = holder(engine, &settings)? {
        notes.push(format!("Its entry held the token of {}, which works until you revoke that client.", other.name));
    }
    let saved = settings.remove_belay()?;
    engine.db.set_guard(product.name(), GuardLevel::Off)?;
    Ok(saved)
}

fn unknown(name: &str) -> Error {
    let known = PRODUCTS.map(Product::name).join(", ");
    Error::new(format!("Belay does not know where {name:?} keeps its settings"))
        .next(format!("It knows {known}. For any other, `belay connect NAME --print` shows what to paste."))
}
