//! One repository, as the planner of an action sees it.

use std::{sync::Arc, time::Duration};

use belay_gate::{AllowedCommand, CommandPolicy, Last, SafePath, Sandbox};
use belay_history::{Hidden, Note, Recorder, RepoPath, SnapshotId};

use super::Actions;
use crate::{
    api::CommandPreview,
    db::Session,
    reads::Reads,
    repos::Repo,
    requests::{Answer, OrAnswer},
};

/// One repository, as one asker may see it.
pub struct Workspace<'a> {
    pub actions: &'a Actions,
    pub reads: &'a Reads,
    pub repo: &'a Arc<Repo>,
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

impl<'a> Workspace<'a> {
    /// Fails while the repository is not being recorded, so that nothing is offered or done without a snapshot.
    pub fn open(actions: &'a Actions, repo: &'a Arc<Repo>, client: Option<&'a str>) -> OrAnswer<Self> {
        Self::at(actions, repo, client, repo.recorder()?.snapshot(Note::default())?)
    }

    pub(super) fn at(
        actions: &'a Actions,
        repo: &'a Arc<Repo>,
        client: Option<&'a str>,
        now: SnapshotId,
    ) -> OrAnswer<Self> {
        let recorder = repo.recorder()?;
        let sandbox = Sandbox::open(&repo.root)?;
        let inside = |home| {
            let home = dunce::canonicalize(home).ok()?;
            SafePath::parse(home.strip_prefix(sandbox.root()).ok()?.as_os_str().as_encoded_bytes()).ok()
        };
        let homes = [actions.home.config_dir(), actions.home.data_dir()].into_iter().filter_map(inside).collect();
        let reads = &*actions.reads;
        let exclude = reads.settings.config().history.exclude.clone();
        Ok(Self { actions, reads, repo, client, recorder, now, sandbox, hidden: Hidden::new(&exclude), exclude, homes })
    }

    /// Why a path is closed to the asker, if it is.
    pub fn closed(&self, path: &[u8], is_folder: bool) -> Option<String> {
        self.client?;
        let in_home = |home| SafePath::parse(path).is_ok_and(|path| path.starts_with(home));
        let reason = self.hidden.reason(path, is_folder).map(|reason| reason.to_string());
        reason.or_else(|| self.homes.iter().any(in_home).then(|| "Belay's own data".into()))
    }

    pub fn ensure_open(&self, path: &SafePath, is_folder: bool) -> OrAnswer<()> {
        Ok(path.ensure_open(is_folder, &|path, is_folder| self.closed(path, is_folder))?)
    }

    /// Where a path that the asker typed leads on the disk.
    pub fn resolve(&self, text: &str, last: Last) -> OrAnswer<SafePath> {
        Ok(self.sandbox.resolve(text, last, &|path, is_folder| self.closed(path, is_folder))?)
    }

    /// Paths that choose among recorded or changed files, and need not be on the disk. None, or the root, means all.
    pub fn selection(&self, texts: &[String]) -> OrAnswer<Vec<RepoPath>> {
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
    pub fn command(&self, line: &str, cwd: &SafePath) -> OrAnswer<(AllowedCommand, CommandPreview)> {
        let (config, cwd) = (self.reads.settings.config(), self.sandbox.folder_path(cwd)?);
        let (allowed, environment) = (&config.projects.allowed_commands, self.actions.environment());
        let command = CommandPolicy { allowed, environment, root: self.sandbox.root() }.check(line, &cwd)?;
        let preview = CommandPreview {
            command: line.trim().into(),
            program: command.program().display().to_string(),
            cwd: cwd.display().to_string(),
        };
        Ok((command, preview))
    }

    /// The asker's open session.
    pub fn session(&self) -> Option<Session> {
        self.reads.sessions.current(self.repo, self.client?).ok()?
    }

    pub fn command_timeout(&self) -> Duration {
        Duration::from_secs(self.reads.settings.config().projects.command_timeout_seconds)
    }
}
