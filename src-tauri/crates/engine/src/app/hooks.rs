//! Routes what an assistant's hook reports to the repositories that it concerns.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::{Engine, connect, guard, hints, losses, upkeep};
use crate::{
    Result,
    api::{HookAnswer, HookEvent, HookMoment, HookReport, Moment, RepoState},
    memory::briefing,
    reads::Budget,
    repos::{Repo, check_name},
};

/// A briefing goes into every conversation, wanted or not.
const BRIEFING_TOKENS: u64 = 300;
/// While a first scan or a large save takes longer, the briefing tells of the last snapshot.
const RECORDER_PATIENCE: Duration = Duration::from_millis(100);
/// An assistant that also runs another's hooks can send an event twice, one just after the other.
const ECHO: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Hooks {
    last: Mutex<Option<(String, Moment)>>,
}

impl Hooks {
    fn is_echo(&self, event: &HookEvent, now: Moment) -> bool {
        let gist = match &event.moment {
            HookMoment::Prompt { prompt } => format!("{} asks {prompt}", event.conversation),
            HookMoment::AfterCommand { command, .. } => format!("{} ran {command}", event.conversation),
            _ => String::new(),
        };
        let before = self.last.lock().replace((gist.clone(), now));
        !gist.is_empty() && before.is_some_and(|(same, then)| same == gist && now.since(then) < ECHO)
    }
}

pub fn hook(engine: &Engine, report: HookReport) -> Result<HookAnswer> {
    connect::note_hook_heard(engine, &report.event.assistant);
    guard::note_event(engine, &report.event);
    // The hook may have stopped waiting, and would then not log this.
    hear(engine, &report).inspect_err(|error| tracing::warn!(error = error.message, "could not record a hook's event"))
}

fn hear(engine: &Engine, report: &HookReport) -> Result<HookAnswer> {
    let event = &report.event;
    check_name(&event.assistant)?;
    if belay_assistants::named(&event.assistant).is_some_and(|product| product.borrows_hooks())
        && engine.hooks.is_echo(event, engine.clock.now())
    {
        return Ok(HookAnswer::default());
    }
    let places = match &event.moment {
        HookMoment::BeforeEdit { paths } | HookMoment::AfterEdit { paths } if !paths.is_empty() => paths,
        _ => &event.folders,
    };
    let mut repos: Vec<Arc<Repo>> = places.iter().filter_map(|path| upkeep::repo_recording(engine, path)).collect();
    if matches!(event.moment, HookMoment::EndOfTurn { .. } | HookMoment::End) {
        // The assistant may have edited another repository, or left the folder in which it started.
        let open = engine.db.sessions_of_conversation(&event.conversation)?;
        repos.extend(
            open.iter()
                .filter(|session| session.ended.is_none())
                .filter_map(|session| engine.repos.by_id(session.repo)),
        );
    }
    repos.sort_by_key(|repo| repo.id);
    repos.dedup_by_key(|repo| repo.id);
    repos.iter().try_for_each(|repo| engine.sessions.expire_in(repo))?;
    if event.moment == HookMoment::Start {
        return Ok(HookAnswer { briefing: Some(greeting(engine, &repos)?) });
    }
    // A pause stops the recording of words too.
    let recording = repos.iter().filter(|repo| !repo.is_paused() || event.moment == HookMoment::End);
    let results: Vec<_> = recording.map(|repo| Ok((repo, engine.sessions.hear(repo, report)?))).collect();
    let lost = losses::hear(engine, &repos, report);
    guard::hold_elsewhere(engine, report);
    // A folder that has just been deleted cannot be recorded, and the model must still hear of it.
    let heard = results.into_iter().filter(|result| lost.is_none() || result.is_ok()).collect::<Result<Vec<_>>>()?;
    let happened = heard.into_iter().filter_map(|(repo, happened)| Some((&**repo, happened?))).collect();
    let lines: Vec<_> = lost.into_iter().chain(hints::after(engine, report, happened)).collect();
    Ok(HookAnswer { briefing: (!lines.is_empty()).then(|| lines.join("\n")) })
}

fn greeting(engine: &Engine, repos: &[Arc<Repo>]) -> Result<String> {
    if repos.is_empty() {
        return Ok("This folder is not recorded by Belay, so its edits cannot be recalled or undone there. \
                   The person can add it with `belay add .`"
            .into());
    }
    let budget = Budget::new(Some(BRIEFING_TOKENS))?.share(repos.len());
    let greet = |repo: &Arc<Repo>| match engine.repos.status(repo).state {
        state @ (RepoState::Paused | RepoState::Failing | RepoState::Offline) => {
            let warning =
                format!("This folder is not recorded by Belay just now: {} is {}.\n", repo.name, state.as_str());
            Ok(budget.cut(warning, "cut"))
        }
        _ => {
            // A person switches branches and starts the assistant at once.
            if let Some(recorder) = repo.recorder().ok().filter(|it| it.is_free_within(RECORDER_PATIENCE)) {
                recorder.sync().ok();
            }
            briefing(&engine.reads, repo, &engine.repos.family_of(repo), engine.losses.summary(repo), budget)
        }
    };
    repos.iter().map(greet).collect()
}
