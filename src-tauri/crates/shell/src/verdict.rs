//! Whether a line passed: by its exit code where that is the check's own, and otherwise by the runner's summary.

use crate::{
    calls::{Blame, Call, calls, calls_by_echoed_code},
    check::Check,
    failure::{sounds_like_failure, stated_in},
    output::Output,
    parse::parse,
    runners::{self, CheckKind, Report, Summary},
    tools::{Tool, is_script, runs_many, tool, usual_spelling},
    view::Stderr,
    wrappers::is_among,
};

/// A line with more is a generated script. Each check is weighed against the whole output, and a hook waits for that.
const MOST_CHECKS: usize = 32;
/// They do not fail, in practice.
const HARMLESS: &str = "echo printf true : export unset set sleep pwd date clear";
/// They prepare for a check, and complain if they fail.
const PREPARING: &str = "cd pushd popd source . mkdir Set-Location";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Unknown,
}

/// A shell line, and how it ended.
#[derive(Clone, Copy, Debug)]
pub struct Ran<'a> {
    pub line: &'a str,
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

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Zero,
    NonZero,
    /// It failed without a code.
    Stopped,
    Unreported,
}

fn echoed_ending(output: &Output, (before, after): &(String, String)) -> Option<Ending> {
    let code = |line: &String| line.strip_prefix(before.trim())?.strip_suffix(after.trim())?.trim().parse::<u8>().ok();
    // A bare number could be anyone's, unless it ends the output.
    let skipped = if before.is_empty() && after.is_empty() { output.lines.len().saturating_sub(1) } else { 0 };
    match output.lines[skipped..].iter().filter_map(code).collect::<Vec<_>>()[..] {
        [0] => Some(Ending::Zero),
        [_] => Some(Ending::NonZero),
        _ => None,
    }
}

/// A call that is a check.
struct CheckCall<'a> {
    call: &'a Call,
    tool: Tool,
    check: Check,
}

fn decide(calls: &[Call], ending: Ending, output: &Output, root: Option<&str>) -> (Verdict, Option<Check>) {
    let check_call = |call, tool: Tool| CheckCall { call, tool, check: Check::of(call, tool.kind, root) };
    let known = |call: &Call| tool(&usual_spelling(&call.words));
    let mut checks: Vec<_> = calls.iter().filter_map(|call| Some(check_call(call, known(call)?))).collect();
    let scripts: Vec<_> = calls
        .iter()
        .filter(|call| !call.setting.piped_into && is_script(&usual_spelling(&call.words)) && known(call).is_none())
        .collect();
    let suspects = suspects(calls, output);
    if checks.is_empty() && scripts.is_empty() {
        return (by_code_alone(calls, &suspects, ending), None);
    }
    let reports: Vec<_> = runners::ALL.iter().map(|runner| runner.report(output)).collect();
    // A script whose output holds a summary that no other check accounts for is a check too.
    let speaks = |report: &&Report| report.failure.is_some() || report.is_empty || !report.passes.is_empty();
    let kind =
        reports.iter().filter(speaks).map(|report| report.runner.kind).filter(|&it| it != CheckKind::Build).min();
    if let (Some(kind), Some(script)) = (kind, scripts.last())
        && !shows_other_text(calls)
        && checks.iter().all(|it| it.tool.kind > kind || it.tool.kind == CheckKind::Build && kind == CheckKind::Lint)
        && (checks.is_empty()
            || kind == CheckKind::Test && checks.iter().all(|it| it.tool.runners.is_some_and(|all| all.len() == 1)))
    {
        checks.push(check_call(script, Tool { kind, runners: None }));
    }
    let Some(foremost) = checks.iter().min_by_key(|it| it.tool.kind) else {
        return (by_code_alone(calls, &suspects, ending), None);
    };
    let evidence = Evidence { calls, checks: &checks, suspects, ending, output, reports };
    let (verdict, subject) =
        if checks.len() > MOST_CHECKS { (Verdict::Unknown, foremost) } else { evidence.weigh(foremost) };
    (verdict, Some(subject.check.clone()))
}

/// The calls from which an exit code other than 0 could have come.
fn suspects<'a>(calls: &'a [Call], output: &Output) -> Vec<&'a Call> {
    let complaints =
        ["*cd:*", "cd : *", "*pushd:*", "*popd:*", "*source:*", "*: .: *", "mkdir:*", "Set-Location*", "*sh: *"];
    let all_prepared = output.lines.iter().any(|line| !line.is_empty()) && !output.has(&complaints);
    let is_cleared = |call: &Call| {
        call.setting.blame == Blame::Directly
            && (call.words.is_empty()
                || is_among(&call.program, HARMLESS)
                || call.setting.piped_into && is_among(&call.program, "tail head tee cat")
                || all_prepared && is_among(&call.program, PREPARING))
    };
    calls.iter().filter(|call| call.setting.blame != Blame::Never && !is_cleared(call)).collect()
}

/// Whether a call does the line's work, rather than prepare for it or filter its output.
fn is_work(call: &Call) -> bool {
    !call.words.is_empty()
        && !call.setting.piped_into
        && !is_among(&call.program, HARMLESS)
        && !is_among(&call.program, PREPARING)
}

/// Whether the line prints a file that it did not write itself, which may be the log of another run.
fn shows_other_text(calls: &[Call]) -> bool {
    let is_reader = |call: &&Call| {
        is_work(call) && is_among(&call.program, "cat tail head grep curl gh") && call.setting.view.file.is_none()
    };
    calls.iter().filter(is_reader).any(|call| call.words.len() > 1 && !call.reads_back)
}

/// For a line without a check, whose code counts if it is that of the first program, or of a whole `&&` chain.
fn by_code_alone(calls: &[Call], suspects: &[&Call], ending: Ending) -> Verdict {
    let mut work: Vec<_> = calls.iter().filter(|call| is_work(call) && !call.setting.substituted).collect();
    if work.is_empty() {
        work.extend(calls.first());
    }
    let all = |holds: fn(&Call) -> bool| !work.is_empty() && work.iter().all(|call| holds(call));
    let is_blamed = |call: &Call| call.setting.blame == Blame::Directly || call.program == "exit";
    match ending {
        Ending::Zero if all(|call| call.setting.proved_by_zero) => Verdict::Passed,
        Ending::NonZero | Ending::Stopped if all(is_blamed) && suspects.iter().all(|call| !call.setting.piped_into) => {
            Verdict::Failed
        }
        _ => Verdict::Unknown,
    }
}

/// All that is known of a line that ran checks.
struct Evidence<'a> {
    calls: &'a [Call],
    checks: &'a [CheckCall<'a>],
    suspects: Vec<&'a Call>,
    ending: Ending,
    output: &'a Output,
    reports: Vec<Report>,
}

impl<'a> Evidence<'a> {
    fn weigh(&self, foremost: &'a CheckCall<'a>) -> (Verdict, &'a CheckCall<'a>) {
        if let Some(culprit) = self.failed_by_code() {
            return (Verdict::Failed, culprit);
        }
        if let Some(culprit) = self.culprit(self.checks.iter().filter(|it| self.failed_by_output(it)).collect()) {
            // A check that runs twice, around a fix or a stash, may have failed only once.
            let is_rerun = self.checks.iter().filter(|it| it.check == culprit.check).count() > 1;
            return (if is_rerun && self.passes(culprit) > 0 { Verdict::Unknown } else { Verdict::Failed }, culprit);
        }
        let peers: Vec<_> = self.checks.iter().filter(|it| it.tool.kind == foremost.tool.kind).collect();
        let passed = peers.iter().all(|it| self.passed_by_code(it) || self.passed_by_output(it, &peers));
        (if passed { Verdict::Passed } else { Verdict::Unknown }, foremost)
    }

    /// The reports of the runners that a check may have run.
    fn reports_of(&self, check: &CheckCall<'_>) -> impl Iterator<Item = &Report> {
        let runners = check.tool.runners;
        self.reports.iter().filter(move |report| runners.is_none_or(|runners| runners.contains(&report.runner)))
    }

    /// The reports that can say that a check passed. A test script's build is no pass of its tests.
    fn summaries_of(&self, check: &CheckCall<'_>) -> impl Iterator<Item = &Report> {
        let Tool { kind, runners } = check.tool;
        self.reports.iter().filter(move |report| match runners {
            Some(runners) => runners.first() == Some(&report.runner),
            None => report.runner.kind == kind || report.runner.kind == CheckKind::Test && kind == CheckKind::Lint,
        })
    }

    fn shows_failure(&self, check: &CheckCall<'_>) -> bool {
        self.reports_of(check).any(|report| report.failure.is_some())
    }

    fn passes(&self, check: &CheckCall<'_>) -> usize {
        self.summaries_of(check).map(|report| report.passes.len()).sum()
    }

    fn is_proved(&self, check: &CheckCall<'_>) -> bool {
        self.ending == Ending::Zero && check.call.setting.proved_by_zero
    }

    fn failed_by_code(&self) -> Option<&'a CheckCall<'a>> {
        let as_check = |call: &&Call| {
            self.checks.iter().find(|it| std::ptr::eq(it.call, *call) && call.setting.blame == Blame::Directly)
        };
        let has_failed = matches!(self.ending, Ending::NonZero | Ending::Stopped);
        self.culprit(self.suspects.iter().map(as_check).collect::<Option<_>>().filter(|_| has_failed)?)
    }

    fn failed_by_output(&self, check: &CheckCall<'_>) -> bool {
        let view = &check.call.setting.view;
        if view.file.is_some() && view.stderr != Stderr::Apart {
            return false;
        }
        let failed = |kind| self.reports_of(check).any(|report| report.failure.is_some() && report.runner.kind == kind);
        let is_alone = self.calls.iter().filter(|call| is_work(call) && !call.reads_back).count() == 1;
        if self.is_proved(check) {
            // A script can swallow its runner's exit code.
            return check.tool.runners.is_none() && is_alone && failed(CheckKind::Test) && self.passes(check) == 0;
        }
        match check.tool.runners {
            _ if view.file.is_some() && !is_alone => false,
            // Another command's failure, such as that of a commit's hook, is not the failure of a script that passed.
            None if !is_alone && self.passes(check) > 0 => failed(check.tool.kind),
            _ => self.shows_failure(check) && !(shows_other_text(self.calls) && self.passes(check) > 0),
        }
    }

    /// Which of these checks the output points to.
    fn culprit(&self, mut suspects: Vec<&'a CheckCall<'a>>) -> Option<&'a CheckCall<'a>> {
        let doubt = |check: &CheckCall<'_>| {
            let own_failure = self.summaries_of(check).any(|report| report.failure.is_some());
            (!own_failure, !own_failure && self.passes(check) > 0, !self.shows_failure(check), check.tool.kind)
        };
        let least = suspects.iter().map(|it| doubt(it)).min()?;
        suspects.retain(|it| doubt(it) == least);
        // Among equals, each summary of a pass before the first failure clears one.
        let failure = self.reports_of(suspects[0]).filter_map(|report| report.failure).min().unwrap_or(usize::MAX);
        let whole_runs = self
            .summaries_of(suspects[0])
            .filter(|it| matches!(it.runner.summary, Summary::Final | Summary::Unless(_)));
        let cleared = whole_runs.flat_map(|report| &report.passes).filter(|&&at| at < failure).count();
        suspects.get(cleared).or(suspects.last()).copied()
    }

    fn passed_by_code(&self, check: &CheckCall<'_>) -> bool {
        let ran_nothing = self.passes(check) == 0 && self.summaries_of(check).any(|report| report.is_empty);
        // Tests of a compiler or a linter print such a tool's errors, so for tests only a failed test contradicts the code.
        let contradicts = |report: &Report| {
            report.failure.is_some()
                && (report.runner.kind == CheckKind::Test
                    || check.tool.kind != CheckKind::Test
                    || self.passes(check) == 0)
        };
        self.is_proved(check) && !ran_nothing && !self.reports_of(check).any(contradicts)
    }

    fn passed_by_output(&self, check: &CheckCall<'_>, peers: &[&CheckCall<'_>]) -> bool {
        let shares_runner = |peer: &&&CheckCall<'_>| {
            peer.tool.runners.zip(check.tool.runners).is_none_or(|(a, b)| a.first() == b.first())
        };
        // `cargo test` prints a build's "Finished" too, but speaks for the line before any build does.
        self.ending != Ending::Stopped
            && !self.shows_failure(check)
            && !shows_other_text(self.calls)
            && self.passes(check) >= peers.iter().filter(shares_runner).count()
            && self.summaries_of(check).filter(|it| !it.passes.is_empty()).all(|it| self.hides_no_failure(check, it))
    }

    /// Whether a failure would have shown, given that this report of a pass does.
    fn hides_no_failure(&self, check: &CheckCall<'_>, report: &Report) -> bool {
        let (setting, shown) = (&check.call.setting, self.output.lines.len());
        let view = &setting.view;
        let is_whole = view.is_whole(shown) && !self.output.has_gap();
        let has_ended = self.ending != Ending::Unreported && !self.output.has_gap();
        let after = &self.output.lines[report.passes.last().map_or(0, |at| at + 1)..];
        let by_runner = match report.runner.summary {
            Summary::Final => view.file.is_none(),
            Summary::Unless(objection) => view.shows_at_end(Some(objection), shown),
            Summary::PerPiece { closing_failure } if report.runner == &runners::CARGO_TEST => {
                // Cargo says on stderr which binary it starts, and that one failed.
                let has_stderr = view.stderr == Stderr::Merged || self.output.has(&["Running * (*)"]);
                let last = after.iter().rfind(|line| {
                    ["Running ", "running ", "Doc-tests ", "test result: "].iter().any(|it| line.starts_with(it))
                });
                has_ended
                    && has_stderr
                    && view.shows_at_end(Some(closing_failure), shown)
                    && last.is_none_or(|line| line.starts_with("test result: "))
            }
            Summary::PerPiece { closing_failure } => {
                has_ended && !setting.may_be_unfinished && view.shows_at_end(Some(closing_failure), shown)
            }
            Summary::PerProject => has_ended && !setting.may_be_unfinished && is_whole,
        };
        // A script may go on to something else after its runner's summary.
        let by_script = check.tool.runners.is_some()
            || view.shows_at_end(None, shown)
                && !after
                    .iter()
                    .any(|line| line.starts_with("> ") && !line.starts_with("> Task") || sounds_like_failure(line));
        let runs_often = setting.repeated || runs_many(&usual_spelling(&check.call.words));
        by_runner && by_script && !runs_often
    }
}
