//! The requests that are open, the grants, and the last few requests that ended.

use std::{
    collections::VecDeque,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use belay_gate::{Call, GrantCover, Grants, Ticket, TokenState, Tokens};
use jiff::{SignedDuration, Timestamp};
use parking_lot::MutexGuard;

use super::{Answer, AnswerStatus, Approver, OpenRequest, Requests, StoredRequest, ended::EndedPreviews};
use crate::{
    api::{Event, GrantScope, Request, RequestState},
    text::visible,
};

/// What the window lists as recent. These also outlast a database that cannot be written.
pub(super) const MOST_RECENT: usize = 40;
/// How often results that are past their time are dropped from the database.
const SWEEP_INTERVAL: SignedDuration = SignedDuration::from_hours(1);

/// A request with its token, its call and its state.
pub(super) type Queued<A> = Ticket<Arc<OpenRequest<A>>>;

pub(super) struct Queue<A> {
    pub tokens: Tokens<Arc<OpenRequest<A>>>,
    pub grants: Grants,
    /// Newest first.
    pub recent: VecDeque<StoredRequest>,
    pub previews: EndedPreviews,
    swept: Timestamp,
}

impl<A> Queue<A> {
    pub fn new() -> Self {
        let (tokens, grants, recent, previews, swept) = Default::default();
        Self { tokens, grants, recent, previews, swept }
    }

    /// The grant that lets this request go ahead without a click, if there is one.
    pub fn grant_for<'a>(&self, queued: &'a Queued<A>, now: Timestamp) -> Option<&'a GrantCover> {
        let Call { client, repo, .. } = &queued.call;
        let scope =
            queued.action.shown.grantable.as_ref().filter(|scope| self.grants.covers(client, repo, scope, now))?;
        // It is too late to suspend a granted command that is running, and it may yet load the edited file.
        let is_granted_command = |other: &Queued<A>| {
            other.call.repo == *repo
                && other.action.under_grant.load(Relaxed)
                && other.action.shown.grantable != Some(GrantCover::Edits)
        };
        (*scope != GrantCover::Edits || !self.tokens.iter().any(is_granted_command)).then_some(scope)
    }

    pub fn needs_click(&self, queued: &Queued<A>, now: Timestamp) -> bool {
        queued.state == TokenState::Pending
            && queued.action.approver == Approver::Person
            && self.grant_for(queued, now).is_none()
    }

    pub fn describe(&self, queued: &Queued<A>, now: Timestamp) -> Request {
        let (request, shown) = (&queued.action, &queued.action.shown);
        Request {
            confirm_token: queued.token.clone(),
            client: queued.call.client.clone(),
            repo: queued.call.repo.clone(),
            tool: queued.call.tool.clone(),
            summary: request.summary().into(),
            heading: shown.preview.heading.clone(),
            state: match queued.state {
                TokenState::Running => RequestState::Running,
                _ if self.needs_click(queued, now) => RequestState::Pending,
                _ => RequestState::Approved,
            },
            folder: shown.repo.as_ref().map(|repo| repo.root.display().to_string()).unwrap_or_default(),
            branch: shown.branch.clone(),
            task: shown.task.clone(),
            created: queued.created.into(),
            expires: request.consent().is_none().then(|| queued.expires.into()),
            can_undo: shown.can_undo,
            grantable: shown.grantable.as_ref().map(describe_scope),
            output: request.output(),
            exit_code: None,
            warnings: Vec::new(),
        }
    }

    pub fn remember(&mut self, ended: StoredRequest) {
        self.recent.push_front(ended);
        self.recent.truncate(MOST_RECENT);
    }

    fn has_work_running(&self) -> bool {
        self.tokens.iter().any(|queued| queued.state == TokenState::Running)
    }
}

impl<A> Requests<A> {
    /// The queue, without the requests whose time is up.
    pub(super) fn current(&self) -> MutexGuard<'_, Queue<A>> {
        let mut queue = self.queue.lock();
        self.expire(&mut queue);
        queue
    }

    pub(super) fn expire(&self, queue: &mut Queue<A>) {
        for closed in queue.tokens.expire(self.clock.timestamp()) {
            let summary = format!("Its time ran out: {}", closed.action.summary());
            self.settle(queue, &closed, Answer::new(AnswerStatus::Expired, summary));
        }
        self.announce(queue);
    }

    /// Keeps the answer for a request that was closed before any work began. Nothing is flushed: should a power cut
    /// lose the answer, the token reads as expired, and that is still true enough.
    pub(super) fn settle(&self, queue: &mut Queue<A>, closed: &Queued<A>, answer: Answer) {
        // Nobody holds a consent's token, so nobody will ask what became of it.
        if closed.action.consent().is_none() {
            let ended = StoredRequest::new(closed.call.clone(), queue.describe(closed, self.clock.timestamp()), answer);
            if let Err(error) = self.store_ended(&ended) {
                tracing::warn!(%error, "could not store a request's result");
            }
            queue.previews.keep(&closed.token, &closed.action);
            queue.remember(ended);
        }
        self.publish(queue);
    }

    /// Ends the requests that `which` picks: at once if no work has begun, and otherwise by stopping the work.
    pub(super) fn withdraw(&self, queue: &mut Queue<A>, answer: &Answer, which: impl Fn(&Queued<A>) -> bool) {
        let (running, unused): (Vec<_>, Vec<_>) =
            queue.tokens.iter().filter(|queued| which(queued)).partition(|queued| queued.state == TokenState::Running);
        running.iter().for_each(|queued| queued.action.stop.stop());
        for token in unused.iter().map(|queued| queued.token.clone()).collect::<Vec<_>>() {
            if let Some(closed) = queue.tokens.close(&token) {
                self.settle(queue, &closed, answer.clone());
            }
        }
    }

    /// Tells the fronts and the waiting calls that something changed.
    pub(super) fn publish(&self, queue: &Queue<A>) {
        self.announce(queue);
        self.events.emit(Event::Requests);
        self.changed.notify_all();
    }

    /// Asks the person once about each request that needs them, which one under a grant does when the grant ends.
    fn announce(&self, queue: &Queue<A>) {
        let now = self.clock.timestamp();
        for queued in queue.tokens.iter().filter(|queued| queue.needs_click(queued, now)) {
            if !queued.action.announced.swap(true, Relaxed) {
                self.events.emit(Event::Request { confirm_token: queued.token.clone() });
            }
        }
    }

    /// What the passing of time does: tokens and grants run out, and old results are dropped.
    pub fn tick(&self) {
        let now = self.clock.timestamp();
        self.owner_plans.lock().expire(now);
        let mut queue = self.current();
        self.drop_abandoned(&mut queue);
        if !queue.grants.revoke(|grant| now >= grant.expires).is_empty() {
            self.events.emit(Event::Clients);
            self.publish(&queue);
        } else if queue.has_work_running() {
            // The last piece of a burst of output sends no event of its own.
            self.events.emit(Event::Requests);
        }
        if now.duration_since(queue.swept) > SWEEP_INTERVAL {
            queue.swept = now;
            if let Err(error) = self.sweep() {
                tracing::debug!(%error, "could not drop old results");
            }
        }
    }

    /// Expires unused tokens, stops all work, and waits until each client's has been rolled back or ended, and stored.
    pub fn shut_down(&self) {
        self.owner_plans.lock().iter().for_each(|plan| plan.action.stop.stop());
        let mut queue = self.queue.lock();
        let answer = Answer::new(AnswerStatus::Expired, "Belay was stopped before this token was used.");
        self.withdraw(&mut queue, &answer, |_| true);
        self.changed.wait_while(&mut queue, |queue| queue.has_work_running());
    }
}

pub(super) fn describe_scope(scope: &GrantCover) -> GrantScope {
    match scope {
        GrantCover::Edits => GrantScope::Edits,
        GrantCover::Command { words, cwd } => {
            let place = if cwd.is_root() { String::new() } else { format!(" (in {cwd})") };
            GrantScope::Command { command: visible(&format!("{}{place}", belay_gate::join_command(words))) }
        }
    }
}
