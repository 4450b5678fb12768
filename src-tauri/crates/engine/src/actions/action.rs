//! What a tool is made of: a plan, which can only read, and the action that the plan describes.

use std::{
    cell::RefCell,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use belay_gate::{
    AllowedCommand, Change, CommandPolicy, Digest, Last, Permit, SafePath, Sandbox, Scope, Stop, Writer, Written,
};
use belay_history::{Hidden, Note, Recorder, RepoPath, SnapshotId};

use super::{Answer, Status, desk::Job};
use crate::{
    Engine,
    api::{CommandPreview, Preview},
    repos::Repo,
    sessions::{self, Session},
    text::visible,
};

/// An answer that ends a request early. What would be `refused` before approval counts as `failed` after it.
pub type Step<T> = Result<T, Answer>;

pub trait Action: Send + Sync {
    /// Checks that the preview still holds, and does it.
    fn apply(&self, work: &Work) -> Step<Answer>;
}

/// What an action does to the project, which decides how it is recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Edit,
    /// The state before it is never thinned.
    Restore,
    /// Runs git and its hooks, which may change files.
    Commit,
    /// Runs a program that may change any file, or none. Writes and saves go on meanwhile.
    Command,
}

pub struct Planned {
    pub preview: Preview,
    pub effect: Effect,
    /// Of all that the preview stands on; see [`fingerprint`]. A repeated call joins a request only while this is equal.
    pub fingerprint: Digest,
    pub can_undo: bool,
    /// The grant that would cover this.
    pub grantable: Option<Scope>,
    pub action: Box<dyn Action>,
}

pub fn fingerprint(of: &impl Hash) -> Digest {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    Digest::of(&hasher.finish().to_le_bytes())
}

/// One repository, as one asker may see it.
pub struct Site<'a> {
    pub engine: &'a Engine,
    pub repo: &'a Repo,
    /// None for the owner, to whom no path is closed.
    pub client: Option<&'a str>,
    pub recorder: Arc<Recorder>,
    /// The snapshot that was taken as this was opened.
    pub now: SnapshotId,
    pub sandbox: Sandbox,
    pub exclude: Vec<String>,
    pub hidden: Hidden,
    /// Belay's own folders, relative to the root, should a link or a mount have brought them inside.
    homes: Vec<SafePath>,
}

impl<'a> Site<'a> {
    /// Fails while the repository is not being recorded, so that nothing is offered or done without a snapshot.
    pub fn open(engine: &'a Engine, repo: &'a Repo, client: Option<&'a str>) -> Step<Self> {
        let recorder = repo.recorder()?;
        let now = recorder.snapshot(Note::default())?;
        let sandbox = Sandbox::open(&repo.root)?;
        let inside = |home| {
            let home = dunce::canonicalize(home).ok()?;
            SafePath::parse(home.strip_prefix(sandbox.root()).ok()?.as_os_str().as_encoded_bytes()).ok()
        };
        let homes = [engine.home().config_dir(), engine.home().data_dir()].into_iter().filter_map(inside).collect();
        let exclude = engine.config().history.exclude.clone();
        Ok(Self { engine, repo, client, recorder, now, sandbox, hidden: Hidden::new(&exclude), exclude, homes })
    }

    /// Why a path is closed to the asker, if it is.
    pub fn closed(&self, path: &[u8], is_folder: bool) -> Option<String> {
        self.client?;
        let in_home = |home| SafePath::parse(path).is_ok_and(|path| path.starts_with(home));
        let reason = self.hidden.reason(path, is_folder).map(|reason| reason.to_string());
        reason.or_else(|| self.homes.iter().any(in_home).then(|| "Belay's own data".into()))
    }

    pub fn ensure_open(&self, path: &SafePath, is_folder: bool) -> Step<()> {
        Ok(path.ensure_open(is_folder, &|path, is_folder| self.closed(path, is_folder))?)
    }

    /// Where a path that the asker typed leads on the disk.
    pub fn resolve(&self, text: &str, last: Last) -> Step<SafePath> {
        Ok(self.sandbox.resolve(text, last, &|path, is_folder| self.closed(path, is_folder))?)
    }

    /// Paths that choose among recorded or changed files, and need not be on the disk. None, or the root, means all.
    pub fn selection(&self, texts: &[String]) -> Step<Vec<RepoPath>> {
        let paths = texts.iter().map(SafePath::parse).collect::<Result<Vec<_>, _>>()?;
        paths.iter().try_for_each(|path| self.ensure_open(path, false))?;
        if texts.iter().any(String::is_empty) {
            return Err(Answer::refused("one of the paths is empty"));
        } else if paths.iter().any(SafePath::is_root) {
            return Ok(Vec::new());
        }
        Ok(paths.iter().map(|path| RepoPath::new(path.as_bytes())).collect::<Result<_, _>>()?)
    }

    /// Checks a command against `allowed_commands` as they are now, and says how the person is to see it.
    pub fn command(&self, line: &str, cwd: &SafePath) -> Step<(AllowedCommand, CommandPreview)> {
        let (config, cwd) = (self.engine.config(), self.sandbox.folder_path(cwd)?);
        let (allowed, environment) = (&config.projects.allowed_commands, self.engine.environment());
        let command = CommandPolicy { allowed, environment, root: self.sandbox.root() }.check(line, &cwd)?;
        let preview = CommandPreview {
            command: visible(&command.line()),
            program: command.program().display().to_string(),
            cwd: cwd.display().to_string(),
        };
        Ok((command, preview))
    }

    /// The asker's open session.
    pub fn session(&self) -> Option<Session> {
        sessions::current(self.engine, self.repo, self.client?).ok()?
    }

    pub fn command_timeout(&self) -> Duration {
        Duration::from_secs(self.engine.config().projects.command_timeout_seconds)
    }
}

/// An approved action's means.
pub struct Work<'a> {
    pub site: Site<'a>,
    pub permit: Permit,
    /// The snapshot taken just before.
    pub before: SnapshotId,
    /// Files that the person took out of a `choosable` preview.
    pub leave_out: Vec<String>,
    pub stop: &'a Stop,
    pub(super) job: &'a Job,
    pub(super) journal: PathBuf,
    pub(super) written: RefCell<Option<(Written, Vec<RepoPath>)>>,
}

impl Work<'_> {
    /// Adds to the output or progress that the person sees while it runs.
    pub fn show(&self, output: &[u8]) {
        self.job.show(self.site.engine, output);
    }

    /// The answer for work that [`Self::stop`] cut short.
    pub fn stopped(&self) -> Answer {
        if self.site.engine.is_stopping() {
            Answer::new(Status::Interrupted, "Belay was shut down, and ended it. It is not run again.")
        } else {
            Answer::new(Status::Failed, "The person stopped it.").next("Ask the person before you try it again.")
        }
    }

    /// Changes files, all or nothing. `paths` are the recorded files among them. An action does this at most once.
    pub fn write(
        &self,
        changes: &[Change],
        content: &dyn Fn(&Digest) -> io::Result<Vec<u8>>,
        paths: Vec<RepoPath>,
    ) -> Step<()> {
        let hook = self.site.engine.actions.step_hook.lock().clone();
        let between_steps = &|| {
            hook.as_ref().map_or(Ok(()), |hook| hook())?;
            if self.stop.is_stopped() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
        };
        let prune = self.job.planned.effect == Effect::Restore;
        let writer = Writer { sandbox: &self.site.sandbox, journal: &self.journal, content, prune, between_steps };
        let written = writer.apply(&self.permit, changes).map_err(|error| match error {
            belay_gate::WriteError::Incomplete { .. } => error.into(),
            _ if self.stop.is_stopped() => {
                let stopped = self.stopped();
                Answer { summary: format!("{} The files were rolled back.", stopped.summary), ..stopped }
            }
            _ => error.into(),
        })?;
        *self.written.borrow_mut() = Some((written, paths));
        Ok(())
    }
}
