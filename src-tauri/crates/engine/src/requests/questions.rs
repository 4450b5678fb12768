//! Requests that Belay will not itself carry out: someone asks, the person decides, and the asker acts.

use std::sync::Arc;

use belay_gate::{Call, Digest, Stop, random_hex};
use serde_json::json;

use super::{Answer, AnswerStatus, Approver, OpenRequest, Requests, Shown, calls::GLANCE, request::Subject};
use crate::{Result, api::Preview, repos::Repo};

/// Something for the person to approve or deny, like any other request.
#[derive(Debug, Clone, Default)]
pub struct Question {
    /// Who asks.
    pub client: String,
    /// What kind of thing it wants to do. The queue lists it as the request's `tool`.
    pub kind: String,
    /// The name of the repository that it concerns, if any.
    pub repo: Option<String>,
    pub preview: Preview,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    Approved,
    /// With what the asker is to be told, which holds the person's reason.
    Denied(String),
    /// Its time ran out, its asker went away, or Belay stopped.
    Unanswered,
}

impl<A> Requests<A> {
    /// Waits for the person, up to `confirmation_ttl_seconds`. Once the asker is `gone`, the question leaves the queue.
    pub fn ask(&self, question: Question, repo: Option<Arc<Repo>>, gone: &Stop) -> Result<Decision> {
        let name = repo.as_ref().map_or("", |repo| &repo.name);
        // Each asking is a request of its own, so that one approval never lets two things happen.
        let call = Call::new(&question.client, &question.kind, name, &json!({ "question": random_hex::<8>() }));
        let branch = repo.as_ref().and_then(|repo| repo.branch());
        let shown = Shown { preview: question.preview, repo, branch, ..Shown::default() };
        let request = OpenRequest::new(Subject::Question, shown, Approver::Person);
        let token = self.submit(&call, Digest::of(b""), request)?.confirm_token.unwrap_or_default();
        let mut queue = self.queue.lock();
        while queue.tokens.get(&token).is_some() {
            if gone.is_stopped() || self.threads.is_stopping() {
                let answer = Answer::new(AnswerStatus::Expired, "Nobody waits for the answer any more.");
                self.withdraw(&mut queue, &answer, |queued| queued.token == token);
            } else {
                self.changed.wait_for(&mut queue, GLANCE);
                self.expire(&mut queue);
            }
        }
        let answer = self.result(&mut queue, &call, &token, gone)?;
        Ok(match answer.status {
            AnswerStatus::Done => Decision::Approved,
            AnswerStatus::Denied => Decision::Denied(answer.summary),
            _ => Decision::Unanswered,
        })
    }
}
