//! An assistant's two calls: the first gets a preview and a token, and the second spends the token.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use belay_gate::{Call, Redeemed, State, Stop, TokenError};
use serde_json::Value;

use super::{
    Answer, Status,
    action::{Site, Step},
    desk::{Desk, Job, Open, token_life},
    execute,
    records::{self, Record},
    tools,
    wording::listed,
};
use crate::{
    Engine, Error,
    api::Mode,
    clients::Client,
    repos::Repo,
    text::clip_middle,
    tools::{ToolAnswer, ToolCall},
};

/// How soon a waiting call notices that its caller has gone, or that its token's time is up.
const GLANCE: Duration = Duration::from_millis(100);
/// A long command is asked about many times, and the final answer brings the output again.
const OUTPUT_SO_FAR: usize = 1500;

/// Answers one call of a write tool. It blocks for up to `approval_wait_seconds`. Once the caller is gone the wait
/// ends and no token is spent, but work that has begun goes on.
pub fn call(tool: &'static str, ToolCall { engine, client, repo, mut arguments, gone }: ToolCall<'_>) -> ToolAnswer {
    arguments.remove("repo");
    let token = arguments.remove("confirm_token");
    let arguments = Value::Object(arguments);
    let call = Call::new(&client.name, tool, &repo.name, &arguments);
    // Some models fill in every argument, with nothing where they have nothing.
    let answer = execute::unless_it_panics(|| match token.as_ref().and_then(Value::as_str).map(str::trim) {
        None | Some("") => request(engine, client, repo, &call, arguments),
        Some(token) => redeem(engine, client, &call, token, gone),
    });
    answer.map_or_else(|refusal| turn_down(engine, &call, refusal), ToolAnswer::from)
}

/// For a call that is wrong before it reaches a tool.
pub fn refuse(engine: &Engine, client: &Client, tool: &str, repo: &str, error: Error) -> ToolAnswer {
    turn_down(engine, &Call::new(&client.name, tool, repo, &Value::Null), error.into())
}

fn turn_down(engine: &Engine, call: &Call, refusal: Answer) -> ToolAnswer {
    records::audit_anyway(engine, call, &refusal.status.name(), &refusal.summary, "");
    refusal.into()
}

fn request(engine: &Engine, client: &Client, repo: Arc<Repo>, call: &Call, given: Value) -> Step<Answer> {
    let site = Site::open(engine, &repo, Some(&client.name))?;
    let job = Job::new(&site, repo.clone(), tools::plan(&call.tool, &site, given)?, client.mode == Mode::Chat);
    let preview = &job.planned.preview;
    let left_alone = preview.left_alone.iter().filter(|it| site.closed(it.path.as_bytes(), false).is_none());
    let left_alone: Vec<_> = left_alone.map(|it| format!("{}: {}", it.path, it.reason)).collect();
    let files: Vec<_> = preview.files.iter().map(|file| &file.path).collect();

    let mut desk = engine.actions.desk.lock();
    desk.expire(engine);
    let now = engine.now().timestamp();
    let issued = desk.tokens.issue(call.clone(), job.planned.fingerprint, job.clone(), now, token_life(engine))?;
    if let Some(replaced) = &issued.replaced {
        let answer = Answer::new(Status::Stale, "The files changed since the preview, and a new request replaced it.");
        desk.settle(engine, replaced, answer);
    }
    let open = desk.tokens.get(&issued.token).ok_or(TokenError::Unknown)?;
    let answer = waiting(&desk, open, engine);
    if !issued.joined {
        let if_restarted = Answer::new(Status::Expired, format!("Belay was restarted meanwhile: {}", job.summary()));
        let record = Record::new(call.clone(), desk.describe(open, now), if_restarted);
        let logged = records::audit(engine, call, "requested", job.summary(), &preview.warnings.join("\n"));
        if let Err(error) = logged.and_then(|()| records::save(engine, &record, true)) {
            desk.tokens.close(&issued.token);
            return Err(error.into());
        }
        desk.publish(engine);
    }
    Ok(answer
        .with("files", listed(if files.len() > 1 { &files } else { &files[..0] }))
        .with("left_alone", listed(&left_alone))
        .with("warnings", listed(&preview.warnings)))
}

fn redeem(engine: &Engine, client: &Client, call: &Call, token: &str, gone: &Stop) -> Step<Answer> {
    let (started, patience) = (Instant::now(), Duration::from_secs(engine.config().server.approval_wait_seconds));
    let mut desk = engine.actions.desk.lock();
    loop {
        desk.expire(engine);
        if gone.is_stopped() || engine.is_stopping() {
            // Whoever still listens must not learn about another's request.
            if let Some(open) = desk.tokens.get(token).filter(|open| open.call.admits(call).is_ok()) {
                return Ok(waiting(&desk, open, engine));
            }
        } else if desk.tokens.get(token).is_some() {
            start_if_approved(engine, &mut desk, client, call, token)?;
        }
        let Some(open) = desk.tokens.get(token) else { return result(engine, &mut desk, call, token, gone) };
        open.call.admits(call)?;
        // Even a caller with no patience gets the result of a quick write.
        let patience = if open.state == State::Running { patience.max(Duration::from_secs(1)) } else { patience };
        let Some(left) = patience.checked_sub(started.elapsed()) else { return Ok(waiting(&desk, open, engine)) };
        engine.actions.changed.wait_for(&mut desk, left.min(GLANCE));
    }
}

#[expect(clippy::disallowed_methods, reason = "this is the queue of requests")]
fn start_if_approved(engine: &Engine, desk: &mut Desk, client: &Client, call: &Call, token: &str) -> Step<()> {
    let now = engine.now().timestamp();
    let open = desk.tokens.get(token).ok_or(TokenError::Unknown)?;
    let (job, was_pending) = (open.action.clone(), open.state == State::Pending);
    if open.state != State::Running && job.repo.paused.load(Relaxed) {
        return Err(belay_history::Error::Paused.into());
    }
    let by_chat = job.is_chat && client.mode == Mode::Chat;
    let grant = desk.grant_for(open, now).filter(|_| was_pending && !by_chat).cloned();
    let approved = match desk.tokens.redeem(token, call, now, |_| by_chat || grant.is_some()) {
        Ok(Redeemed::Go(approved)) => approved,
        Ok(Redeemed::Waiting | Redeemed::Running) | Err(TokenError::Expired) => return Ok(()),
        Err(error) => return Err(error.into()),
    };
    if let Some(scope) = &grant {
        job.under_grant.store(true, Relaxed);
        desk.grants.note_use(&call.repo, scope);
        engine.emit(crate::api::Event::Clients);
    }
    if was_pending {
        let by = if by_chat { "by the client's chat mode" } else { "under a grant" };
        records::audit_anyway(engine, call, "approved", job.summary(), by);
    }
    let open = desk.tokens.get(token).ok_or(TokenError::Unknown)?;
    let record = Record::new(call.clone(), desk.describe(open, now), execute::if_cut_short(&job));
    desk.publish(engine);
    engine.spawn("action", move |engine| {
        let token = record.token();
        let done = match records::save(engine, &record, true) {
            Ok(()) => execute::execute(engine, approved, token),
            Err(error) => Answer::from(error).now(Status::Failed).into(),
        };
        let mut desk = engine.actions.desk.lock();
        if let Some(closed) = desk.tokens.close(token) {
            desk.settle(engine, &closed, done);
        }
    });
    Ok(())
}

fn waiting(desk: &Desk, open: &Open, engine: &Engine) -> Answer {
    let job = &open.action;
    let answer = Answer::new(Status::Pending, job.summary()).for_token(&open.token);
    if open.state == State::Running {
        answer.now(Status::Running).with("output", clip_middle(&job.output(), OUTPUT_SO_FAR))
    } else if job.is_chat {
        answer.next(
            "Nothing has changed yet. Tell the person the summary and any warnings. Only if they agree, call this tool \
             again with repo and confirm_token.",
        )
    } else if desk.needs_click(open, engine.now().timestamp()) {
        answer
    } else {
        answer.next("Nothing has changed yet, but this is approved. Call this tool again with repo and confirm_token.")
    }
}

fn result(engine: &Engine, desk: &mut Desk, call: &Call, token: &str, gone: &Stop) -> Step<Answer> {
    let mut stored = records::find(engine, token);
    let oldest = engine.now().minus(records::KEPT);
    let recent = desk.recent.iter_mut().find(|record| record.token() == token && record.request.created > oldest);
    let record = match (recent, &mut stored) {
        (Some(record), _) | (None, Ok(Some(record))) => record,
        (None, Ok(None)) => return Err(TokenError::Unknown.into()),
        (None, Err(error)) => return Err(error.clone().into()),
    };
    record.call.admits(call)?;
    Ok(if gone.is_stopped() { record.answer.clone() } else { records::deliver(engine, record) })
}
