//! `belay hook`: passes on what an assistant reports, and stands in its way only as its guard says.

mod guard;

use std::io::{self, Read};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use belay_assistants::{
    HOOK_PATIENCE, Heard, HookAnswer, HookMoment, HookReport, Machine, Notebook, Product, read_hook,
};
use belay_engine::Home;
use belay_engine::text::clip_middle;
use belay_server::{ConnectError, Owner};
use serde_json::Value;

use crate::output;

/// Some assistants give the last hook of a conversation one second.
const PATIENCE_AT_END: Duration = Duration::from_millis(700);

/// Enough to hand an event over, for an engine that was too busy to answer the guard.
const PATIENCE_WHEN_OVERDUE: Duration = Duration::from_millis(200);

/// An edit's event holds the whole file. One past this size is dropped, not held in memory.
const LARGEST_INPUT: u64 = 64 * 1024 * 1024;

/// Far more than the engine keeps of any text, so the seam of a cut is never stored.
const LONGEST_TEXT: usize = 128 * 1024;

const NOT_RUNNING: &str = "Belay is not running, so this folder is not recorded and has no history to offer, and its guard blocks nothing. \
                           The person can open the Belay app or run `belay serve`.";

pub fn run(home: Home, assistant: &str) {
    let log = Log { home: home.clone(), assistant: assistant.into() };
    let (input, sender, mut heard) = match read(assistant) {
        Ok(read) => read,
        Err(error) => return log.failure(format_args!("{error:#}")),
    };
    heard.reports.iter_mut().for_each(guard::add_variables);
    // The tool's step begins only after this, so that what the person saves while they are asked stays theirs.
    let now = || jiff::Timestamp::now().as_millisecond();
    let began = now();
    let (sent, patience) = match guard::ask(&home, assistant, sender, &heard, &log) {
        guard::Outcome::Ruled(ruling) => return print(&sender.rule(&input, &ruling), &log),
        _ if heard.is_question => return,
        guard::Outcome::Open => (now(), if heard.is_the_end() { PATIENCE_AT_END } else { HOOK_PATIENCE }),
        guard::Outcome::Overdue => (began, PATIENCE_WHEN_OVERDUE),
    };
    heard.reports.iter_mut().for_each(|report| report.sent = Some(sent));
    let delivery_log = log.clone();
    let context = within(patience, move || deliver(&home, sender, heard, &delivery_log)).unwrap_or_else(|| {
        log.failure(format_args!("Belay did not answer within {patience:?}"));
        None
    });
    if let Some(reply) = sender.reply(&input, context.as_deref()) {
        print(&reply, &log);
    }
}

fn print(reply: &Value, log: &Log) {
    if let Err(error) = output::bytes(format!("{reply}\n").as_bytes()) {
        log.failure(format_args!("could not reply: {error}"));
    }
}

/// No error here quotes the input.
fn read(assistant: &str) -> Result<(Value, &'static dyn Product, Heard)> {
    let assistant = assistant.to_owned();
    let work = move || {
        let mut bytes = Vec::new();
        io::stdin().take(LARGEST_INPUT).read_to_end(&mut bytes).context("could not read its input")?;
        // On Windows, PowerShell puts a byte-order mark first.
        let input = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
            .with_context(|| format!("its input of {} bytes is not JSON", bytes.len()))?;
        let (sender, heard) =
            read_hook(&assistant, &Machine::from_environment()?, &input).map_err(|why| anyhow!(why))?;
        Ok((input, sender, heard))
    };
    within(HOOK_PATIENCE, work).with_context(|| format!("its input did not end within {HOOK_PATIENCE:?}"))?
}

/// Gives what the model is to be told.
fn deliver(home: &Home, sender: &dyn Product, heard: Heard, log: &Log) -> Option<String> {
    let send = |report: HookReport| {
        let is_start = report.event.moment == HookMoment::Start;
        let answer = Owner::connect(home).and_then(|owner| owner.call(clipped(report)).map_err(ConnectError::Failed));
        answer.unwrap_or_else(|error| {
            log.failure(error.to_string().lines().next().unwrap_or_default());
            let is_stopped = matches!(error, ConnectError::NotRunning);
            HookAnswer { briefing: (is_start && is_stopped).then(|| NOT_RUNNING.into()) }
        })
    };
    let (context, noted) = heard.deliver(&Notebook::of(sender, home.data_dir()), send);
    if let Err(error) = noted {
        log.failure(format_args!("could not note what it has passed on: {error}"));
    }
    context
}

fn clipped(mut report: HookReport) -> HookReport {
    let texts = match &mut report.event.moment {
        HookMoment::Prompt { prompt } => vec![prompt],
        HookMoment::BeforeCommand { command } => vec![command],
        HookMoment::AfterCommand { command, output, .. } => vec![command, output],
        HookMoment::EndOfTurn { closing_words } => closing_words.iter_mut().collect(),
        _ => Vec::new(),
    };
    texts.into_iter().for_each(|text| *text = clip_middle(text, LONGEST_TEXT).into_owned());
    report
}

/// An assistant shows a hook's stderr to the person or to the model, so failures go to Belay's log.
#[derive(Clone)]
struct Log {
    home: Home,
    assistant: String,
}

impl Log {
    fn failure(&self, cause: impl std::fmt::Display) {
        // A hook that has outlived Belay does not make it a home again.
        if self.home.data_dir().exists() && belay_engine::start_log(&self.home).is_ok() {
            tracing::warn!("the hook of {} failed: {cause}", self.assistant.escape_debug());
        }
    }
}

/// Nothing if the work takes longer, or panics. Its thread ends with the process.
fn within<T: Send + 'static>(patience: Duration, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (sender, result) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(work()))).ok()?;
    result.recv_timeout(patience).ok()
}

#[cfg(test)]
mod tests {
    use belay_assistants::HookEvent;

    use super::*;

    #[test]
    fn a_huge_prompt_keeps_its_start_and_end() {
        let moment = HookMoment::Prompt { prompt: format!("a{}z", "新".repeat(LONGEST_TEXT)) };
        let event = HookEvent { assistant: "any".into(), conversation: "one".into(), folders: Vec::new(), moment };
        let HookMoment::Prompt { prompt } = clipped(event.into()).event.moment else { panic!("another moment") };
        assert!(prompt.starts_with("a新") && prompt.ends_with("新z") && prompt.len() < LONGEST_TEXT + 10);
    }
}
