// Generated from the engine's `api` module. To update: UPDATE_GENERATED=1 cargo test -p belay-engine

export type Calls = {
  status: { request: GetStatus; answer: Status };
  repo: { request: GetRepo; answer: RepoStatus };
  add_repo: { request: AddRepo; answer: RepoStatus };
  add_project_root: { request: AddProjectRoot; answer: Done };
  wait_until_read: { request: WaitUntilRead; answer: RepoStatus };
  worktree_histories: { request: GetWorktreeHistories; answer: WorktreeHistories };
  remove_repo: { request: RemoveRepo; answer: Done };
  relink: { request: Relink; answer: Relinked };
  set_paused: { request: SetPaused; answer: Done };
  timeline: { request: GetTimeline; answer: Timeline };
  saves: { request: GetSaves; answer: Timeline };
  entry: { request: GetEntry; answer: Entry };
  activity: { request: GetActivity; answer: Activity };
  diff: { request: GetDiff; answer: Diff };
  file: { request: GetFile; answer: FileContent };
  why: { request: GetWhy; answer: Why };
  git: { request: RunGit; answer: GitOutput };
  search: { request: Search; answer: SearchResults };
  sessions: { request: GetSessions; answer: Sessions };
  recall: { request: AskRecall; answer: Recalled };
  stand_up: { request: GetStandUp; answer: StandUp };
  forget_session: { request: ForgetSession; answer: Done };
  hook: { request: HookReport; answer: HookAnswer };
  guard_tool: { request: GuardTool; answer: GuardAnswer };
  await_guard: { request: AwaitGuard; answer: GuardAnswer };
  set_guard: { request: SetGuard; answer: Connection };
  pending: { request: GetPending; answer: Pending };
  preview: { request: GetPreview; answer: Preview };
  approve: { request: Approve; answer: Done };
  deny: { request: Deny; answer: Done };
  stop_action: { request: StopAction; answer: Done };
  grants: { request: GetGrants; answer: Grants };
  revoke_grant: { request: RevokeGrant; answer: Done };
  plan_take_back: { request: PlanTakeBack; answer: Plan };
  plan_restore_files: { request: PlanRestoreFiles; answer: Plan };
  plan_restore: { request: PlanRestore; answer: Plan };
  plan_undo: { request: PlanUndo; answer: Plan };
  plan_undo_turn: { request: PlanUndoTurn; answer: Plan };
  work_diff: { request: GetWorkDiff; answer: Diff };
  plan_undo_part: { request: PlanUndoPart; answer: Plan };
  preview_commit: { request: PreviewCommit; answer: CommitDraft };
  commit_work: { request: CommitWork; answer: Applied };
  last_pass: { request: GetLastPass; answer: LastPass };
  losses: { request: GetLosses; answer: LossList };
  dismiss_losses: { request: DismissLosses; answer: Done };
  plan_rescue: { request: PlanRescue; answer: Plan };
  apply_plan: { request: ApplyPlan; answer: Applied };
  export: { request: Export; answer: Exported };
  audit: { request: GetAudit; answer: Audit };
  clients: { request: GetClients; answer: Clients };
  add_client: { request: AddClient; answer: NewClient };
  update_client: { request: UpdateClient; answer: ClientInfo };
  remove_client: { request: RemoveClient; answer: Done };
  assistants: { request: GetAssistants; answer: Assistants };
  connect: { request: ConnectWithGuard; answer: Connection };
  disconnect: { request: Disconnect; answer: Connection };
  import_shadowgit: { request: ImportShadowgit; answer: Imported };
  import_conversations: { request: ImportConversations; answer: Imported };
  import_otama: { request: ImportOtama; answer: Imported };
  import_backup: { request: ImportBackup; answer: Imported };
  backup: { request: Backup; answer: BackedUp };
  settings: { request: GetSettings; answer: Settings };
  check_settings: { request: CheckSettings; answer: SettingsCheck };
  save_settings: { request: SaveSettings; answer: Settings };
  compact: { request: Compact; answer: Compacted };
  earlier_names: { request: GetEarlierNames; answer: EarlierNames };
  purge: { request: Purge; answer: Purged };
  doctor: { request: Doctor; answer: Diagnosis };
  stats: { request: GetStats; answer: Stats };
};

export type Access = { mode: Mode, tools: ToolSet, 
/**
 * The repositories that it may use, with their worktrees; none means all.
 */
repos: Array<string> | null, };

export type Activity = { buckets: Array<ActivityBucket>, };

export type ActivityBucket = { start: Moment, saves: number, 
/**
 * Those of `saves` that were made during a session, or by Belay for a client.
 */
in_sessions: number, 
/**
 * The runs of tests, builds and linters that passed on those saves.
 */
passed: number, failed: number, };

export type AddClient = { name: string, access: Access, };

/**
 * Adds a folder that exists to `project_roots`.
 */
export type AddProjectRoot = { 
/**
 * Absolute, or from `~`.
 */
path: string, };

/**
 * Starts recording and answers at once; [`WaitUntilRead`] waits for the first snapshot.
 */
export type AddRepo = { 
/**
 * Absolute, or from `~`.
 */
path: string, name?: string | null, };

export type Applied = { summary: string, 
/**
 * Restoring `paths` at this snapshot takes it back.
 */
before: string, 
/**
 * The snapshot that it left.
 */
after: string, paths: Array<string>, 
/**
 * If it rescued anything: rescuing this id takes that part back.
 */
rescue_to_take_back: string | null, };

export type ApplyPlan = { plan: string, leave_out: Array<string>, };

export type Approve = { confirm_token: string, 
/**
 * Files to leave out, where the preview is `choosable`.
 */
leave_out?: Array<string> | null, 
/**
 * Also grant the request's `grantable` for this long.
 */
grant_minutes?: number | null, };

/**
 * The tool `recall`, for one repository or for all.
 */
export type AskRecall = { repo?: string | null, query?: string | null, path?: string | null, max_tokens?: number | null, };

export type Assistant = { 
/**
 * As `belay connect` takes it; also its client's name.
 */
name: string, title: string, settings_file: string, installed: boolean, connected: boolean, supports_hooks: boolean, hooks: boolean, 
/**
 * None unless its hooks can stop a tool.
 */
guard: GuardLevel | null, 
/**
 * Why its entry no longer works. Connecting again repairs it.
 */
problem: string | null, 
/**
 * It works, but connecting again would bring its hooks, its entry or its allow rules up to date.
 */
outdated: boolean, 
/**
 * What only the person can do, such as trusting the hooks.
 */
left_to_do: Array<string>, last_call: Moment | null, 
/**
 * To the minute, and since the hooks were last changed.
 */
hooks_last_heard: Moment | null, };

export type Assistants = { assistants: Array<Assistant>, };

/**
 * Newest first.
 */
export type Audit = { audit: Array<AuditRow>, };

export type AuditRow = { id: number, time: Moment, client: string, repo: string, tool: string, 
/**
 * `requested`, `approved`, `granted`, `revoked`, `denied`, `refused`, `expired`, `stale`, `done`, `failed` or
 * `interrupted`.
 */
event: string, summary: string, detail: string, };

/**
 * Waits a moment for the person. A request that its hook stops asking about leaves the queue.
 */
export type AwaitGuard = { confirm_token: string, };

export type BackedUp = { 
/**
 * This home's own folder inside the one that was named.
 */
copy: string, histories: number, 
/**
 * How many of those had something new.
 */
updated: number, 
/**
 * Whether it shares a file system with the home, and would be lost with it.
 */
is_beside_home: boolean, notes: Array<string>, };

/**
 * Brings the second copy of the histories and the database in a folder up to date, and answers when it is done.
 */
export type Backup = { 
/**
 * Absolute, or from `~`.
 */
folder: string, };

export type BackupStatus = { folder: string, 
/**
 * The copy has all that was recorded by this time.
 */
last: Moment | null, 
/**
 * Whether the folder is `backup_to`.
 */
is_hourly: boolean, is_overdue: boolean, 
/**
 * Why the last hourly backup was not made.
 */
problem: string | null, notes: Array<string>, };

export type Check = { subject: string, health: Health, detail: string, };

/**
 * Says what [`SaveSettings`] would refuse.
 */
export type CheckSettings = { config: Config, };

export type ClientInfo = { name: string, guard: GuardLevel, created: Moment, last_call: Moment | null, 
/**
 * Says what was asked for but waits for a click in the window.
 */
waiting: string | null, mode: Mode, tools: ToolSet, 
/**
 * The repositories that it may use, with their worktrees; none means all.
 */
repos: Array<string> | null, };

export type Clients = { clients: Array<ClientInfo>, };

export type CommandPreview = { 
/**
 * As the assistant typed it.
 */
command: string, 
/**
 * The full path of the program that will run. Empty for a line that an assistant gives to its own shell.
 */
program: string, cwd: string, };

export type CommandResult = "passed" | "failed" | "unknown";

export type CommandRun = { command: string, result: CommandResult, exit_code: number | null, time: Moment, 
/**
 * The snapshot that it ran on.
 */
snapshot: string, output: string, 
/**
 * The test, build or linter that it ran, spelt alike however the line was dressed. Any other command has none.
 */
check: string | null, };

export type CommitDraft = { preview: Preview, message: string, 
/**
 * For [`CommitWork`].
 */
fingerprint: string, };

/**
 * A commit in the project's own repository.
 */
export type CommitInfo = { id: string, subject: string, time: Moment, };

/**
 * Makes the commit of a [`CommitDraft`], unless it would now differ from that.
 */
export type CommitWork = { repo: string, session: string, message: string, fingerprint: string, };

/**
 * Packs one repository's history, or all, thins what is past its size cap, and answers when it is done.
 */
export type Compact = { repo?: string | null, };

export type Compacted = { repos: Array<CompactedRepo>, };

export type CompactedRepo = { name: string, bytes_before: number, bytes_after: number, notes: Array<string>, };

export type Config = { projects: ProjectsConfig, history: HistoryConfig, server: ServerConfig, memory: MemoryConfig, };

/**
 * [`Connect`], and the guard for its hooks. With no `guard`, that stays as it is.
 */
export type ConnectWithGuard = { guard?: GuardLevel | null, assistant: string, hooks: boolean, tools?: ToolSet | null, 
/**
 * Edit nothing, and give the snippet. Any name is taken then.
 */
print: boolean, };

export type Connection = { changed_files: Array<string>, backups: Array<string>, snippet: string | null, 
/**
 * What the person should know or do next.
 */
notes: Array<string>, };

export type Deny = { confirm_token: string, reason?: string | null, };

export type Diagnosis = { checks: Array<Check>, };

export type Diff = { from: string | null, to: string, files: Array<FileDiff>, 
/**
 * How many more files changed than are listed.
 */
more_files: number, 
/**
 * Every file that `to` no longer has, listed in `files` or not.
 */
deleted: Array<string>, 
/**
 * Likewise every file that had content, and has none in `to`.
 */
emptied: Array<string>, 
/**
 * Why `now` may be behind the folder, if that is what `to` named.
 */
note: string | null, };

export type DiffBody = "text" | "binary" | "deferred" | "spare";

export type Disconnect = { assistant: string, };

/**
 * Stops telling of losses that were meant. They can still come back until they expire.
 */
export type DismissLosses = { repo: string, ids: Array<string>, };

/**
 * Checks the histories, the database and the assistants' entries, and repairs Belay's own data.
 */
export type Doctor = { 
/**
 * Also repair assistants' settings files.
 */
fix_assistants: boolean, };

/**
 * The answer of a call that has nothing to report.
 */
export type Done = Record<symbol, never>;

export type EarlierNames = { names: Array<string>, 
/**
 * Names that it may have had. A purge leaves their versions.
 */
uncertain: Array<string>, };

/**
 * Why a call failed, in words for a person or an assistant. It crosses to every front unchanged. The window leaves out
 * each sentence of `next_step` that names a command, a tool or "the person", so give those a sentence of their own.
 */
export type EngineError = { message: string, next_step: string | null, };

export type Entry = { id: string, 
/**
 * The snapshot before this entry's changes; none for the first.
 */
from: string | null, time: Moment, 
/**
 * When the first of the saves that it gathers was made.
 */
started: Moment, 
/**
 * `first`, `save`, `group`, `checkpoint`, `edit`, `restore`, `command`, `branch-switch`, `stash`, `pull`,
 * `reset` or `imported`.
 */
kind: string, subject: string, body: string, 
/**
 * The client that made it, or that was at work with no hooks to tell; none for the person's own work.
 */
client: string | null, session: string | null, 
/**
 * `SESSION/N`, where the session has turns.
 */
turn: string | null, 
/**
 * An assistant with hooks may have made it, or the person. It then has no `client`.
 */
author_unknown: boolean, branch: string | null, files: number, added: number, removed: number, 
/**
 * How many saves it gathers, which [`GetSaves`] lists; 0 for a single save.
 */
saves: number, 
/**
 * The commands that ran on this snapshot or on those that it gathers.
 */
commands: Array<CommandRun>, 
/**
 * Of those, the run that says how the tests and builds stood.
 */
result: CommandRun | null, };

/**
 * Names what has changed, so that a front can ask again.
 */
export type Event = { "kind": "status" } | { "kind": "timeline", repo: string, } | { "kind": "request", confirm_token: string, } | { "kind": "requests" } | { "kind": "clients" } | { "kind": "audit" } | { "kind": "settings" } | { "kind": "loss", loss: LossInfo, } | { "kind": "recording_failed", repo: string, problem: string, };

/**
 * Writes a snapshot's files into a new folder. No `paths` means everything.
 */
export type Export = { repo: string, at: string, paths: Array<string>, 
/**
 * Absolute.
 */
to: string, };

export type Exported = { snapshot: string, files: number, note: string | null, };

export type FileChange = "added" | "modified" | "deleted" | "renamed";

export type FileContent = { base64: string, };

export type FileDiff = { path: string, 
/**
 * Where a renamed file was.
 */
old_path: string | null, change: FileChange, body: DiffBody, added: number, removed: number, hunks: Array<Hunk>, 
/**
 * What the lines do not show, such as a changed mode, or that history does not hold the old content.
 */
note: string | null, };

/**
 * A repository's folder that was moved lately, or may have been.
 */
export type FolderMove = { repo: string, from: string, to: string, 
/**
 * Whether the repository has followed. If not, a [`Relink`] to `to` makes it.
 */
is_followed: boolean, 
/**
 * For the person. A command has a sentence of its own, which the window leaves out.
 */
message: string, };

/**
 * Deletes a session's prompts, notes and command output. Its snapshots stay.
 */
export type ForgetSession = { session: string, };

/**
 * Which program holds the engine. While the desktop app does, approval is a click.
 */
export type Front = "desktop" | "headless";

/**
 * Counts saves in `buckets` equal parts of an interval, for one repository or all.
 */
export type GetActivity = { repo?: string | null, since: Moment, until: Moment, buckets: number, };

/**
 * The assistants that [`Connect`] knows.
 */
export type GetAssistants = Record<symbol, never>;

export type GetAudit = { repo?: string | null, client?: string | null, tool?: string | null, event?: string | null, 
/**
 * Only rows with a smaller `id`.
 */
before?: number | null, limit?: number | null, };

export type GetClients = Record<symbol, never>;

/**
 * Compares two snapshots, each in any form of `at`.
 */
export type GetDiff = { repo: string, 
/**
 * By default the snapshot before `to`, along first parents.
 */
from?: string | null, 
/**
 * By default `now`.
 */
to?: string | null, 
/**
 * A file or a folder, under its earlier names too. Naming one file gives its hunks whatever their size.
 */
path?: string | null, };

/**
 * What a purge of this path would also remove.
 */
export type GetEarlierNames = { repo: string, path: string, };

/**
 * One entry, for any form of `at`.
 */
export type GetEntry = { repo: string, at: string, };

export type GetFile = { repo: string, at: string, path: string, };

export type GetGrants = Record<symbol, never>;

export type GetLastPass = { repo: string, };

/**
 * Looks for what was destroyed, and lists what can come back: in one repository, or in all.
 */
export type GetLosses = { repo?: string | null, 
/**
 * Also what ordinary work replaced, such as a secret's versions before the person's own edits.
 */
earlier?: boolean | null, };

export type GetPending = Record<symbol, never>;

export type GetPreview = { confirm_token: string, };

export type GetRepo = { repo: string, };

/**
 * The saves that a main-line entry gathers, newest first.
 */
export type GetSaves = { repo: string, id: string, };

export type GetSessions = { repo: string, limit?: number | null, };

export type GetSettings = Record<symbol, never>;

/**
 * An account of the last day of work before today, and of today so far, in one repository or in all.
 */
export type GetStandUp = { repo?: string | null, };

export type GetStats = { repo?: string | null, };

export type GetStatus = Record<symbol, never>;

/**
 * A page of the main line, newest first, led by the saves that it has not gathered yet.
 * With a `path`, it lists each single save that touched that file or folder instead.
 */
export type GetTimeline = { repo: string, 
/**
 * The `next` of the page before.
 */
cursor?: number | null, 
/**
 * Start at this time, and not at the present.
 */
until?: Moment | null, limit?: number | null, path?: string | null, 
/**
 * A client's name, or the empty text for the person's own work.
 */
author?: string | null, session?: string | null, 
/**
 * Every save, and not only the main line.
 */
every_save?: boolean | null, 
/**
 * First take in what has been saved but has not settled.
 */
fresh?: boolean | null, 
/**
 * As the window lists it: each restore is an entry of its own, and `sessions` also has those whose turns of that
 * time saved nothing.
 */
for_review?: boolean | null, };

/**
 * Who wrote some lines of a file, and what for.
 */
export type GetWhy = { repo: string, path: string, 
/**
 * From 1.
 */
line: number, 
/**
 * Inclusive. At most 200 lines are asked about at once.
 */
end_line?: number | null, 
/**
 * The version whose lines are meant; by default `now`.
 */
at?: string | null, 
/**
 * What the line reads, where its number may be off, as in a diff that leaves out others' changes. The nearest line
 * with this text is meant.
 */
text?: string | null, };

/**
 * The changes of one session or turn, without those that others made meanwhile.
 */
export type GetWorkDiff = { repo: string, 
/**
 * A session's id, or `SESSION/N`.
 */
session: string, 
/**
 * A file or a folder. Naming one file gives its hunks whatever their size.
 */
path?: string | null, };

/**
 * The worktrees, watched or not, whose histories are deleted with this repository's.
 */
export type GetWorktreeHistories = { repo: string, };

export type GitOutput = { 
/**
 * Base64, since `show` can print any bytes.
 */
stdout: string, 
/**
 * What git said on stderr, and Belay's own notes.
 */
stderr: string, exit_code: number, };

export type Grant = { id: number, client: string, repo: string, scope: GrantScope, expires: Moment, 
/**
 * A command grant is suspended by an edit made under a grant.
 */
suspended: boolean, };

export type GrantScope = { "kind": "edits" } | { "kind": "command", command: string, };

export type Grants = { grants: Array<Grant>, };

export type GuardAnswer = { "kind": "silent" } | { "kind": "waiting", confirm_token: string, loss: string | null, } | { "kind": "approved" } | { "kind": "denied", told: string, } | { "kind": "unanswered" };

/**
 * When an assistant's own tool waits for the person.
 */
export type GuardLevel = "off" | "loss" | "all";

/**
 * A hook asks whether a tool may run, before it reports that the tool begins.
 */
export type GuardTool = { 
/**
 * The assistant in whose settings the hook is.
 */
client: string, 
/**
 * Its moment is before a command or an edit.
 */
report: HookReport, 
/**
 * The assistant is asking the person about it.
 */
is_question: boolean, };

export type Health = "sound" | "repaired" | "broken" | "waiting";

/**
 * What Belay told an assistant, unasked, through a hook.
 */
export type HintInfo = { kind: HintKind, 
/**
 * As the model got it, unless it has been deleted since.
 */
text: string, time: Moment, 
/**
 * The id of the turn that it names.
 */
about: string | null, };

export type HintKind = "repeated_attempt" | "mended_before" | "changed_meanwhile" | "passed_earlier";

export type HistoryConfig = { settle_ms: number, max_wait_seconds: number, group_seconds: number, group_lines: number, poll_seconds: number, max_file_mb: number, max_history_mb: number, max_total_mb: number, min_free_mb: number, session_expiry_seconds: number, 
/**
 * How long a spare outlives its original. With 0, none is kept.
 */
spare_days: number, max_spare_mb: number, 
/**
 * The folder in which a second copy is brought up to date every hour. If empty, none is.
 */
backup_to: string, exclude: Array<string>, include: Array<string>, };

export type HookAnswer = { 
/**
 * For the model: at the start of a conversation, or after a tool call that destroyed something.
 */
briefing: string | null, };

export type HookMoment = { "kind": "start" } | { "kind": "prompt", prompt: string, } | { "kind": "woken" } | { "kind": "before_command", command: string, } | { "kind": "after_command", command: string, exit_code: number | null, failed: boolean, output: string, } | { "kind": "before_edit", paths: Array<string>, } | { "kind": "after_edit", paths: Array<string>, } | { "kind": "after_other_tool" } | { "kind": "end_of_turn", closing_words: string | null, } | { "kind": "end" };

/**
 * An event, with what the assistant said of the tool call that it is about.
 */
export type HookReport = { 
/**
 * The assistant's id for the tool call, the same before and after it. Not every assistant gives one.
 */
step: string | null, 
/**
 * The assistant's id for the prompt that it is answering. Few give one, and a subagent's is left out.
 */
prompt_id: string | null, 
/**
 * What an edit tool replaced and wrote, in order. Empty where the assistant does not say, or says too much.
 */
edits: Array<ReportedEdit>, 
/**
 * When the hook began, in milliseconds since 1970. By it the engine tells that it has come to the event late.
 */
sent: number | null, 
/**
 * Before a command.
 */
shell: ShellSetting | null, 
/**
 * The assistant does not pass this hook's answer on to its model, so a hint must wait for a later one.
 */
is_answer_dropped: boolean, 
/**
 * The name of the one that really sent it, whoever's hook it ran.
 */
assistant: string, conversation: string, 
/**
 * Absolute. Each that lies in a watched repository gets the event.
 */
folders: Array<string>, moment: HookMoment, };

export type Hunk = { 
/**
 * Counted from 1.
 */
old_start: number, new_start: number, 
/**
 * Each starts with a space, `-` or `+`, and has no line feed; a carriage return stays.
 * A line that starts with `\` says that the one before it ends the file without a line feed.
 */
lines: Array<string>, };

/**
 * Takes in the histories and the memory of every copy in a folder. What is here already stays.
 */
export type ImportBackup = { 
/**
 * Absolute, or from `~`.
 */
folder: string, };

/**
 * Reads the past conversations about watched folders from one assistant's transcripts, or from all that Belay can read.
 */
export type ImportConversations = { client?: string | null, };

export type ImportOtama = { 
/**
 * Absolute.
 */
file: string, };

export type ImportResult = "imported" | "unchanged" | "waiting" | "failed";

export type ImportShadowgit = { 
/**
 * Absolute; by default where ShadowGit keeps its repos.json.
 */
file?: string | null, };

export type Imported = { entries: Array<ImportedEntry>, };

export type ImportedEntry = { 
/**
 * A repository's name, a setting's key, or the path of a transcript that was skipped.
 */
name: string, result: ImportResult, detail: string, };

export type LastPass = { 
/**
 * The newest run of the project's tests that passed.
 */
run: CommandRun | null, };

export type LaterChange = { 
/**
 * As in "reformatted", "put back" or "moved from src/a.ts".
 */
what: string, by: string, time: Moment, };

export type LeftOut = { path: string, reason: string, };

/**
 * What one command destroyed, or what was found gone at one look. It names things, and never holds their content.
 */
export type LossInfo = { id: string, repo: string, what: string, time: Moment, 
/**
 * The assistant whose tool call did it, `a rescue`, or `unknown`.
 */
by: string, 
/**
 * `SESSION/N`, or the session where it has no turns.
 */
turn: string | null, 
/**
 * When its spares are deleted.
 */
expires: Moment, };

/**
 * Newest first.
 */
export type LossList = { losses: Array<LossInfo>, };

export type MemoryConfig = { 
/**
 * Whether the prompts that assistants' hooks report are kept as sessions' goals.
 */
store_prompts: boolean, 
/**
 * Whether a hooked assistant is told, unasked, what it needs to know just then.
 */
hints: boolean, };

/**
 * Who approves a client's writes.
 */
export type Mode = "click" | "chat" | "read-only";

/**
 * A point in time: RFC 3339 in JSON, milliseconds since 1970 in SQLite.
 */
export type Moment = string;

/**
 * The only time that a token is shown: Belay keeps its hash.
 */
export type NewClient = { name: string, url: string, token: string, 
/**
 * Says what was asked for but waits for a click in the window.
 */
waiting: string | null, };

export type Outcome = "worked" | "failed" | "abandoned";

export type PathMatch = { path: string, deleted: boolean, };

export type Pending = { 
/**
 * Waiting for the person, oldest first.
 */
pending: Array<Request>, 
/**
 * Approved, and at work or waiting for the client's second call.
 */
running: Array<Request>, 
/**
 * The last few that ended, newest first.
 */
recent: Array<Request>, };

export type Plan = { 
/**
 * For [`ApplyPlan`].
 */
plan: string, preview: Preview, };

/**
 * Previews bringing losses back. No `ids` means all that [`GetLosses`] lists by default.
 */
export type PlanRescue = { repo: string, ids: Array<string>, };

/**
 * Previews the owner's own restore. No `paths` means everything.
 */
export type PlanRestore = { repo: string, at: string, paths: Array<string>, };

/**
 * Like [`PlanRestore`], for paths that history named and nobody typed. One that is neither in the snapshot nor in the
 * folder is passed over, and a lone one is followed through its renames.
 */
export type PlanRestoreFiles = { repo: string, at: string, paths: Array<string>, };

/**
 * Previews taking back what was applied. The files that have changed again since are the preview's `uncertain`.
 */
export type PlanTakeBack = { repo: string, applied: Applied, };

/**
 * Previews the owner's own undo of a session or a turn; by default, of the last session that changed something.
 */
export type PlanUndo = { repo: string, session?: string | null, };

/**
 * Previews the undo of one file of a [`GetWorkDiff`], or of one of its hunks.
 */
export type PlanUndoPart = { repo: string, session: string, path: string, 
/**
 * Where a renamed file was.
 */
old_path?: string | null, hunk?: Hunk | null, };

/**
 * Previews the owner's own undo of the newest turn that changed something: of one session, or of any.
 */
export type PlanUndoTurn = { repo: string, session?: string | null, };

/**
 * Exactly what would happen.
 */
export type Preview = { summary: string, 
/**
 * What stands for the summary above `commands`, which it does not repeat.
 */
heading: string | null, files: Array<FileDiff>, commands: Array<CommandPreview>, 
/**
 * Such as the hooks that will run, a snapshot from another branch, or bytes that history does not hold.
 */
warnings: Array<string>, left_alone: Array<LeftOut>, 
/**
 * For an undo: those of `files` that changed during the session, but not certainly by the assistant.
 */
uncertain: Array<string>, 
/**
 * For an undo: those of `files` that changed only while a command ran, when the person may have saved too.
 */
by_command: Array<string>, 
/**
 * Whether the person may leave some of `files` out. If so, `files` lists every one that would change.
 */
choosable: boolean, };

/**
 * Previews a commit, in the project's own repository, of one session's or turn's changes and no others.
 */
export type PreviewCommit = { repo: string, session: string, };

export type Progress = { done: number, total: number, };

export type ProjectsConfig = { project_roots: Array<string>, max_file_bytes: number, command_timeout_seconds: number, confirmation_ttl_seconds: number, allowed_commands: Array<string>, };

/**
 * Removes a file or folder from all history and from every index, under its earlier names too.
 */
export type Purge = { repo: string, path: string, };

export type Purged = { snapshots_rewritten: number, notes: Array<string>, };

/**
 * Of several repositories, only those in which something was found.
 */
export type Recalled = { answers: Array<RecalledIn>, };

export type RecalledIn = { repo: string, text: string, };

/**
 * Points a repository, with its history and its memory, at its folder's new place.
 */
export type Relink = { repo: string, 
/**
 * Absolute, or from `~`.
 */
path: string, };

export type Relinked = { repo: RepoStatus, notes: Array<string>, };

export type RemoveClient = { name: string, };

export type RemoveRepo = { repo: string, delete_history: boolean, };

export type RepoState = "reading" | "watching" | "polling" | "paused" | "offline" | "failing";

export type RepoStats = { name: string, snapshots: number, sessions: number, disk_bytes: number, hints: number, };

export type RepoStatus = { name: string, path: string, state: RepoState, git_dir: string, left_out: Array<LeftOut>, branch: string | null, 
/**
 * Of the first snapshot, an import or a full scan.
 */
progress: Progress | null, 
/**
 * Why it is failing, offline or polling.
 */
problem: string | null, warnings: Array<string>, last_snapshot: Moment | null, open_sessions: number, 
/**
 * For a worktree: the name of the repository that it belongs to.
 */
worktree_of: string | null, 
/**
 * A worktree that was removed. It is `offline`, and its history stays readable.
 */
archived: boolean, 
/**
 * What was destroyed lately and can come back, newest first.
 */
losses: Array<LossInfo>, 
/**
 * What history does not record and no spare holds either. Dependencies and build output are not listed.
 */
no_spare: Array<LeftOut>, };

/**
 * As the model asked for it. A tool may match loosely, or replace the text more than once.
 */
export type ReportedEdit = { 
/**
 * Absolute.
 */
path: string, 
/**
 * `None` when the whole file is written, and empty when lines are only added.
 */
old_text: string | null, new_text: string, };

/**
 * Something that waits, or waited, for the person: an assistant's action, or a setting that lets assistants do more.
 */
export type Request = { confirm_token: string, 
/**
 * For a setting: where the change came from.
 */
client: string, 
/**
 * Empty for a setting.
 */
repo: string, 
/**
 * The tool's name, `settings`, or for an assistant's own tool `own_command` or `own_edit`.
 */
tool: string, summary: string, 
/**
 * As [`Preview::heading`].
 */
heading: string | null, state: RequestState, folder: string, branch: string | null, 
/**
 * The goal of the client's open session.
 */
task: string | null, created: Moment, 
/**
 * None for a setting, which waits until it is answered.
 */
expires: Moment | null, can_undo: boolean, 
/**
 * What the person may grant together with the approval.
 */
grantable: GrantScope | null, 
/**
 * A running command's output or progress so far, or how the request ended.
 */
output: string, 
/**
 * Of a command that ran to its end.
 */
exit_code: number | null, 
/**
 * What did not go as previewed, such as a hook that changed a commit.
 */
warnings: Array<string>, };

export type RequestState = "pending" | "approved" | "running" | "done" | "denied" | "expired" | "stale" | "failed" | "interrupted";

export type RevokeGrant = { id: number, };

/**
 * Read-only git, as the `git_command` tool runs it but with nothing hidden and no token budget.
 */
export type RunGit = { repo: string, args: Array<string>, 
/**
 * On the project's own repository, and not on the history.
 */
project: boolean, };

/**
 * Writes the keys that differ from those in force into config.toml, and keeps the rest of the file as it is.
 */
export type SaveSettings = { config: Config, };

/**
 * Searches messages, the names of files, and code that once existed.
 */
export type Search = { repo: string, text: string, path?: string | null, since?: string | null, };

export type SearchResults = { 
/**
 * Snapshots whose message holds the text.
 */
messages: Array<Entry>, sessions: Array<SessionInfo>, 
/**
 * Files whose name holds the text, deleted ones too.
 */
paths: Array<PathMatch>, 
/**
 * Newest first.
 */
code: Array<Sighting>, 
/**
 * Says so when the index is behind, or when there are more matches than these.
 */
note: string | null, };

export type ServerConfig = { port: number, approval_wait_seconds: number, };

export type SessionInfo = { id: string, repo: string, client: string, goal: string, started: Moment, ended: Moment | null, 
/**
 * What the assistant claimed.
 */
outcome: Outcome | null, notes: string | null, 
/**
 * Belay saw its changes taken back, whatever was claimed.
 */
reverted: boolean, 
/**
 * It was read from the assistant's transcript. It has no snapshots, so their ids are empty, in its commands too.
 */
imported: boolean, start_snapshot: string, end_snapshot: string | null, commands: Array<CommandRun>, 
/**
 * The run that says how its tests and builds stand.
 */
result: CommandRun | null, 
/**
 * Oldest first. A session whose assistant has no hooks has none.
 */
turns: Array<TurnInfo>, 
/**
 * The project's own commits that hold its work, oldest first.
 */
commits: Array<CommitInfo>, };

/**
 * Newest first.
 */
export type Sessions = { sessions: Array<SessionInfo>, };

export type SetGuard = { 
/**
 * The assistant's, which is also its client's.
 */
name: string, level: GuardLevel, };

/**
 * Pauses or resumes one repository, or all of them.
 */
export type SetPaused = { repo?: string | null, paused: boolean, };

export type SettingProblem = { 
/**
 * Such as `history.settle_ms`.
 */
key: string, message: string, };

export type Settings = { file: string, 
/**
 * The settings in force.
 */
config: Config, defaults: Config, 
/**
 * What is wrong with the file, with its line.
 */
problem: string | null, 
/**
 * What the file asks for that waits for a click.
 */
waiting: Array<string>, };

export type SettingsCheck = { problems: Array<SettingProblem>, };

/**
 * How a command is about to be run.
 */
export type ShellSetting = { 
/**
 * Absolute.
 */
cwd: string, is_powershell: boolean, 
/**
 * Those of the assistant's variables that the command names. They are never stored.
 */
variables: { [key in string]: string }, };

/**
 * A stretch of time in which a file held a text.
 */
export type Sighting = { path: string, appeared: Entry, 
/**
 * None while it is still there.
 */
vanished: Entry | null, 
/**
 * The last snapshot that holds it: the one to restore.
 */
last_seen: string, 
/**
 * The number of the first line of `excerpt`, in `last_seen`.
 */
line: number, excerpt: Array<string>, };

export type StandUp = { 
/**
 * The earlier day first.
 */
days: Array<WorkingDay>, 
/**
 * The same, to paste.
 */
text: string, };

export type Stats = { repos: Array<RepoStats>, database_bytes: number, tools: Array<ToolStats>, };

export type Status = { 
/**
 * The MCP address; empty until the server listens.
 */
url: string, version: string, front: Front, home: string, repos: Array<RepoStatus>, 
/**
 * What is wrong outside any one repository, such as a broken config.toml.
 */
problems: Array<string>, 
/**
 * That secrets are copied, where to, and how to switch that off. Nothing if spares are off.
 */
spares_notice: string | null, 
/**
 * Whether this is the first start of a Belay that keeps spares, so that the person must be shown that notice.
 */
spares_are_new: boolean, 
/**
 * Of `backup_to`, or else of the folder that was backed up to last.
 */
backup: BackupStatus | null, moves: Array<FolderMove>, };

/**
 * Ends a running command or bisection, or withdraws an approval that has not been used.
 */
export type StopAction = { confirm_token: string, };

export type Timeline = { entries: Array<Entry>, 
/**
 * The sessions that the entries name.
 */
sessions: Array<SessionInfo>, next: number | null, };

export type ToolSet = "all" | "history";

/**
 * Tokens are an estimate: one for each 4 bytes.
 */
export type ToolStats = { tool: string, calls: number, estimated_tokens_served: number, 
/**
 * Of the whole files that those answers covered.
 */
estimated_tokens_of_whole_files: number, };

/**
 * One prompt, and the work that answered it.
 */
export type TurnInfo = { 
/**
 * `SESSION/N`, counted from 1. It is taken wherever a session's id is.
 */
id: string, 
/**
 * None if no prompt was seen, or it is not stored.
 */
prompt: string | null, closing_words: string | null, started: Moment, 
/**
 * The time of the snapshot that it started from, which its prompt may have caused.
 */
since: Moment, 
/**
 * None while it is running.
 */
ended: Moment | null, 
/**
 * The files that it changed.
 */
files: Array<string>, 
/**
 * Those of `files` in which its git command swept away uncommitted work that was not its own.
 */
swept: Array<string>, 
/**
 * Files that changed meanwhile, perhaps by this turn.
 */
unknown_files: Array<string>, 
/**
 * The run that says how its tests and builds stand.
 */
result: CommandRun | null, 
/**
 * What Belay told it unasked, oldest first.
 */
hints: Array<HintInfo>, };

export type UpdateClient = { name: string, access: Access, };

export type WaitUntilRead = { repo: string, };

export type Why = { 
/**
 * The lines in order, in runs that have one origin.
 */
parts: Array<WhyPart>, 
/**
 * Why the answer may be incomplete.
 */
notes: Array<string>, 
/**
 * All of it in words, as the tool `why` gives it.
 */
text: string, };

export type WhyCommit = { id: string, author: string, subject: string, body: string, };

export type WhyPart = { 
/**
 * The number of the first of `lines`.
 */
line: number, lines: Array<string>, writer: Writer, 
/**
 * The writer in words, as in "by session-3fa9c01b7e/4 of codex".
 */
by: string, 
/**
 * When they were written or committed; if that is not known, when Belay first saw them.
 */
time: Moment, 
/**
 * The snapshot in which they first stood; none for a commit.
 */
snapshot: string | null, 
/**
 * The file that they were written in, if that was another.
 */
first_path: string | null, 
/**
 * The turn that wrote them, or for an `unknown` writer each that may have.
 */
turns: Array<WhyTurn>, commit: WhyCommit | null, 
/**
 * The first of the lines that they replaced.
 */
before: Array<string>, 
/**
 * How many more they replaced.
 */
more_before: number, 
/**
 * What has been done to them since, short of rewriting them, oldest first.
 */
later: Array<LaterChange>, };

/**
 * A turn, or a session that has no turns.
 */
export type WhyTurn = { 
/**
 * `SESSION/N`, or the session's id.
 */
id: string, client: string, prompt: string, closing_words: string | null, 
/**
 * The run that says how its tests and builds stood. It says nothing of lines that were written after it.
 */
result: CommandRun | null, };

/**
 * One day in one repository and its worktrees. Each item is a line of text.
 */
export type WorkingDay = { 
/**
 * In local time, as in `2026-03-14`.
 */
date: string, repo: string, done: Array<string>, 
/**
 * Conversations that changed no file.
 */
looked_into: Array<string>, committed: Array<string>, 
/**
 * Checks that failed that day, and have not been run to another result since.
 */
still_failing: Array<string>, taken_back: Array<string>, };

export type WorktreeHistories = { worktrees: Array<string>, };

export type Writer = "assistant" | "person" | "commit" | "unknown";
