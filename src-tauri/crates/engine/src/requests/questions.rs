//! Requests that Belay will not itself carry out: someone asks, the person decides, and the asker acts.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use belay_gate::{Call, Digest, Stop, random_hex};
use serde_json::json;

use super::{
    Answer, AnswerStatus, Approver, OpenRequest, Requests, Shown, calls::GLANCE, queue::Queue, request::Subject,
};
use crate::{
    Error, Result,
    api::{Event, Preview, RequestState},
    repos::Repo,
};

/// An asker that has not come back for this long was ended, as a hook is when the person answers in the assistant.
const LONGEST_ABSENCE: Duration = Duration::from_secs(4);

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
        let branch = repo.as_ref().and_then(|repo| repo.branch());
        let shown = Shown { preview: question.preview, repo, branch, ..Shown::default() };
        let token = self.put(&question.client, &question.kind, shown, Duration::MAX)?;
        loop {
            if gone.is_stopped() || self.threads.is_stopping() {
                self.give_up(&token);
            }
            if let Some(decision) = self.decision_within(&token, GLANCE)? {
                return Ok(decision);
            }
        }
    }

    /// Queues a question for no longer than `longest`, and gives its token for [`Self::decision_within`].
    pub fn put(&self, client: &str, kind: &str, shown: Shown, longest: Duration) -> Result<String> {
        let name = shown.repo.as_ref().map_or("", |repo| &repo.name);
        // Each asking is a request of its own, so that one approval never lets two things happen.
        let call = Call::new(client, kind, name, &json!({ "question": random_hex::<8>() }));
        let life = longest.try_into().map_or(self.token_life(), |longest| self.token_life().min(longest));
        let request = OpenRequest::new(Subject::Question, shown, Approver::Person);
        let token = self.submit_for(life, &call, Digest::of(b""), request.clone())?.confirm_token.unwrap_or_default();
        *request.asker_seen.lock() = Some(Instant::now());
        Ok(token)
    }

    /// None if the question is still open after `patience`. A grant that covers it approves it.
    pub fn decision_within(&self, token: &str, patience: Duration) -> Result<Option<Decision>> {
        let (started, mut queue) = (Instant::now(), self.current());
        while let Some(queued) = queue.tokens.get(token) {
            let (request, call) = (queued.action.clone(), queued.call.clone());
            if !matches!(request.subject, Subject::Question) {
                return Err(Error::new("this request is not a question"));
            }
            *request.asker_seen.lock() = Some(Instant::now());
            if let Some(scope) = queue.grant_for(queued, self.clock.timestamp()).cloned() {
                queue.grants.note_use(&call.repo, &scope);
                self.audit.record_anyway(&call, "approved", request.summary(), "under a grant");
                self.events.emit(Event::Clients);
                let answer = Answer::new(AnswerStatus::Done, "A grant covered this.");
                self.withdraw(&mut queue, &answer, |queued| queued.token == token);
            } else if started.elapsed() >= patience {
                return Ok(None);
            } else {
                self.changed.wait_for(&mut queue, GLANCE);
                self.expire(&mut queue);
            }
        }
        let recent = queue.recent.iter().find(|ended| ended.token() == token);
        let outcome = |ended: &super::StoredRequest| match ended.request.state {
            RequestState::Done => Decision::Approved,
            RequestState::Denied => Decision::Denied(ended.answer.summary.clone()),
            _ => Decision::Unanswered,
        };
        Ok(Some(match recent {
            Some(ended) => outcome(ended),
            None => self.find_stored(token)?.as_ref().map_or(Decision::Unanswered, outcome),
        }))
    }

    /// Takes a question out of the queue, if it is still there.
    pub fn give_up(&self, token: &str) {
        self.withdraw(&mut self.current(), &nobody_waits(), |queued| queued.token == token);
    }

    pub(super) fn drop_abandoned(&self, queue: &mut Queue<A>) {
        let is_long_ago = |seen: Instant| seen.elapsed() > LONGEST_ABSENCE;
        self.withdraw(queue, &nobody_waits(), |queued| queued.action.asker_seen.lock().is_some_and(is_long_ago));
    }
}

fn nobody_waits() -> Answer {
    Answer::new(AnswerStatus::Expired, "Nobody waits for the answer any more.")
}
