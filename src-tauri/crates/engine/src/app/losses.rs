//! What a hook means for the spares.

use std::sync::Arc;

use super::Engine;
use crate::{
    Result,
    api::{HookMoment, HookReport},
    losses::{Cause, Means, StepKey},
    repos::Repo,
};

/// Gives what the model is to be told. A failure shows in the repository's status, and does not fail the hook.
pub fn hear(engine: &Engine, repos: &[Arc<Repo>], report: &HookReport) -> Option<String> {
    let lines: Vec<_> = repos.iter().filter_map(|repo| hear_in(engine, repo, report).ok()?).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn hear_in(engine: &Engine, repo: &Repo, report: &HookReport) -> Result<Option<String>> {
    let (event, losses, key) = (&report.event, &engine.losses, StepKey::of(report));
    let cause = |means| {
        let sessions = engine.db.sessions_of_conversation(&event.conversation).unwrap_or_default();
        let session = sessions.into_iter().find(|session| session.repo == repo.id);
        let turn = session.as_ref().and_then(|session| engine.db.last_turn(session.number, None).ok()?);
        Cause {
            client: event.assistant.clone(),
            session: session.map(|it| it.id),
            turn: turn.map(|it| it.number),
            means,
        }
    };
    match &event.moment {
        HookMoment::Start | HookMoment::Woken | HookMoment::AfterOtherTool | HookMoment::End => Ok(None),
        HookMoment::Prompt { .. } | HookMoment::EndOfTurn { .. } => {
            losses.between_turns(repo, &event.conversation).map(|()| None)
        }
        HookMoment::BeforeCommand { .. } => losses.step_begins(repo, key, cause(Means::Command)).map(|()| None),
        HookMoment::BeforeEdit { .. } => losses.step_begins(repo, key, cause(Means::Edit)).map(|()| None),
        HookMoment::AfterCommand { .. } => losses.step_ends(repo, &key, &cause(Means::Command)),
        HookMoment::AfterEdit { .. } => losses.step_ends(repo, &key, &cause(Means::Edit)),
    }
}
