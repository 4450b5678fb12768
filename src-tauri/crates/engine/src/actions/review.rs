//! The owner's review of a session or a turn: its own changes, taking some of them back, and committing the rest.

use belay_history::RepoPath;

use super::{
    Actions, GitCommit, UndoSession,
    action::Planned,
    commit_work::WorkCommit,
    undo::{Part, Patch, work_in},
    workspace::Workspace,
};
use crate::{
    Result,
    api::*,
    reads::encodings::joined,
    requests::{Approver, OrAnswer},
    schema::ToolArguments,
};

impl Actions {
    pub fn work_diff(&self, GetWorkDiff { repo, session, path }: GetWorkDiff) -> Result<Diff> {
        let repo = self.reads.repos.named(&repo)?;
        let (store, work) = (repo.store()?, work_in(&self.reads, &repo, &session)?);
        let under = path.map(RepoPath::new).transpose()?;
        let behind = if work.end().is_none() { repo.present()?.note } else { None };
        let patch = Patch::of(&self.reads, &repo, &work, store.resolve("now")?, under.as_slice())?;
        let diff = patch.diff(&store, under.is_some())?;
        Ok(Diff { note: joined(behind, diff.note), ..diff })
    }

    pub fn plan_undo_part(&self, PlanUndoPart { repo, session, path, old_path, hunk }: PlanUndoPart) -> Result<Plan> {
        self.keep_plan(UndoSession::TOOL.name, &repo, |workspace| {
            UndoSession { session }.plan_for_recorded_files(workspace, Some(&Part { path, old_path, hunk }))
        })
    }

    pub fn preview_commit(&self, PreviewCommit { repo, session }: PreviewCommit) -> Result<CommitDraft> {
        let repo = self.reads.repos.named(&repo)?;
        let draft = WorkCommit::draft(&Workspace::open(self, &repo, None)?, &work_in(&self.reads, &repo, &session)?)?;
        Ok(CommitDraft { fingerprint: draft.fingerprint().into(), preview: draft.preview, message: draft.message })
    }

    /// The message is written after the preview, so the plan is made only now, and held to that preview.
    pub fn commit_work(&self, CommitWork { repo, session, message, fingerprint }: CommitWork) -> Result<Applied> {
        let Plan { plan, .. } = self.keep_plan(GitCommit::TOOL.name, &repo, |workspace| {
            WorkCommit::draft(workspace, &work_in(&self.reads, workspace.repo, &session)?)?
                .planned(&message, &fingerprint)
        })?;
        self.apply_plan(ApplyPlan { plan, leave_out: Vec::new() })
    }

    fn keep_plan(&self, tool: &str, repo: &str, plan: impl FnOnce(&Workspace) -> OrAnswer<Planned>) -> Result<Plan> {
        let repo = self.reads.repos.named(repo)?;
        let workspace = Workspace::open(self, &repo, None)?;
        let request = plan(&workspace)?.into_request(&workspace, Approver::Person);
        let preview = request.shown.preview.clone();
        Ok(Plan { plan: self.requests.keep_owner_plan(tool, &repo.name, request)?, preview })
    }
}
