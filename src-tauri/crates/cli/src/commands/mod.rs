//! Each command turns its arguments into the engine's calls, and their answers into text.

mod approvals;
mod assistants;
mod backup;
mod changes;
mod clients;
mod history;
mod recall;
mod repos;
mod rescue;
mod restore;
mod serve;
mod upkeep;
mod why;

use anyhow::Result;
use belay_engine::api::{Approve, Connect, Deny, GetAudit, RevokeGrant, StopAction};

use crate::args::Command;
use crate::terminal::Terminal;

pub fn run(terminal: &Terminal, command: Command) -> Result<()> {
    match command {
        Command::Serve { port } => serve::serve(terminal.home.clone(), port),
        Command::Add { path, name } => repos::add(terminal, &path, name),
        Command::Remove { repo, delete_history } => repos::remove(terminal, &repo, delete_history),
        Command::Relink { repo, path } => repos::relink(terminal, &repo, &path),
        Command::Backup { dir } => backup::run(terminal, &dir),
        Command::Pause(choice) => repos::set_paused(terminal, choice, true),
        Command::Resume(choice) => repos::set_paused(terminal, choice, false),
        Command::Status => repos::status(terminal),
        Command::Import(source) => repos::import(terminal, source),
        Command::Log(log) => history::log(terminal, log),
        Command::Diff { words, path, stat } => changes::diff(terminal, &words, path, stat),
        Command::Search { words, since } => history::search(terminal, words, since),
        Command::Why { words, at } => why::run(terminal, words, at),
        Command::Git { project, words } => history::git(terminal, &words, project),
        Command::Sessions { repo, limit } => history::sessions(terminal, repo, limit.limit),
        Command::Recall(arguments) => recall::run(terminal, arguments),
        Command::Forget { session } => backup::forget(terminal, session),
        Command::Restore { words, at, to: Some(to), .. } => restore::export(terminal, &words, at, &to),
        Command::Restore { words, at, to: None, consent } => restore::restore(terminal, &words, at, &consent),
        Command::Undo { words, turn, leave_out, consent } => restore::undo(terminal, &words, turn, leave_out, &consent),
        Command::Rescue(arguments) => rescue::run(terminal, arguments),
        Command::Connect { client: None, .. } => assistants::list(terminal),
        Command::Connect { client: Some(assistant), hooks, guard, tools, print } => {
            assistants::connect(terminal, Connect { assistant, hooks, tools, print }, guard)
        }
        Command::Disconnect { client } => assistants::disconnect(terminal, client),
        Command::Client(command) => clients::run(terminal, command),
        Command::Pending { token: None } => approvals::pending(terminal),
        Command::Pending { token: Some(token) } => approvals::preview(terminal, token),
        Command::Approve { token, grant, leave_out } => {
            let leave_out = Some(leave_out).filter(|paths| !paths.is_empty());
            terminal.act(Approve { confirm_token: token, leave_out, grant_minutes: grant }, "Approved.")
        }
        Command::Deny { token, reason } => terminal.act(Deny { confirm_token: token, reason }, "Denied."),
        Command::Stop { token } => terminal.act(StopAction { confirm_token: token }, "Stopped."),
        Command::Grants { revoke: None } => approvals::grants(terminal),
        Command::Grants { revoke: Some(id) } => terminal.act(RevokeGrant { id }, "Revoked."),
        Command::Audit { repo, client, tool, limit } => {
            let repo = terminal.repo_name_if_given(repo)?;
            approvals::audit(terminal, GetAudit { repo, client, tool, limit: Some(limit.limit), ..Default::default() })
        }
        Command::Compact(choice) => upkeep::compact(terminal, choice),
        Command::Purge { repo, path, consent } => upkeep::purge(terminal, &repo, path, &consent),
        Command::Doctor { fix } => upkeep::doctor(terminal, fix),
        Command::Stats { repo } => upkeep::stats(terminal, repo),
        Command::Stdio => crate::bridge::run(terminal.home.clone()),
        Command::Hook { client } => {
            crate::hook::run(terminal.home.clone(), &client);
            Ok(())
        }
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut crate::definition(), "belay", &mut script);
            Ok(crate::output::bytes(&script)?)
        }
    }
}
