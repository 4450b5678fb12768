//! Who may call the tools. A client's token is its identity.

use std::collections::BTreeSet;

use belay_gate::random_hex;

use super::{Engine, connect};
use crate::{
    Error, Result,
    api::*,
    db::Client,
    repos::check_name,
    requests::{Consent, ConsentTopic, needs_click},
};

impl Engine {
    /// The client that a bearer token stands for.
    pub fn authenticate(&self, token: &str) -> Result<Option<Client>> {
        self.db.client_with_token(token)
    }
}

fn new_token() -> String {
    format!("belay_{}", random_hex::<24>())
}

fn named(engine: &Engine, name: &str) -> Result<Client> {
    let unknown = || Error::new(format!("there is no client named {name:?}")).next("`belay client list` shows them.");
    engine.db.client_named(name)?.ok_or_else(unknown)
}

pub fn info(engine: &Engine, client: &Client) -> ClientInfo {
    let names = |ids: &Vec<i64>| ids.iter().filter_map(|id| Some(engine.repos.by_id(*id)?.name.clone())).collect();
    ClientInfo {
        name: client.name.clone(),
        access: Access { mode: client.mode, tools: client.tools, repos: client.repos.as_ref().map(names) },
        guard: engine.db.guard_of(&client.name).unwrap_or_default(),
        created: client.created,
        last_call: client.last_call,
        waiting: [ConsentTopic::Client(&client.name), ConsentTopic::Guard(&client.name)]
            .into_iter()
            .find_map(|topic| engine.requests.consent_about(topic)),
    }
}

fn may_do_more(after: &Client, before: &Client) -> bool {
    let rank = |mode| [Mode::ReadOnly, Mode::Click, Mode::Chat].iter().position(|other| *other == mode);
    let more_repos = |had: &Vec<i64>| after.repos.as_ref().is_none_or(|new| new.iter().any(|id| !had.contains(id)));
    rank(after.mode) > rank(before.mode)
        || (after.tools, before.tools) == (ToolSet::All, ToolSet::History)
        || before.repos.as_ref().is_some_and(more_repos)
}

fn repo_ids(engine: &Engine, access: &Access) -> Result<Option<Vec<i64>>> {
    let ids = |repos: &Vec<String>| repos.iter().map(|repo| Ok(engine.repos.named(repo)?.id)).collect();
    access.repos.as_ref().map(ids).transpose()
}

/// A revoked token must not come back with the backup.
fn changed(engine: &Engine) -> Result<()> {
    engine.events.emit(Event::Clients);
    engine.db.back_up()
}

pub fn list(engine: &Engine) -> Result<Clients> {
    Ok(Clients { clients: engine.db.clients()?.iter().map(|client| info(engine, client)).collect() })
}

pub fn add(engine: &Engine, AddClient { name, access }: AddClient, caller: Caller) -> Result<NewClient> {
    check_name(&name)?;
    let repos = repo_ids(engine, &access)?;
    let waits = access.mode == Mode::Chat && needs_click(engine.options.front, caller);
    let mode = if waits { Mode::Click } else { access.mode };
    if engine.db.client_named(&name)?.is_none() {
        connect::before_mode_changes(engine, &name, mode)?;
    }
    let (token, created) = (new_token(), engine.clock.now());
    let client = Client { name: name.clone(), mode, tools: access.tools, repos, created, last_call: None };
    if !engine.db.add_client(&client, &token)? {
        return Err(Error::new(format!("there is already a client named {name:?}"))
            .next("Choose another name, or revoke that one first. `belay client remove` does that."));
    }
    // The token is shown only this once, so a full queue must not keep it from the caller.
    let asked =
        if waits { engine.requests.ask_consent(Consent::Client { name: name.clone(), access }) } else { Ok(()) };
    changed(engine)?;
    let waiting = asked.map_or_else(
        |error| Some(format!("It is in click mode: {error}")),
        |()| engine.requests.consent_about(ConsentTopic::Client(&name)),
    );
    Ok(NewClient { url: engine.url(), token, waiting, name })
}

pub fn update(engine: &Engine, UpdateClient { name, access }: UpdateClient, caller: Caller) -> Result<ClientInfo> {
    let (repos, before) = (repo_ids(engine, &access)?, named(engine, &name)?);
    let after = Client { mode: access.mode, tools: access.tools, repos, ..before.clone() };
    let is_same = |one: &Access, other: &Access| {
        let repos = |access: &Access| access.repos.clone().map(BTreeSet::from_iter);
        (one.mode, one.tools, repos(one)) == (other.mode, other.tools, repos(other))
    };
    if is_same(&info(engine, &after).access, &info(engine, &before).access) {
        // Its grants and requests stand. The command line takes back what it asked for by asking for what is.
        if caller == Caller::CommandLine {
            engine.requests.withdraw_consent_about(ConsentTopic::Client(&name));
        }
    } else if may_do_more(&after, &before) && needs_click(engine.options.front, caller) {
        engine.requests.ask_consent(Consent::Client { name: name.clone(), access })?;
    } else {
        connect::before_mode_changes(engine, &name, after.mode)?;
        engine.db.set_client_access(&after)?;
        engine.requests.withdraw_consent_about(ConsentTopic::Client(&name));
        engine.requests.forget_client(&name);
        connect::after_access_changed(engine, &after);
    }
    changed(engine)?;
    Ok(info(engine, &named(engine, &name)?))
}

/// Gives a client a new token, and revokes its old one.
pub fn renew_token(engine: &Engine, name: &str) -> Result<String> {
    let token = new_token();
    engine.db.set_client_token(&named(engine, name)?.name, &token)?;
    engine.requests.forget_client(name);
    changed(engine).map(|()| token)
}

pub fn remove(engine: &Engine, RemoveClient { name }: RemoveClient) -> Result<()> {
    engine.db.remove_client(&named(engine, &name)?.name)?;
    engine.requests.withdraw_consent_about(ConsentTopic::Client(&name));
    engine.requests.forget_client(&name);
    changed(engine)
}
