use serde::{Serialize, de::DeserializeOwned};

use super::*;

/// A request that the owner can make.
pub trait Call: Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Answer: Serialize + DeserializeOwned;
}

/// Hands the table of calls to another macro: `name: Request => Answer`.
macro_rules! with_calls {
    ($then:ident) => {
        $then! {
            status: GetStatus => Status;
            repo: GetRepo => RepoStatus;
            add_repo: AddRepo => RepoStatus;
            add_project_root: AddProjectRoot => Done;
            wait_until_read: WaitUntilRead => RepoStatus;
            worktree_histories: GetWorktreeHistories => WorktreeHistories;
            remove_repo: RemoveRepo => Done;
            relink: Relink => Relinked;
            set_paused: SetPaused => Done;
            timeline: GetTimeline => Timeline;
            saves: GetSaves => Timeline;
            entry: GetEntry => Entry;
            activity: GetActivity => Activity;
            diff: GetDiff => Diff;
            file: GetFile => FileContent;
            why: GetWhy => Why;
            git: RunGit => GitOutput;
            search: Search => SearchResults;
            sessions: GetSessions => Sessions;
            recall: AskRecall => Recalled;
            stand_up: GetStandUp => StandUp;
            forget_session: ForgetSession => Done;
            hook: HookReport => HookAnswer;
            guard_tool: GuardTool => GuardAnswer;
            await_guard: AwaitGuard => GuardAnswer;
            set_guard: SetGuard => Connection;
            pending: GetPending => Pending;
            preview: GetPreview => Preview;
            approve: Approve => Done;
            deny: Deny => Done;
            stop_action: StopAction => Done;
            grants: GetGrants => Grants;
            revoke_grant: RevokeGrant => Done;
            plan_take_back: PlanTakeBack => Plan;
            plan_restore_files: PlanRestoreFiles => Plan;
            plan_restore: PlanRestore => Plan;
            plan_undo: PlanUndo => Plan;
            plan_undo_turn: PlanUndoTurn => Plan;
            work_diff: GetWorkDiff => Diff;
            plan_undo_part: PlanUndoPart => Plan;
            preview_commit: PreviewCommit => CommitDraft;
            commit_work: CommitWork => Applied;
            last_pass: GetLastPass => LastPass;
            losses: GetLosses => LossList;
            dismiss_losses: DismissLosses => Done;
            plan_rescue: PlanRescue => Plan;
            apply_plan: ApplyPlan => Applied;
            export: Export => Exported;
            audit: GetAudit => Audit;
            clients: GetClients => Clients;
            add_client: AddClient => NewClient;
            update_client: UpdateClient => ClientInfo;
            remove_client: RemoveClient => Done;
            assistants: GetAssistants => Assistants;
            connect: ConnectWithGuard => Connection;
            disconnect: Disconnect => Connection;
            import_shadowgit: ImportShadowgit => Imported;
            import_conversations: ImportConversations => Imported;
            import_otama: ImportOtama => Imported;
            import_backup: ImportBackup => Imported;
            backup: Backup => BackedUp;
            settings: GetSettings => Settings;
            check_settings: CheckSettings => SettingsCheck;
            save_settings: SaveSettings => Settings;
            compact: Compact => Compacted;
            earlier_names: GetEarlierNames => EarlierNames;
            purge: Purge => Purged;
            doctor: Doctor => Diagnosis;
            stats: GetStats => Stats;
        }
    };
}
pub(crate) use with_calls;

macro_rules! implement_calls {
    ($($name:ident: $request:ident => $answer:ident;)*) => {
        $(impl Call for $request {
            const NAME: &'static str = stringify!($name);
            type Answer = $answer;
        })*
    };
}
with_calls!(implement_calls);

/// An event alone is a report that says nothing more.
impl Call for HookEvent {
    const NAME: &'static str = HookReport::NAME;
    type Answer = HookAnswer;
}

/// By itself it leaves the guard as it is.
impl Call for Connect {
    const NAME: &'static str = ConnectWithGuard::NAME;
    type Answer = Connection;
}
