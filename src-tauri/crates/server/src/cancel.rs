//! Withdraws a write whose caller has cancelled it, so that a later click cannot carry it out.
//!
//! The 2025 revisions cancel with `notifications/cancelled`, in a POST of its own; a dropped connection only ends the
//! wait. In the 2026 revision, closing the connection is the cancellation.
//!
//! With no sessions, a call is known by its client and its id alone. If two conversations share a token and have a
//! write under way with the same id, cancelling either withdraws both, which loses nothing.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Extension,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::StatusCode,
    middleware::Next,
    response::Response,
};
use belay_engine::{
    Client, Engine,
    tools::{Arguments, Stop, Tool, ToolAnswer},
};
use parking_lot::Mutex;
use rmcp::model::{CancelledNotificationParam, RequestId};
use serde::Deserialize;
use serde_json::Value;

use crate::http::{LARGEST_REQUEST, blocking, refusal};

/// A cancellation travels on a connection of its own, so it may come a moment before its call or after the answer.
const LONGEST_CROSSING: Duration = Duration::from_secs(5);
/// Bounds the memory for calls that have ended, and for cancellations that found no call.
const MOST_REMEMBERED: usize = 256;
/// A cancellation holds an id and a short reason. A larger message is something else, and is not parsed twice.
const LARGEST_CANCELLATION: usize = 64 * 1024;

/// One call of a write tool.
pub struct WriteCall {
    engine: Engine,
    client: Client,
    id: RequestId,
    /// Set once the caller no longer waits.
    gone: Stop,
    progress: Mutex<Progress>,
}

struct Progress {
    /// The token that the call was sent with, until its answer names one.
    token: Option<String>,
    is_cancelled: bool,
    is_answered: bool,
    ended: Option<Instant>,
}

impl WriteCall {
    /// Makes the call. It blocks, as [`Engine::call_tool`] does.
    pub fn run(&self, tool: &'static Tool, arguments: Arguments) -> ToolAnswer {
        // A cancellation that came first has not reached the engine yet.
        self.withdraw_if_cancelled();
        let answer = self.engine.call_tool(&self.client, tool, arguments, &self.gone);
        self.progress.lock().token = answer.structured.as_ref().and_then(Value::as_object).and_then(token_in);
        // A first call may have been cancelled while its token was being issued.
        self.withdraw_if_cancelled();
        answer
    }

    /// From now on a cancellation comes too late. Some clients send one after every answer, and mean nothing by it.
    /// No call waits then, so a click alone carries nothing out.
    pub fn answered(&self) {
        self.progress.lock().is_answered = true;
    }

    /// Blocks while the request is withdrawn.
    pub fn cancel(&self) {
        let mut progress = self.progress.lock();
        if progress.is_answered {
            return;
        }
        progress.is_cancelled = true;
        drop(progress);
        self.gone.stop();
        self.withdraw_if_cancelled();
    }

    /// The caller has its answer, or has left.
    pub fn end(&self) {
        self.progress.lock().ended = Some(Instant::now());
    }

    fn withdraw_if_cancelled(&self) {
        let progress = self.progress.lock();
        let token = progress.token.clone().filter(|_| progress.is_cancelled);
        drop(progress);
        if let Some(token) = token {
            self.engine.withdraw(&self.client, &token);
        }
    }

    fn ended(&self) -> Option<Instant> {
        self.progress.lock().ended
    }
}

fn token_in(fields: &Arguments) -> Option<String> {
    Some(fields.get("confirm_token")?.as_str()?.trim().to_owned())
}

/// The calls that a cancellation can reach. Clones share them.
#[derive(Clone, Default)]
pub struct WriteCalls(Arc<Mutex<Recent>>);

#[derive(Default)]
struct Recent {
    /// Oldest first: those under way, and those that have just ended.
    calls: Vec<Arc<WriteCall>>,
    /// Cancellations that found no call: the client's name, the id, and when it came.
    unmatched: VecDeque<(String, RequestId, Instant)>,
}

impl Recent {
    fn forget_old(&mut self) {
        self.calls.retain(|call| call.ended().is_none_or(|ended| ended.elapsed() < LONGEST_CROSSING));
        if self.calls.len() > MOST_REMEMBERED
            && let Some(oldest) = self.calls.iter().position(|call| call.ended().is_some())
        {
            self.calls.remove(oldest);
        }
        self.unmatched.retain(|(.., came)| came.elapsed() < LONGEST_CROSSING);
        self.unmatched.truncate(MOST_REMEMBERED);
    }
}

impl WriteCalls {
    pub fn begin(
        &self,
        engine: Engine,
        client: Client,
        id: RequestId,
        arguments: &Arguments,
        gone: Stop,
    ) -> Arc<WriteCall> {
        let mut recent = self.0.lock();
        recent.forget_old();
        let early = recent.unmatched.iter().position(|(name, other, _)| *name == client.name && *other == id);
        let is_cancelled = early.and_then(|at| recent.unmatched.remove(at)).is_some();
        if is_cancelled {
            gone.stop();
        }
        let progress =
            Mutex::new(Progress { token: token_in(arguments), is_cancelled, is_answered: false, ended: None });
        let call = Arc::new(WriteCall { engine, client, id, gone, progress });
        recent.calls.push(call.clone());
        call
    }

    /// The calls that this client means by `id`: those under way, or else the one that ended last.
    fn meant_by(&self, client: &Client, id: RequestId) -> Vec<Arc<WriteCall>> {
        let mut recent = self.0.lock();
        recent.forget_old();
        let named = recent.calls.iter().filter(|call| call.client.name == client.name && call.id == id);
        let (mut meant, mut ended): (Vec<_>, Vec<_>) = named.cloned().partition(|call| call.ended().is_none());
        if meant.is_empty() {
            meant.extend(ended.pop());
        }
        if meant.is_empty() {
            recent.unmatched.push_front((client.name.clone(), id, Instant::now()));
        }
        meant
    }
}

/// Acts on `notifications/cancelled`, which the MCP library drops where there are no sessions. The request is
/// withdrawn before the notification is acknowledged.
pub async fn hear_cancellations(
    State(calls): State<WriteCalls>,
    Extension(client): Extension<Client>,
    request: Request,
    next: Next,
) -> Response {
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, LARGEST_REQUEST).await else {
        return refusal(StatusCode::PAYLOAD_TOO_LARGE, format!("a request may have {LARGEST_REQUEST} bytes"));
    };
    for call in cancelled_id(&body).map(|id| calls.meant_by(&client, id)).unwrap_or_default() {
        if let Err(error) = blocking(move || call.cancel()).await {
            return refusal(StatusCode::INTERNAL_SERVER_ERROR, error);
        }
    }
    next.run(Request::from_parts(head, Body::from(body))).await
}

fn cancelled_id(body: &[u8]) -> Option<RequestId> {
    #[derive(Deserialize)]
    struct Notification {
        method: String,
        params: CancelledNotificationParam,
    }
    if body.len() > LARGEST_CANCELLATION {
        return None;
    }
    let Notification { method, params } = serde_json::from_slice(body).ok()?;
    params.request_id.filter(|_| method == "notifications/cancelled")
}
