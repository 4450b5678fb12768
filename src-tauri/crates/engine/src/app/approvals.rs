//! What follows from the person's decisions, outside the queue.

use belay_gate::Stop;

use super::{Engine, clients, connect, settings};
use crate::{
    Error, Result,
    api::{Approve, Audit, Caller, GetAudit, Preview, SetGuard, UpdateClient},
    db::Client,
    requests::{Consent, Decision, Question, needs_click},
};

impl Engine {
    /// Puts a question in the person's queue, and waits for the answer. Belay does nothing more about it.
    pub fn ask_person(&self, question: Question, gone: &Stop) -> Result<Decision> {
        let repo = question.repo.as_deref().map(|name| self.repos.named(name)).transpose()?;
        self.requests.ask(question, repo, gone)
    }

    /// Ends a request of this client's whose call was cancelled. Work that has begun goes on.
    pub fn withdraw(&self, client: &Client, token: &str) {
        self.requests.cancel(&client.name, token);
    }
}

pub fn approve(engine: &Engine, request: Approve, caller: Caller) -> Result<()> {
    if needs_click(engine.options.front, caller) {
        return Err(Error::new("while the desktop app runs, approval is a click")
            .next("Open Belay's window, and approve the request there."));
    }
    match engine.requests.approve(request)? {
        Some(Consent::Settings(widenings)) => settings::allow(engine, &widenings),
        Some(Consent::Client { name, access }) => drop(clients::update(engine, UpdateClient { name, access }, caller)?),
        Some(Consent::Guard { name, level }) => drop(connect::set_guard(engine, SetGuard { name, level }, caller)?),
        None => {}
    }
    Ok(())
}

/// Only the window, which says how a request ended, is shown one that has.
pub fn preview(engine: &Engine, token: &str, caller: Caller) -> Result<Preview> {
    let ended = || engine.requests.preview_of_ended(token).filter(|_| caller == Caller::Window);
    engine.requests.preview(token).or_else(|not_open| ended().ok_or(not_open))
}

pub fn audit(engine: &Engine, request: GetAudit) -> Result<Audit> {
    // A removed repository's lines are still found by its name.
    let repo = request.repo.map(|given| engine.repos.named(&given).map_or(given, |repo| repo.name.clone()));
    Ok(Audit { audit: engine.db.audit_rows(GetAudit { repo, ..request })? })
}
