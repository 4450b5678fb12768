//! The owner's own restore and undo. They take an assistant's path; applying the plan is the approval.

use belay_gate::Call;
use serde_json::Value;

use super::{Actions, Restore, UndoSession, WriteTool, owner_restore::as_recorded, undo, workspace::Workspace};
use crate::{
    Error, Result,
    api::{Applied, ApplyPlan, Export, Exported, Plan, PlanRescue, PlanUndo, PlanUndoTurn},
    losses::Cause,
    reads::Edge,
    repos::Repo,
    requests::{Approver, OWNER},
    schema::ToolArguments,
};

impl Actions {
    pub fn plan_undo(&self, PlanUndo { repo, session }: PlanUndo) -> Result<Plan> {
        let named = self.reads.repos.named(&repo)?;
        let last =
            || self.or_last_to_destroy(undo::last_session(&self.reads, &named), &named, |cause| cause.session.clone());
        let session = session.map_or_else(last, Ok)?;
        self.plan_for_owner(&repo, UndoSession { session })
    }

    pub fn plan_undo_turn(&self, PlanUndoTurn { repo, session }: PlanUndoTurn) -> Result<Plan> {
        let named = self.reads.repos.named(&repo)?;
        let turn_of = |cause: &Cause| {
            let its_session = cause.session.as_ref().filter(|id| session.as_ref().is_none_or(|asked| asked == *id))?;
            Some(format!("{its_session}/{}", cause.turn?))
        };
        let turn =
            self.or_last_to_destroy(undo::last_turn(&self.reads, &named, session.as_deref()), &named, turn_of)?;
        self.plan_for_owner(&repo, UndoSession { session: turn })
    }

    /// The work that last changed a recorded file, unless later work has destroyed something.
    fn or_last_to_destroy(
        &self,
        last: Result<String>,
        repo: &Repo,
        work_of: impl Fn(&Cause) -> Option<String>,
    ) -> Result<String> {
        let ended = |id: &String| self.reads.sessions.work_named(id).ok()?.end().map(|(_, time)| time.0);
        let after = last.as_ref().map_or(Some(0), ended);
        let later = self.losses.matching(repo, |loss| !loss.is_quiet && after.is_some_and(|after| loss.time > after));
        later.unwrap_or_default().iter().rev().find_map(|loss| work_of(loss.cause.as_ref()?)).map_or(last, Ok)
    }

    pub fn plan_rescue(&self, PlanRescue { repo, ids }: PlanRescue) -> Result<Plan> {
        let (repo, exclude) = (self.reads.repos.named(&repo)?, self.reads.settings.config().history.exclude.clone());
        self.reserve.spend_if_full();
        let request = self.planned_rescue(&repo, &ids)?.request_in(&repo, None, None, exclude, Approver::Person);
        let preview = request.shown.preview.clone();
        Ok(Plan { plan: self.requests.keep_owner_plan("rescue", &repo.name, request)?, preview })
    }

    pub(super) fn plan_for_owner<T: WriteTool>(&self, repo: &str, arguments: T) -> Result<Plan> {
        let repo = self.reads.repos.named(repo)?;
        let workspace = Workspace::to_get_work_back(self, &repo).map_err(|refusal| match repo.root.is_dir() {
            true => refusal,
            false => {
                refusal.next("`belay rescue --all` brings a deleted project back. `belay restore --to DIR` writes a snapshot into a new folder, which may be this one.")
            }
        })?;
        let request = arguments.plan(&workspace)?.into_request(&workspace, Approver::Person);
        let preview = request.shown.preview.clone();
        Ok(Plan { plan: self.requests.keep_owner_plan(T::TOOL.name, &repo.name, request)?, preview })
    }

    pub fn apply_plan(&self, ApplyPlan { plan: token, leave_out }: ApplyPlan) -> Result<Applied> {
        let done = self.requests.apply_owner_plan(&token, leave_out, |call, approved| {
            let (request, permit) = approved.spend();
            let done = self.execute(&request, permit, &token);
            self.requests.audit.record_anyway(
                call,
                &done.answer.status.name(),
                request.summary(),
                &done.answer.account(),
            );
            done
        })?;
        match done.before {
            Some(before) if !done.answer.is_error() => Ok(Applied {
                rescue_to_take_back: done
                    .answer
                    .details
                    .get(super::rescue::TAKE_BACK)
                    .and_then(|id| id.as_str())
                    .map(String::from),
                summary: done.answer.summary,
                before: before.to_string(),
                after: done.after.unwrap_or(before).to_string(),
                paths: done.paths.iter().map(ToString::to_string).collect(),
            }),
            _ => Err(done.answer.into()),
        }
    }

    pub fn export(&self, Export { repo, at, paths, to }: Export) -> Result<Exported> {
        if !to.is_absolute() {
            return Err(Error::new(format!("{} is not an absolute path", to.display())));
        }
        let repo = self.reads.repos.named(&repo)?;
        self.reserve.spend_if_full();
        let snapshot = self.reads.resolve(&repo, &at, Edge::End)?.snapshot;
        let paths = self.names_in(&repo, snapshot, &as_recorded(&paths)?)?;
        let note = self.reads.note_on_point(&repo, &at)?;
        let files = repo.store()?.export(snapshot, &paths, &to)? as u64;
        let summary = format!("Write snapshot {} into {}.", snapshot.short(), to.display());
        let call = Call::new(OWNER, Restore::TOOL.name, &repo.name, &Value::Null);
        self.requests.audit.record_anyway(&call, "done", &summary, "");
        Ok(Exported { snapshot: snapshot.to_string(), files, note })
    }
}
