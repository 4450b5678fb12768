//! Whether a line passed: by its exit code where that is the check's own, and otherwise by the runner's summary.

use crate::{
    calls::{Call, calls, calls_by_echoed_code},
    check::Check,
    evidence::{CheckCall, Evidence},
    exit::{Ending, Verdict, by_code_alone, echoed_ending, suspects},
    failure::stated_in,
    output::Output,
    parse::parse,
    runners::{self, CheckKind, Report},
    spelling::usual_spelling,
    tools::{Tool, is_script, tool},
};

/// A shell line, and how it ended.
#[derive(Clone, Copy, Debug)]
pub struct Ran<'a> {
    pub line: &'a str,
    /// None if the client gave none, or the line is still running.
    pub exit_code: Option<i64>,
    /// It failed although it gave no exit code, as on a timeout.
    pub failed: bool,
    /// Both streams, as whole as the client gave them.
    pub output: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The check that the verdict speaks of: the failing one if that can be told, otherwise tests before builds before
    /// linters. None if the line ran no check, and the verdict then says nothing about the project's code.
    pub check: Option<Check>,
    /// What went wrong, if it failed and printed anything.
    pub failure: Option<String>,
}

pub fn judge(ran: &Ran<'_>) -> Judgement {
    judge_in(None, ran)
}

/// Like [`judge`], with keys as [`checks_in`](crate::checks_in) makes them.
pub fn judge_in(root: Option<&str>, ran: &Ran<'_>) -> Judgement {
    let (script, output) = (parse(ran.line), Output::of(ran.output));
    let ending = match (ran.exit_code, ran.failed) {
        (Some(0), false) => Ending::Zero,
        (None, false) => Ending::Unreported,
        (None | Some(0), true) => Ending::Stopped,
        (Some(_), _) => Ending::NonZero,
    };
    let (mut verdict, mut check) = decide(&calls(&script), ending, &output, root);
    if verdict == Verdict::Unknown
        && let Some((texts, calls)) = calls_by_echoed_code(&script)
        && let Some(ending) = echoed_ending(&output, &texts)
    {
        (verdict, check) = decide(&calls, ending, &output, root);
    }
    Judgement { verdict, check, failure: (verdict == Verdict::Failed).then(|| stated_in(&output)).flatten() }
}

fn decide(calls: &[Call], ending: Ending, output: &Output, root: Option<&str>) -> (Verdict, Option<Check>) {
    let (mut checks, mut scripts) = (Vec::new(), Vec::new());
    for call in calls {
        let words = usual_spelling(&call.words);
        match tool(&words) {
            Some(tool) => checks.push(CheckCall::new(call, tool, root)),
            None if call.is_work() && is_script(&words) => scripts.push(call),
            None => {}
        }
    }
    let is_worth_reading = !checks.is_empty() || !scripts.is_empty();
    let reports: Vec<_> = runners::ALL.iter().filter(|_| is_worth_reading).map(|it| it.report(output)).collect();
    if let [script] = scripts[..]
        && let Some(kind) = unclaimed_summary(&reports, &checks)
        && !calls.iter().any(Call::shows_other_text)
    {
        checks.push(CheckCall::new(script, Tool { kind, runners: None }, root));
    }
    let suspects = suspects(calls, ending, output);
    match (Evidence { calls, checks: &checks, suspects: &suspects, ending, output, reports }).weigh() {
        Some((verdict, check)) => (verdict, Some(check)),
        None => (by_code_alone(calls, &suspects, ending), None),
    }
}

/// The kind of a summary that none of the checks would have printed, and that makes a check of the script that did.
/// A build's summary does not, since scripts build what they go on to run.
fn unclaimed_summary(reports: &[Report], checks: &[CheckCall<'_>]) -> Option<CheckKind> {
    let is_claimed = |report: &Report| {
        checks.iter().any(|check| match check.tool.runners {
            Some(runners) => check.tool.kind == report.runner.kind || runners.contains(&report.runner),
            None => check.tool.kind != CheckKind::Build || report.runner.kind != CheckKind::Test,
        })
    };
    reports
        .iter()
        .filter(|report| report.failure.is_some() || report.is_empty || !report.passes.is_empty())
        .filter(|report| report.runner.kind != CheckKind::Build && !is_claimed(report))
        .map(|report| report.runner.kind)
        .min()
}
