//! The person's one queue: assistants' actions, and changes that would let assistants do more.

use belay_gate::random_hex;
use parking_lot::Mutex;

use crate::{
    Engine, Error, Result, actions,
    api::*,
    audit, clients,
    settings::{self, Widening},
};

/// A change from the file or the command line that waits for a click in the window.
#[derive(Debug, Clone)]
pub enum Consent {
    Settings(Vec<Widening>),
    Client { name: String, access: Access },
}

impl Consent {
    fn source(&self) -> &'static str {
        match self {
            Self::Settings(_) => "config.toml",
            Self::Client { .. } => "the command line",
        }
    }

    fn client(&self) -> Option<&str> {
        match self {
            Self::Settings(_) => None,
            Self::Client { name, .. } => Some(name),
        }
    }

    fn summary(&self) -> String {
        match self {
            Self::Settings(widenings) => {
                let changes: Vec<_> = widenings.iter().map(ToString::to_string).collect();
                format!("Change the settings to {}.", changes.join(", and "))
            }
            Self::Client { name, access } => format!("Let {name} {}.", clients::describe(access)),
        }
    }
}

#[derive(Clone)]
struct Waiting {
    token: String,
    created: Moment,
    consent: Consent,
}

#[derive(Default)]
pub struct Consents(Mutex<Vec<Waiting>>);

impl Consents {
    pub fn waiting_for(&self, client: &str) -> Option<String> {
        let waiting = self.0.lock();
        let consent = &waiting.iter().find(|waiting| waiting.consent.client() == Some(client))?.consent;
        Some(format!("Waits for a click in Belay's window: {}", consent.summary()))
    }

    fn find(&self, token: &str) -> Option<Consent> {
        self.0.lock().iter().find(|waiting| waiting.token == token).map(|waiting| waiting.consent.clone())
    }

    fn take(&self, token: &str) -> Option<Consent> {
        self.0.lock().extract_if(.., |waiting| waiting.token == token).next().map(|waiting| waiting.consent)
    }
}

/// Replaces whatever waited about the same client, or about the settings, so a click never approves an outdated text.
pub fn ask(engine: &Engine, consent: Consent) {
    withdraw(engine, consent.client());
    if matches!(&consent, Consent::Settings(widenings) if widenings.is_empty()) {
        return;
    }
    let token = random_hex::<12>();
    record(engine, &consent, "requested", "");
    engine.consents.0.lock().push(Waiting { token: token.clone(), created: engine.now(), consent });
    engine.emit(Event::Request { confirm_token: token });
    engine.emit(Event::Requests);
}

pub fn withdraw(engine: &Engine, client: Option<&str>) {
    engine.consents.0.lock().retain(|waiting| waiting.consent.client() != client);
    engine.emit(Event::Requests);
}

fn record(engine: &Engine, consent: &Consent, event: &str, detail: &str) {
    let summary = &consent.summary();
    let line = audit::Line { client: consent.source(), repo: "", tool: "settings", event, summary, detail };
    if let Err(error) = audit::record(engine, line) {
        tracing::warn!(%error, "could not audit a change of settings");
    }
}

pub fn pending(engine: &Engine, _: GetPending) -> Result<Pending> {
    let mut all = actions::pending(engine);
    all.pending.extend(engine.consents.0.lock().iter().map(|waiting| Request {
        confirm_token: waiting.token.clone(),
        client: waiting.consent.source().into(),
        repo: String::new(),
        tool: "settings".into(),
        summary: waiting.consent.summary(),
        state: RequestState::Pending,
        folder: String::new(),
        branch: None,
        task: None,
        created: waiting.created,
        expires: None,
        can_undo: true,
        grantable: None,
        output: String::new(),
    }));
    all.pending.sort_by_key(|request| request.created);
    Ok(all)
}

pub fn preview(engine: &Engine, request: GetPreview) -> Result<Preview> {
    let Some(consent) = engine.consents.find(&request.confirm_token) else { return actions::preview(engine, request) };
    let warning = format!("This came from {}. If you did not do it, an assistant may have.", consent.source());
    Ok(Preview { summary: consent.summary(), warnings: vec![warning], ..Preview::default() })
}

/// Whether what this caller asks for must wait for the window, where an assistant with a shell cannot click.
pub fn needs_click(engine: &Engine, caller: Caller) -> bool {
    engine.options.front == Front::Desktop && caller != Caller::Window
}

pub fn approve(engine: &Engine, request: Approve, caller: Caller) -> Result<Done> {
    if needs_click(engine, caller) {
        return Err(Error::new("while the desktop app runs, approval is a click")
            .next("Open Belay's window, and approve the request there."));
    }
    let Some(consent) = engine.consents.take(&request.confirm_token) else { return actions::approve(engine, request) };
    match &consent {
        Consent::Settings(widenings) => settings::allow(engine, widenings),
        Consent::Client { name, access } => {
            clients::update(engine, UpdateClient { name: name.clone(), access: access.clone() }, caller)?;
        }
    }
    record(engine, &consent, "approved", "");
    engine.emit(Event::Requests);
    Ok(Done {})
}

pub fn deny(engine: &Engine, request: Deny) -> Result<Done> {
    let Some(consent) = engine.consents.take(&request.confirm_token) else { return actions::deny(engine, request) };
    record(engine, &consent, "denied", request.reason.as_deref().unwrap_or_default());
    engine.emit(Event::Requests);
    engine.emit(Event::Clients);
    Ok(Done {})
}
