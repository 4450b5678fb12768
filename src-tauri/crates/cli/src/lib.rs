//! The `belay` command: a thin front on whichever engine is running.

mod args;
mod bridge;
mod commands;
mod help;
mod hook;
mod output;
mod scope;
mod terminal;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use belay_engine::Home;
use clap::{CommandFactory, FromArgMatches};

use args::Arguments;
use terminal::Terminal;

/// Exits 0 on success, 1 on failure and 2 on a wrong call.
pub fn run() -> ExitCode {
    let arguments = definition().try_get_matches().and_then(|words| Arguments::from_arg_matches(&words));
    let code = match arguments.map(dispatch) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) => 0,
        Ok(Err(error)) => {
            output::report_error(&format!("{error:#}"));
            1
        }
        Err(usage) => {
            drop(usage.print());
            if usage.use_stderr() { 2 } else { 0 }
        }
    };
    // An assistant shows a hook's failure to the person, and takes exit code 2 as "block the prompt".
    ExitCode::from(if is_hook_call() { 0 } else { code })
}

/// The command line's definition, from which completions are made and the manual is checked.
pub fn definition() -> clap::Command {
    help::grouped(Arguments::command())
}

fn is_hook_call() -> bool {
    let words = definition().ignore_errors(true).try_get_matches();
    words.is_ok_and(|words| words.subcommand_name() == Some("hook"))
}

fn dispatch(Arguments { command, json, home }: Arguments) -> Result<()> {
    let home = match home {
        Some(folder) => Home::at(scope::absolute(folder)?),
        None => Home::from_environment()?,
    };
    commands::run(&Terminal { home, json }, command)
}
