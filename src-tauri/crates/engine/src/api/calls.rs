use serde::{Serialize, de::DeserializeOwned};

use super::*;

/// A request that the owner can make.
pub trait Call: Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Answer: Serialize + DeserializeOwned;
}

/// Hands the table of calls to another macro: `name: Request => Answer = handler`.
macro_rules! with_calls {
    ($then:ident) => {
        $then! {
            status: GetStatus => Status = repos::status;
            repo: GetRepo => RepoStatus = repos::get;
            add_repo: AddRepo => RepoStatus = repos::add;
            wait_until_read: WaitUntilRead => RepoStatus = repos::wait_until_read;
            remove_repo: RemoveRepo => Done = repos::remove;
            set_paused: SetPaused => Done = repos::set_paused;
            timeline: GetTimeline => Timeline = timeline::page;
            saves: GetSaves => Timeline = timeline::saves;
            entry: GetEntry => Entry = timeline::entry;
            activity: GetActivity => Activity = timeline::activity;
            diff: GetDiff => Diff = diffs::between;
            file: GetFile => FileContent = diffs::file;
            git: RunGit => GitOutput = reads::owner_git;
            search: Search => SearchResults = memory::search;
            sessions: GetSessions => Sessions = sessions::list;
            forget_session: ForgetSession => Done = sessions::forget;
            hook: HookReport => HookAnswer = memory::hook;
            pending: GetPending => Pending = approvals::pending;
            preview: GetPreview => Preview = approvals::preview;
            approve: Approve => Done = approvals::approve, caller;
            deny: Deny => Done = approvals::deny;
            stop_action: StopAction => Done = actions::stop;
            grants: GetGrants => Grants = actions::grants;
            revoke_grant: RevokeGrant => Done = actions::revoke_grant;
            plan_restore: PlanRestore => Plan = actions::plan_restore;
            plan_undo: PlanUndo => Plan = actions::plan_undo;
            apply_plan: ApplyPlan => Applied = actions::apply_plan;
            export: Export => Exported = actions::export;
            audit: GetAudit => Audit = audit::list;
            clients: GetClients => Clients = clients::list;
            add_client: AddClient => NewClient = clients::add, caller;
            update_client: UpdateClient => ClientInfo = clients::update, caller;
            remove_client: RemoveClient => Done = clients::remove;
            assistants: GetAssistants => Assistants = connect::assistants;
            connect: Connect => Connection = connect::connect, caller;
            disconnect: Disconnect => Connection = connect::disconnect;
            import_shadowgit: ImportShadowgit => Imported = import::shadowgit;
            import_otama: ImportOtama => Imported = import::otama, caller;
            settings: GetSettings => Settings = settings::get;
            check_settings: CheckSettings => SettingsCheck = settings::check;
            save_settings: SaveSettings => Settings = settings::save, caller;
            compact: Compact => Compacted = upkeep::compact;
            purge: Purge => Purged = upkeep::purge;
            doctor: Doctor => Diagnosis = upkeep::doctor;
            stats: GetStats => Stats = stats::get;
        }
    };
}
pub(crate) use with_calls;

macro_rules! implement_calls {
    ($($name:ident: $request:ident => $answer:ident = $module:ident::$handler:ident $(, $caller:ident)?;)*) => {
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
