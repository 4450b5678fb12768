//! The person's side: looking at requests, answering them, and grants.

use belay_gate::{Call, State, TokenError};
use jiff::SignedDuration;
use parking_lot::MutexGuard;
use serde_json::Value;

use super::{
    Answer, Status,
    desk::{Desk, Open, describe_scope, token_life},
    records,
};
use crate::{Engine, Error, Result, api::*, repos::Repo, text::one_line};

/// A grant is for a spell of work; for longer there is `chat` mode.
const LONGEST_GRANT_MINUTES: u32 = 24 * 60;

fn desk(engine: &Engine) -> MutexGuard<'_, Desk> {
    let mut desk = engine.actions.desk.lock();
    desk.expire(engine);
    desk
}

/// Says what became of a request that cannot be answered any more.
fn not_open(engine: &Engine, token: &str, error: TokenError) -> Error {
    let message = match records::find(engine, token) {
        Ok(Some(record)) if error == TokenError::Unknown => {
            format!("this request has ended already ({})", record.answer.status.name())
        }
        _ => error.to_string(),
    };
    Error::new(message).next("`belay pending` lists the requests that wait for you.")
}

pub fn pending(engine: &Engine) -> Pending {
    let (desk, now) = (desk(engine), engine.now().timestamp());
    let open = desk.tokens.iter().map(|open| desk.describe(open, now));
    let (pending, running) = open.partition(|request| request.state == RequestState::Pending);
    Pending { pending, running, recent: desk.recent.iter().map(|record| record.request.clone()).collect() }
}

pub fn preview(engine: &Engine, GetPreview { confirm_token }: GetPreview) -> Result<Preview> {
    let job = desk(engine).tokens.get(&confirm_token).map(|open| open.action.clone());
    Ok(job.ok_or_else(|| not_open(engine, &confirm_token, TokenError::Unknown))?.planned.preview.clone())
}

pub fn approve(engine: &Engine, Approve { confirm_token: token, leave_out, grant_minutes }: Approve) -> Result<Done> {
    let (mut desk, now) = (desk(engine), engine.now().timestamp());
    let open = desk.tokens.get(&token).ok_or_else(|| not_open(engine, &token, TokenError::Unknown))?;
    let (job, call, leave_out) = (open.action.clone(), open.call.clone(), leave_out.unwrap_or_default());
    match open.state {
        State::Pending => job.check_choice(&leave_out)?,
        // A second click must neither fail nor change what the first one chose.
        _ if grant_minutes.is_none() && leave_out == *job.leave_out.lock() => return Ok(Done {}),
        _ => return Err(Error::new("this request is approved already")),
    }
    let grant = match (grant_minutes, &job.planned.grantable) {
        (None, _) => None,
        (Some(minutes @ 1..=LONGEST_GRANT_MINUTES), Some(scope)) => Some((minutes, scope.clone())),
        (Some(_), Some(_)) => {
            return Err(Error::new(format!("a grant lasts from 1 to {LONGEST_GRANT_MINUTES} minutes")));
        }
        (Some(_), None) => return Err(Error::new("no grant can cover this request").next("Approve it by itself.")),
    };
    let choice = if leave_out.is_empty() { String::new() } else { format!(", leaving out {}", leave_out.join(", ")) };
    records::audit(engine, &call, "approved", job.summary(), &format!("by the person{choice}"))?;
    desk.tokens.approve(&token, now, token_life(engine)).map_err(|error| not_open(engine, &token, error))?;
    *job.leave_out.lock() = leave_out;
    if let Some((minutes, scope)) = grant {
        let grant = desk.grants.give(&call.client, &call.repo, scope, now, SignedDuration::from_mins(minutes.into()));
        log_grant(engine, &grant, "granted", &format!("for {minutes} minutes"));
    }
    desk.publish(engine);
    Ok(Done {})
}

pub fn deny(engine: &Engine, Deny { confirm_token: token, reason }: Deny) -> Result<Done> {
    let mut desk = desk(engine);
    let closed = desk.tokens.deny(&token, engine.now().timestamp()).map_err(|error| not_open(engine, &token, error))?;
    let answer = match reason.map(|reason| one_line(&reason, 2000)).filter(|reason| !reason.is_empty()) {
        Some(reason) => Answer::new(Status::Denied, format!("The person denied this: {reason}")).with("reason", reason),
        None => Answer::new(Status::Denied, "The person denied this."),
    };
    desk.settle(engine, &closed, answer);
    Ok(Done {})
}

/// Work that has not begun is denied, so a click on Stop holds whichever side of the start it lands on.
pub fn stop(engine: &Engine, StopAction { confirm_token: token }: StopAction) -> Result<Done> {
    let mut desk = desk(engine);
    desk.tokens.get(&token).ok_or_else(|| not_open(engine, &token, TokenError::Unknown))?;
    desk.withdraw(engine, &Answer::new(Status::Denied, "The person stopped it."), |open| open.token == token);
    Ok(Done {})
}

pub fn withdraw(engine: &Engine, client: &str, token: &str) {
    let answer = Answer::new(Status::Denied, "The assistant cancelled its call, so the request was withdrawn.")
        .next("Nothing happened. If it is still wanted, ask again without confirm_token.");
    let is_unused = |open: &Open| open.token == token && open.call.client == client && open.state != State::Running;
    desk(engine).withdraw(engine, &answer, is_unused);
}

pub fn grants(engine: &Engine, _: GetGrants) -> Result<Grants> {
    let describe = |grant: &belay_gate::Grant| Grant {
        id: grant.id,
        client: grant.client.clone(),
        repo: grant.repo.clone(),
        scope: describe_scope(&grant.scope),
        expires: grant.expires.into(),
        suspended: grant.suspended,
    };
    Ok(Grants { grants: desk(engine).grants.current(engine.now().timestamp()).map(describe).collect() })
}

pub fn revoke_grant(engine: &Engine, RevokeGrant { id }: RevokeGrant) -> Result<Done> {
    match revoke(engine, &mut desk(engine), |grant| grant.id == id) {
        0 => Err(Error::new(format!("there is no grant {id}; it may have run out"))),
        _ => Ok(Done {}),
    }
}

/// What was asked or granted under a client's old terms does not carry over to its new ones.
pub fn forget_client(engine: &Engine, client: &str) {
    let answer = Answer::new(Status::Denied, "The person changed or removed this client meanwhile.");
    let mut desk = desk(engine);
    desk.withdraw(engine, &answer, |open| open.call.client == client);
    revoke(engine, &mut desk, |grant| grant.client == client);
}

pub fn forget_repo(engine: &Engine, repo: &Repo) {
    let answer = Answer::new(Status::Denied, "The person removed this repository from Belay meanwhile.");
    let mut desk = desk(engine);
    desk.withdraw(engine, &answer, |open| open.action.repo.id == repo.id);
    revoke(engine, &mut desk, |grant| grant.repo == repo.name);
}

fn revoke(engine: &Engine, desk: &mut Desk, which: impl Fn(&belay_gate::Grant) -> bool) -> usize {
    let revoked = desk.grants.revoke(which);
    for grant in &revoked {
        log_grant(engine, grant, "revoked", "");
        desk.publish(engine);
    }
    revoked.len()
}

fn log_grant(engine: &Engine, grant: &belay_gate::Grant, event: &str, detail: &str) {
    let (tool, summary) = match describe_scope(&grant.scope) {
        GrantScope::Edits => ("edit_files", "Edit files without a click.".into()),
        GrantScope::Command { command } => ("run_command", format!("Run `{command}` without a click.")),
    };
    records::audit_anyway(engine, &Call::new(&grant.client, tool, &grant.repo, &Value::Null), event, &summary, detail);
    engine.emit(Event::Clients);
}
