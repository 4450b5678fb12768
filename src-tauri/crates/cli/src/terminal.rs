//! What every command works with: the owner's channel on one side, and a person or a script on the other.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, bail};
use belay_engine::Home;
use belay_engine::api::{Call, GetStatus, RepoStatus};
use belay_server::Owner;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::args::Consent;
use crate::output::{self, PLAIN, Page};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(150);

pub struct Terminal {
    pub home: Home,
    pub json: bool,
}

impl Terminal {
    pub fn call<C: Call>(&self, request: C) -> Result<C::Answer> {
        Ok(Owner::connect(&self.home)?.call(request)?)
    }

    pub fn repos(&self) -> Result<Vec<RepoStatus>> {
        Ok(self.call(GetStatus {})?.repos)
    }

    /// Makes a long call. A terminal shows a spinner meanwhile, or a bar while the engine counts its work.
    pub fn call_with_progress<C: Call>(&self, label: &str, repo: Option<&str>, request: C) -> Result<C::Answer> {
        if !io::stderr().is_terminal() {
            return self.call(request);
        }
        let spinning = ProgressStyle::with_template("{spinner} {msg} ({elapsed})")?;
        let counting = ProgressStyle::with_template("{spinner} {msg} {wide_bar} {human_pos}/{human_len}")?;
        let (working, finished) = mpsc::channel::<()>();
        std::thread::scope(|threads| {
            threads.spawn(move || {
                let bar = ProgressBar::no_length().with_style(spinning.clone()).with_message(label.to_owned());
                while finished.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    let repos = self.repos().unwrap_or_default();
                    let mut ours = repos.iter().filter(|status| repo.is_none_or(|name| name == status.name));
                    let progress = ours.find_map(|status| status.progress).filter(|progress| progress.total > 0);
                    bar.set_style(if progress.is_some() { &counting } else { &spinning }.clone());
                    if let Some(progress) = progress {
                        bar.set_length(progress.total);
                        bar.set_position(progress.done);
                    }
                    bar.tick();
                }
                bar.finish_and_clear();
            });
            let answer = self.call(request);
            drop(working);
            answer
        })
    }

    /// Prints the answer itself for `--json`, and otherwise what `describe` makes of it.
    pub fn show<T: Serialize>(&self, answer: &T, describe: impl FnOnce(&mut Page)) -> Result<()> {
        if self.json {
            return output::json(answer);
        }
        let mut page = Page::default();
        describe(&mut page);
        Ok(page.print()?)
    }

    /// Makes a call, and says in a line that it is done.
    pub fn act<C: Call>(&self, request: C, done: impl std::fmt::Display) -> Result<()> {
        self.show(&self.call(request)?, |page| page.line(PLAIN, done))
    }
}

/// Anything but a yes, the end of input included, is a no.
pub fn ask(question: &str) -> Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !io::stdin().is_terminal() {
        writeln!(io::stderr())?;
    }
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

impl Consent {
    pub fn require(&self, question: &str) -> Result<()> {
        if !self.yes && !ask(question)? {
            bail!("nothing was changed\nAnswer y, or pass --yes.");
        }
        Ok(())
    }
}
