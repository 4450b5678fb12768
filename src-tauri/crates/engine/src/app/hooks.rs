//! Memory that fills itself: what assistants' hooks report becomes sessions, checkpoints and commands.

use std::{collections::VecDeque, path::PathBuf, sync::Arc, time::Duration};

use belay_history::{Checkpoint, Credit, Kind, Note, RepoPath, SnapshotId};
use parking_lot::Mutex;

use crate::{
    Result,
    api::{HookAnswer, HookEvent, HookMoment, HookReport, Moment, RepoState},
    app::Engine,
    db::{Remark, Session},
    memory::briefing,
    reads::Budget,
    repos::{Repo, check_name, real_path},
    sessions::{self, Ran},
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
    crate::app::connect::note_hook_heard(engine, &report.event.assistant);
    // The hook may have stopped waiting, and would then not log this.
    hear(engine, report.event)
        .inspect_err(|error| tracing::warn!(error = error.message, "could not record a hook's event"))
}

fn hear(engine: &Engine, event: HookEvent) -> Result<HookAnswer> {
    check_name(&event.assistant)?;
    if belay_assistants::named(&event.assistant).is_some_and(|product| product.borrows_hooks())
        && engine.hooks.is_echo(&event, engine.clock.now())
    {
        return Ok(HookAnswer::default());
    }
    let places = match &event.moment {
        HookMoment::BeforeEdit { paths } | HookMoment::AfterEdit { paths } => paths,
        _ => &event.folders,
    };
    let mut repos: Vec<Arc<Repo>> =
        places.iter().filter_map(|path| super::upkeep::repo_recording(engine, path)).collect();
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
    let greet = |repo: &Arc<Repo>| match engine.repos.status(repo).state {
        state @ (RepoState::Paused | RepoState::Failing | RepoState::Offline) => {
            let warning =
                format!("This folder is not recorded by Belay just now: {} is {}.\n", repo.name, state.as_str());
            Ok(budget.cut(warning, "cut"))
        }
        _ => briefing(&engine.reads, repo, &engine.repos.family_of(repo), budget),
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
        let mut sessions = self.engine.db.sessions_of_conversation(&self.event.conversation)?.into_iter();
        let last = sessions.find(|session| session.repo == self.repo.id);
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
                self.engine.sessions.record_command(self.repo, ran)
            }
            HookMoment::BeforeEdit { .. } => self.snapshot(open, Vec::new()).map(drop),
            HookMoment::AfterEdit { paths } => self.edited(open, paths),
            HookMoment::EndOfTurn { closing_words } => {
                last.as_ref().map_or(Ok(()), |last| self.end_turn(last, closing_words.as_deref()))
            }
            HookMoment::End => open.map_or(Ok(()), |session| self.engine.sessions.end(self.repo, session)),
        }
    }

    fn prompt(&self, open: Option<&Session>, prompt: &str) -> Result<()> {
        let prompt = self.engine.config().memory.store_prompts.then(|| sessions::as_stored(prompt));
        let session = match open {
            Some(session) => session.clone(),
            None => self.open(prompt.as_deref().unwrap_or("(prompts are not stored)"))?,
        };
        self.engine.sessions.give_credit_to(self.repo, &session)?;
        match prompt {
            Some(prompt) => self.engine.sessions.remark(&session, Remark::Prompt, &prompt),
            None => self.engine.sessions.revised(&session),
        }
    }

    /// Goes on with the session of a resumed conversation, or takes over one that the same assistant started by
    /// `start_session`, or else starts one.
    fn open(&self, goal: &str) -> Result<Session> {
        let HookEvent { assistant, conversation, .. } = self.event;
        if let Some(ended) =
            self.engine.db.sessions_of_conversation(conversation)?.iter().find(|it| it.repo == self.repo.id)
        {
            return self.engine.sessions.reopen(self.repo, ended);
        }
        let explicit =
            |session: &Session| session.conversation.is_none() && sessions::same_assistant(&session.client, assistant);
        let Some(session) = self.engine.db.open_sessions(self.repo.id)?.into_iter().find(explicit) else {
            return self.engine.sessions.start(self.repo, assistant, goal, Some(conversation));
        };
        self.engine.db.set_session_conversation(session.number, conversation)?;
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
                let elsewhere = self.engine.db.sessions_of_conversation(&self.event.conversation)?.into_iter().next();
                self.open(elsewhere.as_ref().map_or("(no prompt was seen)", |session| &session.goal))?
            }
        };
        for path in paths {
            self.engine.db.add_reported_edit(session.number, &path)?;
        }
        self.engine.sessions.revised(&session)
    }

    fn end_turn(&self, session: &Session, closing_words: Option<&str>) -> Result<()> {
        let words = closing_words.map(sessions::as_stored).filter(|words| !words.is_empty());
        let said_before = |words: &String| {
            Ok::<_, crate::Error>(
                self.engine.db.remarks(session.number)?.last() == Some(&(Remark::Closing, words.clone())),
            )
        };
        match &words {
            Some(words) if !said_before(words)? => self.engine.sessions.remark(&session, Remark::Closing, words)?,
            _ => self.engine.sessions.revised(&session)?,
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
