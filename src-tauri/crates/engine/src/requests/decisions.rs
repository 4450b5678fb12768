//! The person's side: looking at requests, answering them, and grants.

use belay_gate::{Call, TokenError, TokenState};
use jiff::SignedDuration;
use serde_json::Value;

use super::{
    Answer, AnswerStatus, Consent, OWNER, Requests,
    queue::{Queue, describe_scope},
};
use crate::{Error, Result, api::*, repos::Repo, text::one_line};

/// A grant is for a spell of work; for longer there is `chat` mode.
const LONGEST_GRANT_MINUTES: u32 = 24 * 60;
/// Enough for what a person types into the box.
const LONGEST_REASON: usize = 2000;

impl<A> Requests<A> {
    /// Says what became of a request that cannot be answered any more.
    fn not_open(&self, token: &str, error: TokenError) -> Error {
        let message = match self.find_stored(token) {
            Ok(Some(stored)) if error == TokenError::Unknown => {
                format!("this request has ended already ({})", stored.answer.status.name())
            }
            _ => error.to_string(),
        };
        Error::new(message).next("`belay pending` lists the requests that wait for you.")
    }

    pub fn pending(&self) -> Pending {
        let (queue, now) = (self.current(), self.clock.timestamp());
        let open = queue.tokens.iter().map(|queued| queue.describe(queued, now));
        let (pending, running) = open.partition(|request| request.state == RequestState::Pending);
        Pending { pending, running, recent: queue.recent.iter().map(|ended| ended.request.clone()).collect() }
    }

    pub fn preview(&self, token: &str) -> Result<Preview> {
        let request = self.current().tokens.get(token).map(|queued| queued.action.clone());
        Ok(request.ok_or_else(|| self.not_open(token, TokenError::Unknown))?.shown.preview.clone())
    }

    /// Gives back a consent, which the caller is to apply.
    pub fn approve(
        &self,
        Approve { confirm_token: token, leave_out, grant_minutes }: Approve,
    ) -> Result<Option<Consent>> {
        let (mut queue, now) = (self.current(), self.clock.timestamp());
        let queued = queue.tokens.get(&token).ok_or_else(|| self.not_open(&token, TokenError::Unknown))?;
        let (request, call, leave_out) = (queued.action.clone(), queued.call.clone(), leave_out.unwrap_or_default());
        match queued.state {
            TokenState::Pending => request.check_choice(&leave_out)?,
            // A second click must neither fail nor change what the first one chose.
            _ if grant_minutes.is_none() && leave_out == request.left_out() => return Ok(None),
            _ => return Err(Error::new("this request is approved already")),
        }
        let grant = match (grant_minutes, &request.shown.grantable) {
            (None, _) => None,
            (Some(minutes @ 1..=LONGEST_GRANT_MINUTES), Some(scope)) => Some((minutes, scope.clone())),
            (Some(_), Some(_)) => {
                return Err(Error::new(format!("a grant lasts from 1 to {LONGEST_GRANT_MINUTES} minutes")));
            }
            (Some(_), None) => return Err(Error::new("no grant can cover this request").next("Approve it by itself.")),
        };
        let choice =
            if leave_out.is_empty() { String::new() } else { format!(", leaving out {}", leave_out.join(", ")) };
        self.audit.record(&call, "approved", request.summary(), &format!("by {OWNER}{choice}"))?;
        queue.tokens.approve(&token, now, self.token_life()).map_err(|error| self.not_open(&token, error))?;
        *request.leave_out.lock() = leave_out;
        if let Some((minutes, scope)) = grant {
            let grant =
                queue.grants.give(&call.client, &call.repo, scope, now, SignedDuration::from_mins(minutes.into()));
            self.log_grant(&grant, "granted", &format!("for {minutes} minutes"));
        }
        if request.action().is_none() {
            // There is no work to wait for, so the decision is its end.
            let answer = Answer::new(AnswerStatus::Done, "The person approved this.");
            self.withdraw(&mut queue, &answer, |queued| queued.token == token);
        }
        self.publish(&queue);
        Ok(request.consent().cloned())
    }

    pub fn deny(&self, Deny { confirm_token: token, reason }: Deny) -> Result<()> {
        let mut queue = self.current();
        let closed = queue.tokens.deny(&token, self.clock.timestamp()).map_err(|error| self.not_open(&token, error))?;
        let reason = one_line(&reason.unwrap_or_default(), LONGEST_REASON);
        if closed.action.consent().is_some() {
            self.audit.record_anyway(&closed.call, "denied", closed.action.summary(), &reason);
            self.events.emit(Event::Clients);
        }
        let answer = match reason.is_empty() {
            true => Answer::new(AnswerStatus::Denied, "The person denied this."),
            false => {
                Answer::new(AnswerStatus::Denied, format!("The person denied this: {reason}")).with("reason", reason)
            }
        };
        self.settle(&mut queue, &closed, answer);
        Ok(())
    }

    /// Work that has not begun is denied, so a click on Stop holds whichever side of the start it lands on.
    pub fn stop(&self, token: &str) -> Result<()> {
        let mut queue = self.current();
        queue.tokens.get(token).ok_or_else(|| self.not_open(token, TokenError::Unknown))?;
        let answer = Answer::new(AnswerStatus::Denied, "The person stopped it before it began.");
        self.withdraw(&mut queue, &answer, |queued| queued.token == token);
        Ok(())
    }

    pub fn grants(&self) -> Vec<Grant> {
        let describe = |grant: &belay_gate::Grant| Grant {
            id: grant.id,
            client: grant.client.clone(),
            repo: grant.repo.clone(),
            scope: describe_scope(&grant.scope),
            expires: grant.expires.into(),
            suspended: grant.suspended,
        };
        self.current().grants.current(self.clock.timestamp()).map(describe).collect()
    }

    pub fn revoke_grant(&self, id: u64) -> Result<()> {
        match self.revoke(&mut self.current(), |grant| grant.id == id) {
            0 => Err(Error::new(format!("there is no grant {id}; it may have run out"))),
            _ => Ok(()),
        }
    }

    /// What was asked or granted under a client's old terms does not carry over to its new ones.
    pub fn forget_client(&self, client: &str) {
        let answer = Answer::new(AnswerStatus::Denied, "The person changed or removed this client meanwhile.");
        let mut queue = self.current();
        self.withdraw(&mut queue, &answer, |queued| queued.call.client == client && queued.action.consent().is_none());
        self.revoke(&mut queue, |grant| grant.client == client);
    }

    pub fn forget_repo(&self, repo: &Repo) {
        let answer =
            Answer::new(AnswerStatus::Denied, "The person removed this repository from Belay, or moved it, meanwhile.");
        let mut queue = self.current();
        self.withdraw(&mut queue, &answer, |queued| {
            queued.action.shown.repo.as_ref().is_some_and(|its| its.id == repo.id)
        });
        self.revoke(&mut queue, |grant| grant.repo == repo.name);
        queue.previews.forget(&[repo.id]);
    }

    fn revoke(&self, queue: &mut Queue<A>, which: impl Fn(&belay_gate::Grant) -> bool) -> usize {
        let revoked = queue.grants.revoke(which);
        for grant in &revoked {
            self.log_grant(grant, "revoked", "");
            self.publish(queue);
        }
        revoked.len()
    }

    fn log_grant(&self, grant: &belay_gate::Grant, event: &str, detail: &str) {
        let (tool, summary) = match describe_scope(&grant.scope) {
            GrantScope::Edits => ("edit_files", "Edit files without a click.".into()),
            GrantScope::Command { command } => ("run_command", format!("Run `{command}` without a click.")),
        };
        self.audit.record_anyway(&Call::new(&grant.client, tool, &grant.repo, &Value::Null), event, &summary, detail);
        self.events.emit(Event::Clients);
    }
}
