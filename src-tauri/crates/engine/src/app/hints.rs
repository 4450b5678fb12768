//! Puts each hint into a hook's answer that reaches the model.

use std::collections::VecDeque;

use belay_assistants::HOOK_PATIENCE;
use parking_lot::Mutex;

use super::Engine;
use crate::{
    Result,
    api::{HookMoment, HookReport, Moment},
    memory::Occasion,
    repos::Repo,
    sessions::Happened,
};

/// One waits for its turn's next tool call, so only conversations that broke off leave any behind.
const MOST_WAITING: usize = 64;

/// Occasions at which the assistant would have dropped the answer, oldest first.
#[derive(Default)]
pub struct WaitingHints(Mutex<VecDeque<Waiting>>);

struct Waiting {
    conversation: String,
    repo: i64,
    occasion: Occasion,
}

/// The hints for the answer to `report`, which told of what has `happened`. None outlasts its turn.
pub fn after(engine: &Engine, report: &HookReport, happened: Vec<(&Repo, Happened)>) -> Vec<String> {
    let (reads, conversation, moment) = (&engine.reads, &report.event.conversation, &report.event.moment);
    let new = happened.into_iter().filter_map(|(repo, happened)| {
        let occasion = or_nothing(repo, Occasion::note(reads, repo, happened))?;
        Some(Waiting { conversation: conversation.clone(), repo: repo.id, occasion })
    });
    let new: Vec<_> = new.collect();
    let is_awaited = report.sent.is_none_or(|sent| engine.clock.now().since(Moment(sent)) < HOOK_PATIENCE);
    let mut waiting = engine.waiting_hints.0.lock();
    if matches!(moment, HookMoment::Prompt { .. } | HookMoment::EndOfTurn { .. } | HookMoment::End) {
        waiting.retain(|it| it.conversation != *conversation);
    }
    if !is_awaited {
        return Vec::new();
    } else if report.is_answer_dropped {
        waiting.extend(new);
        let excess = waiting.len().saturating_sub(MOST_WAITING);
        waiting.drain(..excess);
        return Vec::new();
    }
    let (own, others): (VecDeque<_>, _) = waiting.drain(..).partition(|it| it.conversation == *conversation);
    *waiting = others;
    drop(waiting);
    let hints = |Waiting { repo, occasion, .. }| {
        let repo = engine.repos.by_id(repo)?;
        Some(or_nothing(&repo, occasion.hints(reads, &repo)))
    };
    own.into_iter().chain(new).filter_map(hints).flatten().collect()
}

/// A hint that cannot be worked out does not fail the hook.
fn or_nothing<T: Default>(repo: &Repo, result: Result<T>) -> T {
    result.inspect_err(|error| tracing::warn!(repo.name, %error, "could not work out a hint")).unwrap_or_default()
}
