//! Asks the engine whether a tool may run, and waits with it for the person.

use std::time::{Duration, Instant};

use belay_assistants::{HOOK_PATIENCE, Heard, HookMoment, HookReport, Product, Ruling};
use belay_engine::Home;
use belay_engine::api::{AwaitGuard, Call, GuardAnswer, GuardTool};
use belay_server::{ConnectError, Owner};

use super::{Log, within};

/// Where a shell keeps temporary files, and who it runs as.
const ALWAYS_PASSED: [&str; 3] = ["TMPDIR", "TEMP", "USER"];
/// An engine that is slow to answer is not yet one that has stopped, and the person may be reading the request.
const PATIENCE_WHILE_WAITING: Duration = Duration::from_secs(10);

const DO_NOT_RETRY: &str = "Do not try to do the same in another way. Ask the person how to go on.";

/// The hook has the assistant's variables, and so most of its shell's. Only those that a command names are passed on.
pub fn add_variables(report: &mut HookReport) {
    if let (HookMoment::BeforeCommand { command }, Some(shell)) = (&report.event.moment, &mut report.shell) {
        let all = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        shell.variables = all.filter(|(name, _)| ALWAYS_PASSED.contains(&&**name) || command.contains(name)).collect();
    }
}

pub enum Outcome {
    Ruled(Ruling),
    /// It is left to the assistant, as with the guard off or Belay stopped.
    Open,
    /// The same, and the assistant has waited for a busy engine as long as it should.
    Overdue,
}

pub fn ask(home: &Home, client: &str, sender: &dyn Product, heard: &Heard, log: &Log) -> Outcome {
    let Some(guarding) = sender.guarding() else { return Outcome::Open };
    let started = Instant::now();
    let deadline = started + guarding.longest_wait;
    let is_before_tool = |report: &&HookReport| {
        matches!(report.event.moment, HookMoment::BeforeCommand { .. } | HookMoment::BeforeEdit { .. })
    };
    for report in heard.reports.iter().filter(is_before_tool) {
        let request = GuardTool { client: client.into(), report: report.clone(), is_question: heard.is_question };
        let unguarded = |cause| log.failure(format_args!("{cause}, so the tool was not guarded"));
        let Some(mut answer) = call(home, request, HOOK_PATIENCE, unguarded) else {
            return if started.elapsed() < HOOK_PATIENCE { Outcome::Open } else { Outcome::Overdue };
        };
        let loss = if let GuardAnswer::Waiting { loss, .. } = &answer { loss.clone() } else { None };
        while let GuardAnswer::Waiting { confirm_token, .. } = answer {
            let ask = || call(home, AwaitGuard { confirm_token }, PATIENCE_WHILE_WAITING, |it| log.failure(it));
            answer = (Instant::now() < deadline).then(ask).flatten().unwrap_or(GuardAnswer::Unanswered);
        }
        let refusal = |why: &str| {
            let what = loss.as_ref().map(|loss| format!("What it would have done: {loss}\n")).unwrap_or_default();
            Outcome::Ruled(Ruling::Refuse(format!("Belay stopped this before it ran. {why}\n{what}{DO_NOT_RETRY}")))
        };
        match answer {
            GuardAnswer::Denied { told } => return refusal(&told),
            GuardAnswer::Unanswered if !heard.is_question => {
                return refusal("The person was asked, and did not answer.");
            }
            GuardAnswer::Approved if heard.is_question => return Outcome::Ruled(Ruling::Allow),
            _ => {}
        }
    }
    Outcome::Open
}

fn call<C>(home: &Home, request: C, patience: Duration, on_failure: impl Fn(String)) -> Option<GuardAnswer>
where
    C: Call<Answer = GuardAnswer> + Send + 'static,
{
    let home = home.clone();
    let ask = move || Owner::connect(&home).and_then(|owner| owner.call(request).map_err(ConnectError::Failed));
    match within(patience, ask) {
        Some(Ok(answer)) => return Some(answer),
        Some(Err(ConnectError::NotRunning)) => {}
        Some(Err(error)) => on_failure(error.to_string().lines().next().unwrap_or_default().into()),
        None => on_failure(format!("the guard did not answer within {patience:?}")),
    }
    None
}
