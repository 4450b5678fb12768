//! The commands and their flags.

use std::path::PathBuf;

use belay_engine::api::{GuardLevel, Mode, ToolSet};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

const EXAMPLES: &str = "Examples:
  belay add ~/code/api                         record every save in a folder
  belay connect claude-code --hooks            give an assistant that history
  belay restore src/auth.ts --at '1 hour ago'  get a file back
  belay undo --turn                            take back an assistant's last turn

REPO is a repository's name, or a path inside it. Without one, the current folder decides.
AT is a snapshot id, a git revision (HEAD~3), a session id, or a time ('2 hours ago', 'yesterday 14:00').";

/// Records every save of your projects, and lets AI assistants read that history.
#[derive(Parser)]
#[command(name = "belay", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the answer as one JSON object
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
    /// Use the Belay that stores in this folder, as BELAY_HOME does
    #[arg(long, global = true, value_name = "DIR", display_order = 101)]
    pub home: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the engine and serve MCP, without the desktop app
    #[command(after_help = "Example:\n  belay serve --port 0")]
    Serve {
        /// In place of the port in config.toml; 0 picks a free one
        #[arg(long, value_name = "N")]
        port: Option<u16>,
    },
    /// Start recording a folder
    #[command(after_help = "Example:\n  belay add ~/code/api --name api-service")]
    Add {
        path: PathBuf,
        /// By default the folder's name
        #[arg(long)]
        name: Option<String>,
    },
    /// Stop recording a repository, and keep its history
    #[command(after_help = "Example:\n  belay remove api-service")]
    Remove {
        repo: String,
        /// Delete its history too
        #[arg(long)]
        delete_history: bool,
    },
    /// Point a repository, with its history and memory, at its folder's new place
    #[command(after_help = "Example:\n  belay relink api-service ~/work/api")]
    Relink { repo: String, path: PathBuf },
    /// Stop recording until `resume`
    #[command(after_help = "Example:\n  belay pause api-service")]
    Pause(OneOrAll),
    /// Record again, starting with what changed meanwhile
    #[command(after_help = "Example:\n  belay resume --all")]
    Resume(OneOrAll),
    /// Show the MCP address, each repository's state, and what is left out
    #[command(after_help = "Example:\n  belay status --json")]
    Status,
    /// List snapshots, newest first
    #[command(after_help = "Examples:\n  belay log api-service -n 50\n  belay log src/auth.ts")]
    Log(Log),
    /// Compare two snapshots; by default, the newest and the one before
    #[command(
        override_usage = "belay diff [OPTIONS] [REPO] [FROM [TO]]",
        after_help = "Examples:\n  belay diff '2 hours ago'\n  belay diff api-service HEAD~5 HEAD --stat"
    )]
    Diff {
        /// REPO, then FROM and TO in any form of AT; TO is the present by default
        #[arg(value_name = "WORDS", num_args = 0..=3)]
        words: Vec<String>,
        /// Only this file or folder, from the repository's root
        #[arg(long)]
        path: Option<String>,
        /// List the files without their lines
        #[arg(long)]
        stat: bool,
    },
    /// Find when a text appeared and vanished
    #[command(
        override_usage = "belay search [OPTIONS] [REPO] <TEXT>",
        after_help = "Example:\n  belay search retryWithBackoff --since yesterday"
    )]
    Search {
        /// REPO, then the text
        #[arg(value_name = "WORDS", required = true, num_args = 1..=2)]
        words: Vec<String>,
        /// Only from this time on
        #[arg(long, value_name = "AT")]
        since: Option<String>,
    },
    /// Tell who wrote some lines, at which prompt, and what stood there before
    #[command(
        override_usage = "belay why [OPTIONS] [REPO] <FILE:LINE[-END]>",
        after_help = "Examples:\n  belay why src/auth.ts:40\n  belay why api-service src/auth.ts:40-52 --at yesterday"
    )]
    Why {
        /// REPO, then the file and its lines
        #[arg(value_name = "WORDS", required = true, num_args = 1..=2)]
        words: Vec<String>,
        /// The lines of the file as it was then
        #[arg(long)]
        at: Option<String>,
    },
    /// Run read-only git on the history
    #[command(
        override_usage = "belay git [OPTIONS] [REPO] <ARGS>...",
        after_help = "Example:\n  belay git api-service log --oneline --since='1 hour ago'"
    )]
    Git {
        /// On the project's own repository instead
        #[arg(long)]
        project: bool,
        /// REPO, then git's subcommand and its arguments
        #[arg(value_name = "ARGS", required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<String>,
    },
    /// Bring files back as they were, after a preview
    #[command(
        override_usage = "belay restore [OPTIONS] --at <AT> [REPO] [PATH]...",
        after_help = "Examples:\n  belay restore src/auth.ts --at '1 hour ago'\n  \
                      belay restore api-service --at 'yesterday 14:00' --to /tmp/yesterday"
    )]
    Restore {
        /// Files and folders, from the current folder or from the root of a REPO named first; none means everything
        #[arg(value_name = "PATH")]
        words: Vec<String>,
        /// The snapshot to take them from
        #[arg(long)]
        at: String,
        /// Write into this new folder, and leave the project alone
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Take back a session's changes and keep later work, after a preview
    #[command(
        override_usage = "belay undo [OPTIONS] [REPO] [SESSION]",
        after_help = "Example:\n  belay undo --leave-out README.md"
    )]
    Undo {
        /// REPO, then a session's or a turn's id from `belay sessions`; by default the last session that changed a file
        #[arg(value_name = "WORDS", num_args = 0..=2)]
        words: Vec<String>,
        /// Take back only the newest turn that changed a file
        #[arg(long)]
        turn: bool,
        /// Keep this file as it is; spell it as the preview does
        #[arg(long, value_name = "PATH")]
        leave_out: Vec<String>,
        #[command(flatten)]
        consent: Consent,
    },
    /// List what was destroyed lately, or bring it back after a preview: secrets, ignored files, branches, .git
    #[command(override_usage = "belay rescue [OPTIONS] [REPO] [ID]...", after_help = "Example:\n  belay rescue --all")]
    Rescue(Rescue),
    /// List assistants' sessions, newest first
    #[command(after_help = "Example:\n  belay sessions api-service")]
    Sessions {
        repo: Option<String>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Ask what earlier sessions tried; with no question, give an account of the last working day
    #[command(
        override_usage = "belay recall [OPTIONS] [REPO] [QUESTION]",
        after_help = "Examples:\n  belay recall\n  belay recall api-service 'why does login time out?'"
    )]
    Recall(Recall),
    /// Delete a session's prompts, notes and command output; its snapshots stay
    #[command(after_help = "Example:\n  belay forget SESSION")]
    Forget { session: String },
    /// Put Belay into an assistant's settings
    #[command(after_help = "Examples:\n  belay connect\n  \
                            belay connect claude-code --hooks --guard loss\n  belay connect my-agent --print")]
    Connect {
        /// The assistant; with none, lists those that Belay knows
        client: Option<String>,
        /// Also record its prompts, edits and commands, where it has hooks
        #[arg(long, requires = "client", conflicts_with = "print")]
        hooks: bool,
        /// Ask you before its own tools destroy what Belay could not bring back (loss), and its own questions too (all)
        #[arg(long, requires = "client", conflicts_with = "print", value_parser = guard_level())]
        guard: Option<GuardLevel>,
        /// `history` leaves out the write tools that it has of its own
        #[arg(long, requires = "client", value_parser = tool_set())]
        tools: Option<ToolSet>,
        /// Edit nothing, and show what to paste; takes any name
        #[arg(long, requires = "client")]
        print: bool,
    },
    /// Take Belay out of an assistant's settings, and revoke its token
    #[command(after_help = "Example:\n  belay disconnect cursor")]
    Disconnect { client: String },
    /// Make, list and revoke clients' tokens
    #[command(subcommand, after_help = "Example:\n  belay client add voice --mode chat --json")]
    Client(ClientCommand),
    /// List what waits for approval, or preview one request
    #[command(after_help = "Examples:\n  belay pending\n  belay pending TOKEN")]
    Pending { token: Option<String> },
    /// Approve a request; only against `belay serve`
    #[command(after_help = "Example:\n  belay approve TOKEN --grant 30")]
    Approve {
        token: String,
        /// Also allow this client's file edits, or this exact command, for so many minutes
        #[arg(long, value_name = "MINUTES")]
        grant: Option<u32>,
        /// Keep this file out of an undo
        #[arg(long, value_name = "PATH")]
        leave_out: Vec<String>,
    },
    /// Deny a request
    #[command(after_help = "Example:\n  belay deny TOKEN --reason 'use the existing function'")]
    Deny {
        token: String,
        /// Told to the assistant
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// End an approved command or bisection that is still running
    #[command(after_help = "Example:\n  belay stop TOKEN")]
    Stop { token: String },
    /// List what clients may do without further approval
    #[command(after_help = "Example:\n  belay grants --revoke 3")]
    Grants {
        /// End this grant now
        #[arg(long, value_name = "ID")]
        revoke: Option<u64>,
    },
    /// List requests, decisions, refusals and results, newest first
    #[command(after_help = "Example:\n  belay audit --client cursor -n 100")]
    Audit {
        /// By default all of them
        repo: Option<String>,
        /// Only this client's
        #[arg(long)]
        client: Option<String>,
        /// Only this tool's
        #[arg(long)]
        tool: Option<String>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Bring a second copy of the histories and the database up to date
    #[command(after_help = "Example:\n  belay backup /media/disk/belay")]
    Backup {
        /// On another disk; `backup_to` in config.toml does this every hour
        dir: PathBuf,
    },
    /// Take in a backup, move over from another tool, or read assistants' past conversations
    #[command(
        subcommand,
        after_help = "Examples:\n  belay import backup /media/disk/belay\n  belay import conversations\n  \
                      belay import shadowgit\n  belay import otama ~/otama.toml"
    )]
    Import(Import),
    /// Pack history, and thin what is past its size cap
    #[command(after_help = "Example:\n  belay compact --all")]
    Compact(OneOrAll),
    /// Remove a file or folder from all history, for good
    #[command(after_help = "Example:\n  belay purge api-service config/keys.json --yes")]
    Purge {
        repo: String,
        /// From the repository's root
        path: String,
        #[command(flatten)]
        consent: Consent,
    },
    /// Check histories, the database and assistants' entries, and repair them
    #[command(after_help = "Example:\n  belay doctor --fix")]
    Doctor {
        /// Also repair assistants' settings files, without asking
        #[arg(long)]
        fix: bool,
    },
    /// Count snapshots, sessions, disk and tokens served
    #[command(after_help = "Example:\n  belay stats api-service")]
    Stats {
        /// By default all of them
        repo: Option<String>,
    },
    /// Bridge a client that only speaks stdio; takes its token from BELAY_TOKEN
    #[command(after_help = "Example:\n  BELAY_TOKEN=TOKEN belay stdio")]
    Stdio,
    /// Take in an assistant's hook from stdin; always exits 0
    #[command(after_help = "Example:\n  belay hook claude-code < event.json")]
    Hook {
        /// The assistant, as `belay connect` names it
        client: String,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  belay completions zsh > ~/.zfunc/_belay")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum ClientCommand {
    /// Make a token, which is shown only this once
    Add {
        name: String,
        #[command(flatten)]
        rights: Rights,
    },
    /// Change what a client may do, and keep its token
    Set {
        name: String,
        #[command(flatten)]
        rights: Rights,
        /// Lift its limit to some repositories
        #[arg(long, conflicts_with = "repo")]
        all_repos: bool,
        /// When its own tools wait for you: never, before a loss, or also where it would ask
        #[arg(long, value_parser = guard_level())]
        guard: Option<GuardLevel>,
    },
    /// List the clients
    List,
    /// Revoke a client's token
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum Import {
    /// Read past conversations about the watched folders from assistants' own transcripts
    Conversations {
        /// claude-code, codex or gemini; by default all three
        client: Option<String>,
    },
    /// Take in the histories and the memory that `belay backup` copied, here or on a new machine
    Backup { dir: PathBuf },
    /// Add ShadowGit's projects, with their history
    Shadowgit {
        /// By default where ShadowGit keeps it
        repos_json: Option<PathBuf>,
    },
    /// Take over the [projects] table of an otama.toml
    Otama { toml: PathBuf },
}

#[derive(Args)]
pub struct Rights {
    /// Who approves its writes: you (click, the default), the assistant after asking you (chat), or nobody
    #[arg(long, value_parser = named::<Mode>(&["click", "chat", "read-only"]))]
    pub mode: Option<Mode>,
    /// `history` leaves out the write tools that coding assistants have of their own
    #[arg(long, value_parser = tool_set())]
    pub tools: Option<ToolSet>,
    /// Limit it to this repository; may be repeated
    #[arg(long)]
    pub repo: Vec<String>,
}

#[derive(Args)]
pub struct OneOrAll {
    /// By default the one that holds the current folder, or all of them outside any
    pub repo: Option<String>,
    /// Every repository
    #[arg(long, conflicts_with = "repo")]
    pub all: bool,
}

#[derive(Args)]
pub struct Log {
    /// A repository, or a file or folder in one
    #[arg(value_name = "REPO")]
    pub target: Option<String>,
    /// Only saves of this file or folder, from the repository's root
    #[arg(long)]
    pub path: Option<String>,
    /// Only this session's
    #[arg(long)]
    pub session: Option<String>,
    /// Every save, and not only the main line
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub limit: Limit,
}

#[derive(Args)]
pub struct Recall {
    /// REPO, or a file or folder in one, then the question; outside any repository, all of them are asked
    #[arg(value_name = "WORDS")]
    pub words: Vec<String>,
    /// Every repository
    #[arg(long)]
    pub all: bool,
    /// Allow a longer answer to a question
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_tokens: Option<u32>,
}

#[derive(Args)]
pub struct Limit {
    /// List at most this many
    #[arg(short = 'n', long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: u32,
}

#[derive(Args)]
pub struct Rescue {
    /// REPO, then the ids of the losses to bring back; with none, they are listed
    #[arg(value_name = "WORDS")]
    pub words: Vec<String>,
    /// Bring back every loss
    #[arg(long)]
    pub all: bool,
    /// Also list what ordinary work replaced, such as a secret before your own edit
    #[arg(long, conflicts_with = "all")]
    pub earlier: bool,
    /// Bring nothing back, and stop mentioning these losses
    #[arg(long, conflicts_with = "earlier")]
    pub dismiss: bool,
    #[command(flatten)]
    pub consent: Consent,
}

#[derive(Args)]
pub struct Consent {
    /// Do not ask first
    #[arg(short, long)]
    pub yes: bool,
}

fn guard_level() -> impl TypedValueParser<Value = GuardLevel> {
    named(&["off", "loss", "all"])
}

fn tool_set() -> impl TypedValueParser<Value = ToolSet> {
    named(&["all", "history"])
}

/// Parses one of the engine's choices by the name that it has in JSON.
fn named<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}
