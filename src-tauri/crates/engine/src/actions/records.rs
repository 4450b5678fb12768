//! Requests in SQLite, so that a token is answered truthfully after a restart, and their lines in the audit log.

use std::time::Duration;

use belay_gate::{Call, Written};
use serde::{Deserialize, Serialize};

use super::{Answer, Status};
use crate::{
    Engine, Result,
    api::{Request, RequestState},
    audit,
    database::Queries,
};

/// How long a spent token repeats its result.
pub const KEPT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub call: Call,
    pub request: Request,
    /// While the request is open: what to answer should Belay stop now.
    pub answer: Answer,
}

impl Record {
    pub fn new(call: Call, request: Request, answer: Answer) -> Self {
        let state = match answer.status {
            Status::Done | Status::AlreadyDone => RequestState::Done,
            Status::Denied => RequestState::Denied,
            Status::Expired => RequestState::Expired,
            Status::Stale => RequestState::Stale,
            Status::Interrupted => RequestState::Interrupted,
            Status::Pending | Status::Running | Status::Refused | Status::Failed => RequestState::Failed,
        };
        let answer = answer.for_token(&request.confirm_token);
        Self { call, request: Request { state, output: answer.account(), ..request }, answer }
    }

    pub fn token(&self) -> &str {
        &self.request.confirm_token
    }
}

pub fn audit(engine: &Engine, call: &Call, event: &str, summary: &str, detail: &str) -> Result<()> {
    let Call { client, repo, tool, .. } = call;
    audit::record(engine, audit::Line { client, repo, tool, event, summary, detail })
}

/// For what has happened already, and cannot be held back because the log fails.
pub fn audit_anyway(engine: &Engine, call: &Call, event: &str, summary: &str, detail: &str) {
    if let Err(error) = audit(engine, call, event, summary, detail) {
        tracing::warn!(%error, event, "could not write to the audit log");
    }
}

/// On the disk when this returns.
pub fn save(engine: &Engine, record: &Record, is_open: bool) -> Result<()> {
    let row = (record.token(), is_open, engine.now(), serde_json::to_string(record)?);
    let sql = "INSERT OR REPLACE INTO requests (token, open, time, record) VALUES (?, ?, ?, ?)";
    engine.db.durably(|db| db.run(sql, row)).map(drop)
}

/// The journal of a finished write is the only proof that it happened, so it goes only once the result is stored.
pub fn end(engine: &Engine, record: &Record, written: Option<Written>) {
    audit_anyway(engine, &record.call, &record.answer.status.name(), &record.request.summary, &record.request.output);
    if let Err(error) = save(engine, record, false) {
        tracing::warn!(%error, "could not store a request's result");
        if let Some(written) = written {
            written.keep_journal();
        }
    }
}

/// Notes that a client has been told `done`, so that later calls are told `already_done`.
pub fn deliver(engine: &Engine, record: &mut Record) -> Answer {
    let answer = record.answer.clone();
    if answer.status == Status::Done {
        record.answer = answer.clone().now(Status::AlreadyDone);
        let update =
            |json| engine.db.lock().run("UPDATE requests SET record = ? WHERE token = ?", (json, record.token()));
        if let Err(error) = serde_json::to_string(record).map_err(Into::into).and_then(update) {
            tracing::warn!(%error, "could not mark a result as delivered");
        }
    }
    answer
}

pub fn find(engine: &Engine, token: &str) -> Result<Option<Record>> {
    let row = (token, engine.now().minus(KEPT));
    let json = engine.db.lock().value::<String>("SELECT record FROM requests WHERE token = ? AND time > ?", row)?;
    Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
}

/// The requests that were open when Belay last stopped.
pub fn left_open(engine: &Engine) -> Result<Vec<Record>> {
    let rows = engine.db.lock().column::<String>("SELECT record FROM requests WHERE open ORDER BY time", ())?;
    Ok(rows.iter().filter_map(|json| serde_json::from_str(json).ok()).collect())
}

pub fn sweep(engine: &Engine) -> Result<()> {
    engine.db.lock().run("DELETE FROM requests WHERE NOT open AND time <= ?", [engine.now().minus(KEPT)]).map(drop)
}
