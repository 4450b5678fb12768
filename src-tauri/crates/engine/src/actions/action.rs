//! What a write tool is made of: a plan, which can only read, and the action that the plan describes.

use std::{
    cell::RefCell,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use belay_gate::{Change, Digest, GrantCover, Permit, SafePath, Stop, Writer, Written};
use belay_history::{BlobId, RepoPath, SnapshotId};

use super::workspace::Workspace;
use crate::{
    api::Preview,
    db::Actor,
    repos::Repo,
    requests::{Answer, AnswerStatus, Approver, OpenRequest, OrAnswer, Shown},
    schema::ToolArguments,
};

/// A tool that changes a project or runs a program, once the person has approved.
pub trait WriteTool: ToolArguments {
    fn plan(self, workspace: &Workspace) -> OrAnswer<Planned>;
}

pub trait Action: Send + Sync {
    /// Checks that the preview still holds, and does it.
    fn apply(&self, work: &Execution) -> OrAnswer<Answer>;

    /// Runs first, before the folder has to exist.
    fn prepare(&self, _: &Permit) -> OrAnswer<()> {
        Ok(())
    }

    /// What it runs in the project's folder, if anything. What changes meanwhile is put down to that.
    fn command_line(&self) -> Option<&str> {
        None
    }

    /// What it would do to the project at `root` that no diff shows, a sentence each.
    fn side_effects(&self, _root: &Path) -> Vec<String> {
        Vec::new()
    }
}

/// What an action does to the project, which decides how it is recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Edit,
    /// The state before it is never thinned.
    Restore,
    /// Writes what history does not record, and holds what it replaces in spares.
    Rescue,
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
    pub grantable: Option<GrantCover>,
    pub action: Box<dyn Action>,
}

pub fn fingerprint(of: &impl Hash) -> Digest {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    Digest::of(&hasher.finish().to_le_bytes())
}

/// A planned action while it is in the queue.
pub struct ReadyAction {
    pub(super) action: Box<dyn Action>,
    pub(super) effect: Effect,
    pub(super) repo: Arc<Repo>,
    /// None for the owner.
    pub(super) client: Option<String>,
    /// The `exclude` setting under which its paths were found to be open.
    pub(super) exclude: Vec<String>,
}

impl Planned {
    pub fn into_request(self, workspace: &Workspace, approver: Approver) -> Arc<OpenRequest<ReadyAction>> {
        let (task, client) = (workspace.session().map(|session| session.goal), workspace.client.map(String::from));
        self.request_in(workspace.repo, client, task, workspace.exclude.clone(), approver)
    }

    pub fn request_in(
        self,
        repo: &Arc<Repo>,
        client: Option<String>,
        task: Option<String>,
        exclude: Vec<String>,
        approver: Approver,
    ) -> Arc<OpenRequest<ReadyAction>> {
        let Self { mut preview, effect, can_undo, grantable, action, .. } = self;
        preview.warnings.extend(action.side_effects(&repo.root));
        let shown = Shown { preview, can_undo, grantable, repo: Some(repo.clone()), branch: repo.branch(), task };
        OpenRequest::for_action(ReadyAction { action, effect, repo: repo.clone(), client, exclude }, shown, approver)
    }
}

/// What an approved action may use while it runs.
pub struct Execution<'a> {
    pub workspace: Workspace<'a>,
    pub permit: Permit,
    /// The session and the turn that it is part of.
    pub actor: Option<Actor>,
    /// The snapshot taken just before.
    pub before: SnapshotId,
    /// Files that the person took out of a `choosable` preview.
    pub leave_out: Vec<String>,
    pub stop: &'a Stop,
    pub(super) request: &'a OpenRequest<ReadyAction>,
    pub(super) effect: Effect,
    pub(super) journal: PathBuf,
    pub(super) written: RefCell<Option<(Written, Vec<RepoPath>)>>,
}

impl Execution<'_> {
    /// Adds to the output or progress that the person sees while it runs.
    pub fn show(&self, output: &[u8]) {
        self.request.show(&self.workspace.actions.events, output);
    }

    /// The answer for work that [`Self::stop`] cut short.
    pub fn stopped(&self) -> Answer {
        if self.workspace.actions.threads.is_stopping() {
            Answer::new(AnswerStatus::Interrupted, "Belay was shut down, and ended it. It is not run again.")
        } else {
            Answer::new(AnswerStatus::Failed, "The person stopped it.").next("Ask the person before you try it again.")
        }
    }

    /// Changes files, all or nothing. `paths` are the recorded files among them. An action does this at most once.
    pub fn write(
        &self,
        changes: &[Change],
        content: &dyn Fn(&Digest) -> io::Result<Vec<u8>>,
        paths: Vec<RepoPath>,
    ) -> OrAnswer<()> {
        let hook = self.workspace.actions.write_step_hook.lock().clone();
        let between_steps = &|| {
            hook.as_ref().map_or(Ok(()), |hook| hook())?;
            if self.stop.is_stopped() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
        };
        let prune = self.effect == Effect::Restore;
        let writer = Writer { sandbox: &self.workspace.sandbox, journal: &self.journal, content, prune, between_steps };
        let private = if prune { self.workspace.recorder.store().private_files()? } else { Default::default() };
        let private =
            |path: &SafePath, content: &Digest| private.permissions(path.as_bytes(), BlobId::from_bytes(content.0));
        let written = writer.apply_privately(&self.permit, changes, &private).map_err(|error| match error {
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
