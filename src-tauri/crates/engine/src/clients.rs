//! Who may call the tools. A client's token is its identity.

use belay_gate::random_hex;
use rusqlite::Row;
use sha2::{Digest, Sha256};

use crate::{
    Engine, Error, Result, actions,
    api::*,
    approvals::{self, Consent, needs_click},
    connect,
    database::{Named, Queries},
    repos::{self, Repo},
};

const SELECT: &str = "SELECT name, mode, tools, repos, created, last_call FROM clients";

#[derive(Debug, Clone)]
pub struct Client {
    pub name: String,
    pub mode: Mode,
    pub tools: ToolSet,
    /// By id, so that another folder which later takes a repository's name is not opened with it.
    repos: Option<Vec<i64>>,
    created: Moment,
    pub(crate) last_call: Option<Moment>,
}

impl Client {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (name, Named(mode), Named(tools), repos, created, last_call) = row.try_into()?;
        let repos = Option::<String>::map(repos, |ids| serde_json::from_str(&ids).unwrap_or_default());
        Ok(Self { name, mode, tools, repos, created, last_call })
    }

    pub(crate) fn may_use(&self, repo: &Repo) -> bool {
        self.repos.as_ref().is_none_or(|ids| ids.contains(&repo.id) || ids.contains(&repo.family()))
    }

    pub(crate) fn info(&self, engine: &Engine) -> ClientInfo {
        let names = |ids: &Vec<i64>| ids.iter().filter_map(|id| Some(engine.repo_by_id(*id)?.name.clone())).collect();
        ClientInfo {
            name: self.name.clone(),
            access: Access { mode: self.mode, tools: self.tools, repos: self.repos.as_ref().map(names) },
            created: self.created,
            last_call: self.last_call,
            waiting: engine.consents.waiting_for(&self.name),
        }
    }

    fn is_widened_by(&self, access: &Access, repos: Option<&Vec<i64>>) -> bool {
        let rank = |mode| [Mode::ReadOnly, Mode::Click, Mode::Chat].iter().position(|other| *other == mode);
        let more_repos = |had: &Vec<i64>| repos.is_none_or(|new| new.iter().any(|id| !had.contains(id)));
        rank(access.mode) > rank(self.mode)
            || (access.tools, self.tools) == (ToolSet::All, ToolSet::History)
            || self.repos.as_ref().is_some_and(more_repos)
    }
}

impl Engine {
    /// The client that a bearer token stands for.
    pub fn authenticate(&self, token: &str) -> Result<Option<Client>> {
        self.db.lock().first(&format!("{SELECT} WHERE token_hash = ?"), [hash(token)], Client::from_row)
    }
}

fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

fn new_token() -> String {
    format!("belay_{}", random_hex::<24>())
}

pub fn find(engine: &Engine, name: &str) -> Result<Option<Client>> {
    engine.db.lock().first(&format!("{SELECT} WHERE name = ?"), [name], Client::from_row)
}

fn named(engine: &Engine, name: &str) -> Result<Client> {
    find(engine, name)?
        .ok_or_else(|| Error::new(format!("there is no client named {name:?}")).next("`belay client list` shows them."))
}

/// Completes "Let NAME …".
pub fn describe(access: &Access) -> String {
    let power = match access.mode {
        Mode::Chat => "write and run commands without your click",
        Mode::Click => "ask to write and run commands",
        Mode::ReadOnly => "read",
    };
    let tools = if access.tools == ToolSet::History { ", with the history tools only" } else { "" };
    format!("{power}, in {}{tools}", access.repos.as_ref().map_or("every repository".into(), |repos| repos.join(", ")))
}

fn repo_ids(engine: &Engine, access: &Access) -> Result<Option<Vec<i64>>> {
    access.repos.as_ref().map(|repos| repos.iter().map(|repo| Ok(engine.repo(repo)?.id)).collect()).transpose()
}

fn as_json(ids: Option<&Vec<i64>>) -> Result<Option<String>> {
    Ok(ids.map(serde_json::to_string).transpose()?)
}

/// A revoked token must not come back with the backup.
fn changed(engine: &Engine) -> Result<()> {
    engine.emit(Event::Clients);
    engine.db.back_up()
}

pub fn list(engine: &Engine, _: GetClients) -> Result<Clients> {
    let clients = engine.db.lock().all(&format!("{SELECT} ORDER BY name"), [], Client::from_row)?;
    Ok(Clients { clients: clients.iter().map(|client| client.info(engine)).collect() })
}

pub fn add(engine: &Engine, AddClient { name, access }: AddClient, caller: Caller) -> Result<NewClient> {
    repos::check_name(&name)?;
    let repos = as_json(repo_ids(engine, &access)?.as_ref())?;
    let waits = access.mode == Mode::Chat && needs_click(engine, caller);
    let mode = if waits { Mode::Click } else { access.mode };
    if find(engine, &name)?.is_none() {
        connect::before_mode_changes(engine, &name, mode)?;
    }
    let token = new_token();
    let row = (&name, hash(&token), Named(mode), Named(access.tools), repos, engine.now());
    if engine.db.durably(|db| db.run("INSERT OR IGNORE INTO clients VALUES (?, ?, ?, ?, ?, ?, NULL)", row))? == 0 {
        return Err(Error::new(format!("there is already a client named {name:?}"))
            .next("Choose another name, or revoke that one first with `belay client remove`."));
    }
    if waits {
        approvals::ask(engine, Consent::Client { name: name.clone(), access });
    }
    changed(engine)?;
    Ok(NewClient { url: engine.url(), token, waiting: engine.consents.waiting_for(&name), name })
}

pub fn update(engine: &Engine, UpdateClient { name, access }: UpdateClient, caller: Caller) -> Result<ClientInfo> {
    let repos = repo_ids(engine, &access)?;
    if named(engine, &name)?.is_widened_by(&access, repos.as_ref()) && needs_click(engine, caller) {
        approvals::ask(engine, Consent::Client { name: name.clone(), access });
    } else {
        connect::before_mode_changes(engine, &name, access.mode)?;
        let row = (Named(access.mode), Named(access.tools), as_json(repos.as_ref())?, &name);
        engine.db.durably(|db| db.run("UPDATE clients SET mode = ?, tools = ?, repos = ? WHERE name = ?", row))?;
        approvals::withdraw(engine, Some(&name));
        actions::forget_client(engine, &name);
        connect::after_access_changed(engine, &named(engine, &name)?);
    }
    changed(engine)?;
    Ok(named(engine, &name)?.info(engine))
}

/// Gives a client a new token, and revokes its old one.
pub fn renew_token(engine: &Engine, name: &str) -> Result<String> {
    let token = new_token();
    let row = (hash(&token), named(engine, name)?.name);
    engine.db.durably(|db| db.run("UPDATE clients SET token_hash = ?, last_call = NULL WHERE name = ?", row))?;
    actions::forget_client(engine, name);
    changed(engine)?;
    Ok(token)
}

pub fn remove(engine: &Engine, RemoveClient { name }: RemoveClient) -> Result<Done> {
    named(engine, &name)?;
    engine.db.durably(|db| db.run("DELETE FROM clients WHERE name = ?", [&name]))?;
    approvals::withdraw(engine, Some(&name));
    actions::forget_client(engine, &name);
    changed(engine).map(|()| Done {})
}

pub fn note_call(engine: &Engine, client: &Client) -> Result<()> {
    engine.db.lock().run("UPDATE clients SET last_call = ? WHERE name = ?", (engine.now(), &client.name))?;
    engine.emit(Event::Clients);
    Ok(())
}
