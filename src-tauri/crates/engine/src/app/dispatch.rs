//! Routes each of the owner's calls to what answers it.

use serde_json::Value;

use super::{Engine, approvals, backup, clients, connect, guard, hooks, import, moves, repos, settings, stats, upkeep};
use crate::{Error, Result, api::*, memory};

impl Engine {
    pub fn call<C: Call>(&self, caller: Caller, request: C) -> Result<C::Answer> {
        Ok(serde_json::from_value(self.call_json(caller, C::NAME, serde_json::to_value(request)?)?)?)
    }

    pub fn call_json(&self, caller: Caller, name: &str, request: Value) -> Result<Value> {
        settings::refresh(self);
        let malformed = |cause| Error::new(format!("malformed `{name}` request: {cause}"));
        macro_rules! route {
            ($($name:ident: $request:ident => $answer:ident;)*) => {
                match name {
                    $(stringify!($name) => {
                        let request: $request = serde_json::from_value(request).map_err(malformed)?;
                        Ok(serde_json::to_value(request.answer(self, caller)?)?)
                    })*
                    _ => Err(Error::new(format!("this Belay ({}) has no call `{name}`", env!("CARGO_PKG_VERSION")))
                        .next("If Belay was just upgraded, start it again.")),
                }
            };
        }
        with_calls!(route)
    }
}

trait Answered: Call {
    fn answer(self, engine: &Engine, caller: Caller) -> Result<Self::Answer>;
}

/// Each line names a call and gives its answer. A call that is missing here does not compile.
macro_rules! answers {
    (|$engine:ident, $request:ident, $caller:ident| $($call:ident => $answer:expr,)*) => {
        $(impl Answered for $call {
            #[allow(unused_variables, reason = "few answers need all three")]
            fn answer(self, $engine: &Engine, $caller: Caller) -> Result<Self::Answer> {
                let $request = self;
                $answer
            }
        })*
    };
}

fn done(outcome: Result<()>) -> Result<Done> {
    outcome.map(|()| Done {})
}

answers! { |engine, request, caller|
    GetStatus => Ok(repos::status(engine)),
    GetRepo => repos::get(engine, &request.repo),
    AddRepo => repos::add(engine, request),
    AddProjectRoot => done(repos::add_project_root(engine, request, caller)),
    WaitUntilRead => repos::wait_until_read(engine, request),
    GetWorktreeHistories => repos::worktree_histories(engine, request),
    RemoveRepo => done(repos::remove(engine, request)),
    Relink => moves::relink(engine, request),
    SetPaused => done(repos::set_paused(engine, request)),
    GetTimeline => engine.reads.timeline(request),
    GetSaves => engine.reads.saves(request),
    GetEntry => engine.reads.entry(request),
    GetActivity => engine.reads.activity(request),
    GetDiff => engine.reads.diff(request),
    GetFile => engine.reads.file(request),
    GetWhy => memory::why(&engine.reads, request),
    RunGit => engine.reads.owner_git(request),
    Search => memory::search(&engine.reads, request),
    GetSessions => engine.reads.list_sessions(request),
    AskRecall => super::recall::ask(engine, request),
    GetStandUp => memory::stand_up(&engine.reads, request),
    ForgetSession => done(upkeep::forget_session(engine, &request.session)),
    HookReport => hooks::hook(engine, request),
    GuardTool => guard::guard_tool(engine, request),
    AwaitGuard => guard::await_guard(engine, request),
    SetGuard => connect::set_guard(engine, request, caller),
    GetPending => Ok(engine.requests.pending()),
    GetPreview => approvals::preview(engine, &request.confirm_token, caller),
    Approve => done(approvals::approve(engine, request, caller)),
    Deny => done(engine.requests.deny(request)),
    StopAction => done(engine.requests.stop(&request.confirm_token)),
    GetGrants => Ok(Grants { grants: engine.requests.grants() }),
    RevokeGrant => done(engine.requests.revoke_grant(request.id)),
    PlanTakeBack => engine.actions.plan_take_back(request),
    PlanRestoreFiles => engine.actions.plan_restore_files(request),
    PlanRestore => engine.actions.plan_restore(request),
    PlanUndo => engine.actions.plan_undo(request),
    PlanUndoTurn => engine.actions.plan_undo_turn(request),
    GetWorkDiff => engine.actions.work_diff(request),
    PlanUndoPart => engine.actions.plan_undo_part(request),
    PreviewCommit => engine.actions.preview_commit(request),
    CommitWork => engine.actions.commit_work(request),
    GetLastPass => engine.reads.last_pass(request),
    GetLosses => engine.losses.list(request.repo.as_deref(), request.earlier == Some(true)),
    DismissLosses => done(engine.losses.dismiss(&*engine.repos.named(&request.repo)?, &request.ids)),
    PlanRescue => engine.actions.plan_rescue(request),
    ApplyPlan => engine.actions.apply_plan(request),
    Export => engine.actions.export(request),
    GetAudit => approvals::audit(engine, request),
    GetClients => clients::list(engine),
    AddClient => clients::add(engine, request, caller),
    UpdateClient => clients::update(engine, request, caller),
    RemoveClient => done(clients::remove(engine, request)),
    GetAssistants => connect::assistants(engine, request),
    ConnectWithGuard => connect::connect_with_guard(engine, request, caller),
    Disconnect => connect::disconnect(engine, request),
    ImportShadowgit => import::shadowgit(engine, request),
    ImportConversations => import::conversations(engine, request),
    ImportOtama => import::otama(engine, request, caller),
    ImportBackup => import::backup(engine, request, caller),
    Backup => backup::back_up(engine, request),
    GetSettings => Ok(engine.settings.describe()),
    CheckSettings => Ok(SettingsCheck { problems: request.config.problems() }),
    SaveSettings => settings::save(engine, caller, &request.config),
    Compact => upkeep::compact(engine, request),
    GetEarlierNames => upkeep::earlier_names(engine, request),
    Purge => upkeep::purge(engine, request),
    Doctor => upkeep::doctor(engine, request, caller),
    GetStats => stats::get(engine, request),
}
