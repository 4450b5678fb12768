//! The tables `clients` and `revoked_tokens`. They keep a token's hash, and never the token.

use rusqlite::Row;
use sha2::{Digest, Sha256};

use super::{Database, Named, Queries};
use crate::{
    Result,
    api::{Mode, Moment, ToolSet},
};

const SELECT: &str = "SELECT name, mode, tools, repos, created, last_call FROM clients";
const NOTE_REVOKED: &str = "INSERT OR REPLACE INTO revoked_tokens SELECT token_hash, name, mode, tools, repos, created FROM clients WHERE name = ?";

/// Whoever holds one token.
#[derive(Debug, Clone)]
pub struct Client {
    pub name: String,
    pub mode: Mode,
    pub tools: ToolSet,
    /// By id, so that another folder which later takes a repository's name is not opened with it. None means all.
    pub(crate) repos: Option<Vec<i64>>,
    pub(crate) created: Moment,
    pub(crate) last_call: Option<Moment>,
}

impl Client {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (name, Named(mode), Named(tools), repos, created, last_call) = row.try_into()?;
        let repos = Option::<String>::map(repos, |ids| serde_json::from_str(&ids).unwrap_or_default());
        Ok(Self { name, mode, tools, repos, created, last_call })
    }

    fn repos_as_json(&self) -> Result<Option<String>> {
        Ok(self.repos.as_ref().map(serde_json::to_string).transpose()?)
    }
}

fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

impl Database {
    pub fn client_with_token(&self, token: &str) -> Result<Option<Client>> {
        self.lock().first(&format!("{SELECT} WHERE token_hash = ?"), [hash(token)], Client::from_row)
    }

    /// The client as it was when this token of its was revoked.
    pub fn client_that_had_token(&self, token: &str) -> Result<Option<Client>> {
        let sql = "SELECT name, mode, tools, repos, created, NULL FROM revoked_tokens WHERE token_hash = ?";
        self.lock().first(sql, [hash(token)], Client::from_row)
    }

    pub fn client_named(&self, name: &str) -> Result<Option<Client>> {
        self.lock().first(&format!("{SELECT} WHERE name = ?"), [name], Client::from_row)
    }

    pub fn clients(&self) -> Result<Vec<Client>> {
        self.lock().all(&format!("{SELECT} ORDER BY name"), [], Client::from_row)
    }

    /// On the disk. Answers false if the name is taken.
    pub fn add_client(&self, client: &Client, token: &str) -> Result<bool> {
        let Client { name, mode, tools, created, .. } = client;
        let row = (name, hash(token), Named(mode), Named(tools), client.repos_as_json()?, created);
        Ok(self.durably(|db| db.run("INSERT OR IGNORE INTO clients VALUES (?, ?, ?, ?, ?, ?, NULL)", row))? > 0)
    }

    /// Stores its mode, tools and repositories, on the disk.
    pub fn set_client_access(&self, client: &Client) -> Result<()> {
        let row = (Named(client.mode), Named(client.tools), client.repos_as_json()?, &client.name);
        self.durably(|db| db.run("UPDATE clients SET mode = ?, tools = ?, repos = ? WHERE name = ?", row)).map(drop)
    }

    /// On the disk.
    pub fn set_client_token(&self, name: &str, token: &str) -> Result<()> {
        let sql = "UPDATE clients SET token_hash = ?, last_call = NULL WHERE name = ?";
        self.durably(|db| db.run(NOTE_REVOKED, [name]).and_then(|_| db.run(sql, (hash(token), name)))).map(drop)
    }

    /// On the disk.
    pub fn remove_client(&self, name: &str) -> Result<()> {
        let sql = "DELETE FROM clients WHERE name = ?";
        self.durably(|db| db.run(NOTE_REVOKED, [name]).and_then(|_| db.run(sql, [name]))).map(drop)
    }

    pub fn note_client_call(&self, name: &str, time: Moment) -> Result<()> {
        self.lock().run("UPDATE clients SET last_call = ? WHERE name = ?", (time, name)).map(drop)
    }
}
