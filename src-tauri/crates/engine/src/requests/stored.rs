//! Requests in the database, so that a token is answered truthfully after a restart.

use std::time::Duration;

use belay_gate::{Call, Written};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Answer, AnswerStatus, Requests};
use crate::{
    Result,
    api::{Request, RequestState},
    masking::mask,
};

/// How long a spent token repeats its result.
pub(super) const KEPT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredRequest {
    pub call: Call,
    pub request: Request,
    /// While the request is open: what to answer should Belay stop now.
    pub answer: Answer,
}

impl StoredRequest {
    pub fn new(call: Call, request: Request, answer: Answer) -> Self {
        let state = match answer.status {
            AnswerStatus::Done | AnswerStatus::AlreadyDone => RequestState::Done,
            AnswerStatus::Denied => RequestState::Denied,
            AnswerStatus::Expired => RequestState::Expired,
            AnswerStatus::Stale => RequestState::Stale,
            AnswerStatus::Interrupted => RequestState::Interrupted,
            AnswerStatus::Pending | AnswerStatus::Running | AnswerStatus::Refused | AnswerStatus::Failed => {
                RequestState::Failed
            }
        };
        let answer = answer.for_token(&request.confirm_token);
        // Whoever reads how it ended has its summary beside that.
        let output = answer.account().replacen(&format!(": {}", request.summary), ".", 1);
        let exit_code = answer.details.get("exit_code").and_then(Value::as_i64);
        Self { call, request: Request { state, output, exit_code, warnings: answer.warnings(), ..request }, answer }
    }

    pub fn token(&self) -> &str {
        &self.request.confirm_token
    }

    /// A command and its output may hold a password. Only an answer that comes from memory still has it.
    fn masked_json(&self) -> Result<String> {
        let mut json = serde_json::to_value(self)?;
        mask_texts(&mut json["request"]);
        mask_texts(&mut json["answer"]);
        Ok(json.to_string())
    }
}

fn mask_texts(json: &mut Value) {
    match json {
        Value::String(text) => *text = mask(text),
        Value::Array(items) => items.iter_mut().for_each(mask_texts),
        Value::Object(fields) => fields.values_mut().for_each(mask_texts),
        _ => {}
    }
}

impl<A> Requests<A> {
    /// On the disk when this returns, so the queue must not be locked.
    pub fn store_open(&self, stored: &StoredRequest) -> Result<()> {
        self.store(stored, true)?;
        self.db.flush()
    }

    pub(super) fn store(&self, stored: &StoredRequest, is_open: bool) -> Result<()> {
        self.db.store_request(stored.token(), is_open, self.clock.now(), &stored.masked_json()?)
    }

    /// Audits how a request ended, and stores its answer.
    pub(super) fn store_ended(&self, ended: &StoredRequest) -> Result<()> {
        let Request { summary, warnings, output, .. } = &ended.request;
        let detail = [&warnings[..], std::slice::from_ref(output)].concat().join("\n");
        self.audit.record_anyway(&ended.call, &ended.answer.status.name(), summary, &detail);
        self.store(ended, false)
    }

    /// Ends a request on which work was done. The journal of a finished write is the only proof that it happened, so
    /// it goes only once the result is on the disk.
    pub fn end(&self, ended: StoredRequest, written: Option<Written>) {
        match (self.store_ended(&ended).and_then(|()| self.db.flush()), written) {
            (Ok(()), written) => drop(written),
            (Err(error), written) => {
                tracing::warn!(%error, "could not store a request's result");
                written.into_iter().for_each(Written::keep_journal);
            }
        }
        let mut queue = self.queue.lock();
        if let Some(closed) = queue.tokens.close(ended.token()) {
            queue.previews.keep(&closed.token, &closed.action);
        }
        queue.remember(ended);
        self.publish(&queue);
    }

    /// Notes that a client has been told `done`, so that later calls are told `already_done`.
    pub(super) fn deliver(&self, stored: &mut StoredRequest) -> Answer {
        let answer = stored.answer.clone();
        if answer.status == AnswerStatus::Done {
            stored.answer = answer.clone().now(AnswerStatus::AlreadyDone);
            let amend = |json: String| self.db.amend_request(stored.token(), &json);
            if let Err(error) = stored.masked_json().and_then(amend) {
                tracing::warn!(%error, "could not mark a result as delivered");
            }
        }
        answer
    }

    pub fn find_stored(&self, token: &str) -> Result<Option<StoredRequest>> {
        let json = self.db.request_stored_after(token, self.clock.now().minus(KEPT))?;
        Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
    }

    /// The requests that were open when Belay last stopped.
    pub fn left_open(&self) -> Result<Vec<StoredRequest>> {
        Ok(self.db.open_requests()?.iter().filter_map(|json| serde_json::from_str(json).ok()).collect())
    }

    pub(super) fn sweep(&self) -> Result<()> {
        self.db.delete_requests_ended_by(self.clock.now().minus(KEPT))
    }
}
