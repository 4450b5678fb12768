//! Memory that fills itself: what assistants' hooks report becomes sessions, checkpoints and commands.

use std::{collections::VecDeque, path::PathBuf, sync::Arc, time::Duration};

use belay_history::{Checkpoint, Credit, Kind, Note, RepoPath, SnapshotId};
use parking_lot::Mutex;

use super::briefing::briefing;
use crate::{
    Engine, Result,
    api::{HookAnswer, HookEvent, HookMoment, HookReport, Moment, RepoState},
    database::Queries,
    reads::Budget,
    repos::{Repo, check_name, real_path},
    sessions::{self, Remark, Session, commands::Ran},
    text::one_line,
};

/// A briefing goes into every conversation, wanted or not.
const BRIEFING_TOKENS: u64 = 300;
/// An assistant that also runs another's hooks can send an event twice, one just after the other.
const ECHO: Duration = Duration::from_secs(2);
/// A command that the person refused has no after-hook, and is forgotten in time.
const MOST_RUNNING: usize = 64;

/// The repository, the conversation and the command.
type CommandKey = (i64, String, String);

#[derive(Default)]
pub struct Hooks {
    last: Mutex<Option<(String, Moment)>>,
    /// Commands that were announced, and the snapshot that each runs on.
    running: Mutex<VecDeque<(CommandKey, SnapshotId)>>,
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
    crate::connect::note_hook_heard(engine, &report.event.assistant);
    // The hook may have stopped waiting, and would then not log this.
    hear(engine, report.event)
        .inspect_err(|error| tracing::warn!(error = error.message, "could not record a hook's event"))
}

fn hear(engine: &Engine, event: HookEvent) -> Result<HookAnswer> {
    check_name(&event.assistant)?;
    sessions::expire(engine)?;
    if belay_assistants::named(&event.assistant).is_some_and(|product| product.borrows_hooks())
        && engine.hooks.is_echo(&event, engine.now())
    {
        return Ok(HookAnswer::default());
    }
    let places = match &event.moment {
        HookMoment::BeforeEdit { paths } | HookMoment::AfterEdit { paths } => paths,
        _ => &event.folders,
    };
    let mut repos: Vec<Arc<Repo>> =
        places.iter().filter_map(|path| crate::upkeep::repo_recording(engine, path)).collect();
    if matches!(event.moment, HookMoment::EndOfTurn { .. } | HookMoment::End) {
        // The assistant may have edited another repository, or left the folder in which it started.
        let open = sessions::select(engine, "WHERE conversation = ? AND ended IS NULL", [&event.conversation])?;
        repos.extend(open.iter().filter_map(|session| engine.repo_by_id(session.repo)));
    }
    repos.sort_by_key(|repo| repo.id);
    repos.dedup_by_key(|repo| repo.id);
    if event.moment == HookMoment::Start {
        return Ok(HookAnswer { briefing: Some(greeting(engine, &repos)?) });
    }
    // A pause stops the recording of words too.
    let recording = repos
        .iter()
        .filter(|repo| !repo.paused.load(std::sync::atomic::Ordering::Relaxed) || event.moment == HookMoment::End);
    let results: Vec<_> = recording.map(|repo| Conversation { engine, repo, event: &event }.hear()).collect();
    results.into_iter().collect::<Result<()>>().map(|()| HookAnswer::default())
}

fn greeting(engine: &Engine, repos: &[Arc<Repo>]) -> Result<String> {
    if repos.is_empty() {
        return Ok("This folder is not recorded by Belay, so its edits cannot be recalled or undone there. \
                   The person can add it with `belay add .`"
            .into());
    }
    let budget = Budget::new(Some(BRIEFING_TOKENS))?.share(repos.len());
    let greet = |repo: &Arc<Repo>| match repo.status(engine).state {
        state @ (RepoState::Paused | RepoState::Failing | RepoState::Offline) => {
            let warning =
                format!("This folder is not recorded by Belay just now: {} is {}.\n", repo.name, state.as_str());
            Ok(budget.cut(warning, "cut"))
        }
        _ => briefing(engine, repo, &engine.family_of(repo), budget),
    };
    repos.iter().map(greet).collect()
}

/// One conversation's doings in one repository.
struct Conversation<'a> {
    engine: &'a Engine,
    repo: &'a Repo,
    event: &'a HookEvent,
}

impl Conversation<'_> {
    fn hear(&self) -> Result<()> {
        let last = "WHERE conversation = ? AND repo = ? ORDER BY number DESC LIMIT 1";
        let last = sessions::select(self.engine, last, (&self.event.conversation, self.repo.id))?.pop();
        let open = last.as_ref().filter(|session| session.ended.is_none());
        match &self.event.moment {
            HookMoment::Start => Ok(()),
            HookMoment::Prompt { prompt } => self.prompt(open, prompt),
            HookMoment::BeforeCommand { command } => self.before_command(open, command),
            HookMoment::AfterCommand { command, exit_code, failed, output } => {
                let after = self.snapshot(open, Vec::new())?;
                let snapshot = self.announced(command).unwrap_or(after);
                let ran =
                    Ran { session: last.as_ref(), command, exit_code: *exit_code, failed: *failed, output, snapshot };
                sessions::commands::record(self.engine, self.repo, ran)
            }
            HookMoment::BeforeEdit { .. } => self.snapshot(open, Vec::new()).map(drop),
            HookMoment::AfterEdit { paths } => self.edited(open, paths),
            HookMoment::EndOfTurn { closing_words } => {
                last.as_ref().map_or(Ok(()), |last| self.end_turn(last, closing_words.as_deref()))
            }
            HookMoment::End => open.map_or(Ok(()), |session| sessions::end(self.engine, self.repo, session)),
        }
    }

    fn prompt(&self, open: Option<&Session>, prompt: &str) -> Result<()> {
        let prompt = self.engine.config().memory.store_prompts.then(|| sessions::as_stored(prompt));
        let session = match open {
            Some(session) => session.clone(),
            None => self.open(prompt.as_deref().unwrap_or("(prompts are not stored)"))?,
        };
        sessions::resume(self.repo, &session)?;
        match prompt {
            Some(prompt) => session.remark(self.engine, Remark::Prompt, &prompt),
            None => session.revised(self.engine),
        }
    }

    /// Takes over a session that the same assistant started by `start_session`, or else starts one.
    fn open(&self, goal: &str) -> Result<Session> {
        let HookEvent { assistant, conversation, .. } = self.event;
        let explicit =
            |session: &Session| session.conversation.is_none() && sessions::same_assistant(&session.client, assistant);
        let Some(session) = sessions::open_in(self.engine, self.repo)?.into_iter().find(explicit) else {
            return sessions::start(self.engine, self.repo, assistant, goal, Some(conversation));
        };
        self.engine
            .db
            .lock()
            .run("UPDATE sessions SET conversation = ? WHERE number = ?", (conversation, session.number))?;
        Ok(session)
    }

    fn snapshot(&self, open: Option<&Session>, certain: Vec<RepoPath>) -> Result<SnapshotId> {
        let client = (!certain.is_empty()).then(|| self.event.assistant.clone());
        let credit = open.map_or(Credit { session: None, client }, Session::credit);
        let kind = if certain.is_empty() { Kind::Save } else { Kind::Edit };
        Ok(self.repo.recorder()?.snapshot(Note { subject: None, kind, credit, certain })?)
    }

    fn key(&self, command: &str) -> CommandKey {
        (self.repo.id, self.event.conversation.clone(), one_line(command, 500))
    }

    fn before_command(&self, open: Option<&Session>, command: &str) -> Result<()> {
        let snapshot = self.snapshot(open, Vec::new())?;
        self.announced(command);
        let mut running = self.engine.hooks.running.lock();
        running.push_front((self.key(command), snapshot));
        running.truncate(MOST_RUNNING);
        Ok(())
    }

    fn announced(&self, command: &str) -> Option<SnapshotId> {
        let (key, mut running) = (self.key(command), self.engine.hooks.running.lock());
        let at = running.iter().position(|(other, _)| *other == key)?;
        running.remove(at).map(|(_, snapshot)| snapshot)
    }

    fn edited(&self, open: Option<&Session>, paths: &[PathBuf]) -> Result<()> {
        let inside = |path: &PathBuf| RepoPath::from_path(real_path(path).strip_prefix(&self.repo.root).ok()?).ok();
        let paths: Vec<RepoPath> = paths.iter().filter_map(inside).collect();
        self.snapshot(open, paths.clone())?;
        let session = match open {
            Some(session) => session.clone(),
            None => {
                let elsewhere = "WHERE conversation = ? ORDER BY number DESC LIMIT 1";
                let elsewhere = sessions::select(self.engine, elsewhere, [&self.event.conversation])?.pop();
                self.open(elsewhere.as_ref().map_or("(no prompt was seen)", |session| &session.goal))?
            }
        };
        for path in paths {
            self.engine
                .db
                .lock()
                .run("INSERT OR IGNORE INTO edits VALUES (?, ?)", (session.number, path.as_bytes()))?;
        }
        session.revised(self.engine)
    }

    fn end_turn(&self, session: &Session, closing_words: Option<&str>) -> Result<()> {
        let words = closing_words.map(sessions::as_stored).filter(|words| !words.is_empty());
        let said_before = |words: &String| {
            Ok::<_, crate::Error>(session.remarks(self.engine)?.last() == Some(&(Remark::Closing, words.clone())))
        };
        match &words {
            Some(words) if !said_before(words)? => session.remark(self.engine, Remark::Closing, words)?,
            _ => session.revised(self.engine)?,
        }
        // A turn that only talked leaves no mark on the main line.
        if session.ended.is_some() || self.snapshot(Some(session), Vec::new())? == session.start_snapshot {
            return Ok(());
        }
        // Never the prompt: what is in git cannot be deleted with the session's text.
        let title = one_line(words.as_deref().and_then(|words| words.lines().next()).unwrap_or("End of turn"), 100);
        let message = words.filter(|words| *words != title);
        self.repo.recorder()?.checkpoint(Checkpoint { title, message, author: None, credit: session.credit() })?;
        Ok(())
    }
}
