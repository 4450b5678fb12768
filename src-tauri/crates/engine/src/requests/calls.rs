//! A client's two calls: the first gets a token, and the second waits for the person and spends it.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use belay_gate::{Approved, Call, Digest, Redeemed, Stop, TokenError, TokenState};

use super::{
    Answer, AnswerStatus, Approver, OpenRequest, OrAnswer, Requests, StoredRequest,
    queue::{Queue, Queued},
    stored::KEPT,
};
use crate::{
    api::{Event, Request},
    text::clip_middle,
};

/// How soon a waiting call notices that its caller has gone, or that its token's time is up.
pub(super) const GLANCE: Duration = Duration::from_millis(100);
/// Even a caller with no patience gets the result of a quick write.
const LEAST_WAIT_FOR_WORK: Duration = Duration::from_secs(1);
/// A long command is asked about many times, and the final answer brings the output again.
const OUTPUT_SO_FAR: usize = 1500;

impl<A> Requests<A> {
    /// Queues a request, and answers with its token. A repeated call joins the open request while `fingerprint`, which
    /// stands for all that the preview showed, is the same.
    pub fn submit(&self, call: &Call, fingerprint: Digest, request: Arc<OpenRequest<A>>) -> OrAnswer<Answer> {
        self.submit_for(self.token_life(), call, fingerprint, request)
    }

    pub(super) fn submit_for(
        &self,
        life: jiff::SignedDuration,
        call: &Call,
        fingerprint: Digest,
        request: Arc<OpenRequest<A>>,
    ) -> OrAnswer<Answer> {
        let (mut queue, now) = (self.current(), self.clock.timestamp());
        let issued = queue.tokens.issue(call.clone(), fingerprint, request.clone(), now, life)?;
        if let Some(replaced) = &issued.replaced {
            let why = "The files changed since the preview, and a new request replaced it.";
            self.settle(&mut queue, replaced, Answer::new(AnswerStatus::Stale, why));
        }
        let queued = queue.tokens.get(&issued.token).ok_or(TokenError::Unknown)?;
        let answer = self.still_open(&queue, queued);
        if issued.joined {
            return Ok(answer);
        }
        let if_restarted = format!("Belay was restarted meanwhile: {}", request.summary());
        let stored = StoredRequest::new(
            call.clone(),
            queue.describe(queued, now),
            Answer::new(AnswerStatus::Expired, if_restarted),
        );
        let logged =
            self.audit.record(call, "requested", request.summary(), &request.shown.preview.warnings.join("\n"));
        let kept = logged.and_then(|()| self.store(&stored, true)).and_then(|()| {
            self.publish(&queue);
            parking_lot::MutexGuard::unlocked(&mut queue, || self.db.flush())
        });
        if let Err(error) = kept {
            queue.tokens.close(&issued.token);
            self.publish(&queue);
            return Err(error.into());
        }
        Ok(answer)
    }

    /// Waits up to `approval_wait_seconds` for the person and then for the result. Once the request is approved,
    /// `start` gets it with its first call, and must see to it that [`Self::end`] is called. Once the caller is `gone` the wait ends and no
    /// token is spent, but work that has begun goes on. `approver` is by the client's mode as it is now.
    pub fn redeem(
        &self,
        call: &Call,
        token: &str,
        approver: Approver,
        gone: &Stop,
        start: impl Fn(Approved<Arc<OpenRequest<A>>>, Call, Request),
    ) -> OrAnswer<Answer> {
        let (started, patience) =
            (Instant::now(), Duration::from_secs(self.settings.config().server.approval_wait_seconds));
        let mut queue = self.queue.lock();
        loop {
            self.expire(&mut queue);
            let Some(queued) = queue.tokens.get(token) else { return self.result(&mut queue, call, token, gone) };
            queued.call.admits(call)?;
            if gone.is_stopped() || self.threads.is_stopping() {
                return Ok(self.still_open(&queue, queued));
            }
            let approved = self.spend_if_approved(&mut queue, call, token, approver)?;
            let queued = queue.tokens.get(token).ok_or(TokenError::Unknown)?;
            if let Some(approved) = approved {
                self.publish(&queue);
                start(approved, queued.call.clone(), queue.describe(queued, self.clock.timestamp()));
            }
            let patience =
                if queued.state == TokenState::Running { patience.max(LEAST_WAIT_FOR_WORK) } else { patience };
            let Some(left) = patience.checked_sub(started.elapsed()) else {
                return Ok(self.still_open(&queue, queued));
            };
            self.changed.wait_for(&mut queue, left.min(GLANCE));
        }
    }

    /// Ends a request of this client's, unless work on it has begun.
    pub fn cancel(&self, client: &str, token: &str) {
        let answer =
            Answer::new(AnswerStatus::Denied, "The assistant cancelled its call, so the request was withdrawn.")
                .next("Nothing happened. If it is still wanted, ask again without confirm_token.");
        let is_unused =
            |it: &Queued<A>| it.token == token && it.call.client == client && it.state != TokenState::Running;
        self.withdraw(&mut self.current(), &answer, is_unused);
    }

    fn spend_if_approved(
        &self,
        queue: &mut Queue<A>,
        call: &Call,
        token: &str,
        approver: Approver,
    ) -> OrAnswer<Option<Approved<Arc<OpenRequest<A>>>>> {
        let now = self.clock.timestamp();
        let queued =
            queue.tokens.get(token).filter(|queued| queued.action.action().is_some()).ok_or(TokenError::Unknown)?;
        let (request, was_pending) = (queued.action.clone(), queued.state == TokenState::Pending);
        if queued.state != TokenState::Running && request.shown.repo.as_ref().is_some_and(|repo| repo.is_paused()) {
            return Err(belay_history::Error::Paused.into());
        }
        let by_chat = (request.approver, approver) == (Approver::Assistant, Approver::Assistant);
        let grant = queue.grant_for(queued, now).filter(|_| was_pending && !by_chat).cloned();
        #[expect(clippy::disallowed_methods, reason = "this is where a client's request is approved")]
        let approved = match queue.tokens.redeem(token, call, now, |_| by_chat || grant.is_some()) {
            Ok(Redeemed::Go(approved)) => approved,
            Ok(Redeemed::Waiting | Redeemed::Running) | Err(TokenError::Expired) => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        if let Some(scope) = &grant {
            request.under_grant.store(true, Relaxed);
            queue.grants.note_use(&call.repo, scope);
            self.events.emit(Event::Clients);
        }
        if was_pending {
            let by = if by_chat { "by the client's chat mode" } else { "under a grant" };
            self.audit.record_anyway(call, "approved", request.summary(), by);
        }
        Ok(Some(approved))
    }

    fn still_open(&self, queue: &Queue<A>, queued: &Queued<A>) -> Answer {
        let request = &queued.action;
        let answer = Answer::new(AnswerStatus::Pending, request.summary()).for_token(&queued.token);
        if queued.state == TokenState::Running {
            answer.now(AnswerStatus::Running).with("output", clip_middle(&request.output(), OUTPUT_SO_FAR))
        } else if request.approver == Approver::Assistant {
            answer.next(
                "Nothing has changed yet. Tell the person the summary and any warnings. Only if they agree, call this tool \
                 again with repo and confirm_token.",
            )
        } else if queue.needs_click(queued, self.clock.timestamp()) {
            answer
        } else {
            answer.next(
                "Nothing has changed yet, but this is approved. Call this tool again with repo and confirm_token.",
            )
        }
    }

    /// What became of a request that has ended.
    pub(super) fn result(&self, queue: &mut Queue<A>, call: &Call, token: &str, gone: &Stop) -> OrAnswer<Answer> {
        let mut in_database = self.find_stored(token);
        let oldest = self.clock.now().minus(KEPT);
        let recent = queue.recent.iter_mut().find(|ended| ended.token() == token && ended.request.created > oldest);
        let ended = match (recent, &mut in_database) {
            (Some(ended), _) | (None, Ok(Some(ended))) => ended,
            (None, Ok(None)) => return Err(TokenError::Unknown.into()),
            (None, Err(error)) => return Err(error.clone().into()),
        };
        ended.call.admits(call)?;
        Ok(if gone.is_stopped() { ended.answer.clone() } else { self.deliver(ended) })
    }
}
