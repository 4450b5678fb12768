//! Weighs a line's exit code and its output against each of its checks.

use crate::{
    calls::{Blame, Call},
    check::Check,
    exit::{Ending, Verdict},
    failure::sounds_like_failure,
    output::Output,
    runners::{self, CheckKind, Report, Summary},
    spelling::usual_spelling,
    tools::{Tool, may_run_anything, runs_many},
    view::Stderr,
};

/// A line with more is a generated script. Each check is weighed against the whole output, and a hook waits for that.
const MOST_CHECKS: usize = 32;

/// A call that is a check.
pub struct CheckCall<'a> {
    call: &'a Call,
    pub tool: Tool,
    check: Check,
}

impl<'a> CheckCall<'a> {
    pub fn new(call: &'a Call, tool: Tool, root: Option<&str>) -> Self {
        Self { call, tool, check: Check::of(call, tool.kind, root) }
    }

    fn is(&self, call: &Call) -> bool {
        std::ptr::eq(self.call, call)
    }

    fn is_script(&self) -> bool {
        self.tool.runners.is_none()
    }

    /// Whether this check may print a summary that could be taken for the other's.
    fn may_speak_like(&self, other: &Self) -> bool {
        match (self.tool.runners, other.tool.runners) {
            (Some(own), Some(others)) => others.first().is_some_and(|summary| own.contains(summary)),
            _ => self.tool.kind == other.tool.kind || other.is_script() && other.tool.kind == CheckKind::Lint,
        }
    }
}

/// All that is known of a line.
pub struct Evidence<'a> {
    pub calls: &'a [Call],
    pub checks: &'a [CheckCall<'a>],
    /// The calls from which the line's failure could have come.
    pub suspects: &'a [&'a Call],
    pub ending: Ending,
    pub output: &'a Output,
    pub reports: Vec<Report>,
}

impl<'a> Evidence<'a> {
    /// The verdict and the check that it speaks of, if the line has one.
    pub fn weigh(&self) -> Option<(Verdict, Check)> {
        let foremost = self.checks.iter().min_by_key(|it| it.tool.kind)?;
        let peers = || self.checks.iter().filter(|it| it.tool.kind == foremost.tool.kind);
        let (verdict, subject) = if self.checks.len() > MOST_CHECKS {
            (Verdict::Unknown, foremost)
        } else if let Some(culprit) = self.failed_by_code() {
            (Verdict::Failed, culprit)
        } else if let Some(culprit) = self.culprit(self.checks.iter().filter(|it| self.failed_by_output(it))) {
            // A check that runs twice, around a fix or a stash, may have failed only once.
            let is_rerun = self.checks.iter().filter(|it| it.check == culprit.check).count() > 1;
            (if is_rerun && self.passes(culprit) > 0 { Verdict::Unknown } else { Verdict::Failed }, culprit)
        } else if peers().all(|it| self.passed_by_code(it) || self.passed_by_output(it)) {
            (Verdict::Passed, foremost)
        } else {
            (Verdict::Unknown, foremost)
        };
        Some((verdict, subject.check.clone()))
    }

    /// The reports of a failure, from the runners that a check may have run.
    fn failures(&self, check: &CheckCall<'_>) -> impl Iterator<Item = &Report> {
        let runners = check.tool.runners;
        let may_have_run = move |report: &&Report| runners.is_none_or(|runners| runners.contains(&report.runner));
        self.reports.iter().filter(|report| report.failure.is_some()).filter(may_have_run)
    }

    /// The reports that can say that a check passed. A test script's build is no pass of its tests, while a script
    /// named `check` often ends with tests.
    fn summaries(&self, check: &CheckCall<'_>) -> impl Iterator<Item = &Report> {
        let Tool { kind, runners } = check.tool;
        self.reports.iter().filter(move |report| match runners {
            Some(runners) => runners.first() == Some(&report.runner),
            None => report.runner.kind == kind || report.runner.kind == CheckKind::Test && kind == CheckKind::Lint,
        })
    }

    fn passes(&self, check: &CheckCall<'_>) -> usize {
        self.summaries(check).map(|report| report.passes.len()).sum()
    }

    fn shows_failure(&self, check: &CheckCall<'_>) -> bool {
        self.failures(check).next().is_some()
    }

    /// Whether the output has a failure that is more likely this check's than another command's.
    fn shows_own_failure(&self, check: &CheckCall<'_>) -> bool {
        let is_own = |report: &Report| report.runner.kind == check.tool.kind && report.runner != &runners::TASK_RUNNER;
        self.failures(check).any(|report| !check.is_script() || is_own(report))
    }

    fn shows_other_text(&self) -> bool {
        self.calls.iter().any(Call::shows_other_text)
    }

    fn is_proved(&self, check: &CheckCall<'_>) -> bool {
        self.ending == Ending::Zero && check.call.setting.proved_by_zero
    }

    fn failed_by_code(&self) -> Option<&'a CheckCall<'a>> {
        let as_check =
            |call: &&Call| self.checks.iter().find(|it| it.is(call) && call.setting.blame == Blame::Directly);
        self.culprit(self.suspects.iter().map(as_check).collect::<Option<Vec<_>>>()?)
    }

    fn failed_by_output(&self, check: &CheckCall<'_>) -> bool {
        let others = || self.calls.iter().filter(|call| call.is_work() && !call.reads_back && !check.is(call));
        let is_check = |call: &Call| self.checks.iter().any(|it| it.is(call));
        if self.is_proved(check) {
            // A script can swallow its runner's exit code.
            let tests_failed = self.failures(check).any(|report| report.runner.kind == CheckKind::Test);
            check.is_script() && others().next().is_none() && tests_failed && self.passes(check) == 0
        } else if check.call.setting.view.file.is_some() {
            check.call.setting.view.stderr == Stderr::Apart && others().next().is_none() && self.shows_failure(check)
        } else if self.shows_other_text() && self.passes(check) > 0 {
            false
        } else if others().any(|call| may_run_anything(&call.words) && !is_check(call)) {
            self.shows_own_failure(check)
        } else {
            self.shows_failure(check)
        }
    }

    /// The first of these checks that the output points to, or else the foremost.
    fn culprit(&self, suspects: impl IntoIterator<Item = &'a CheckCall<'a>>) -> Option<&'a CheckCall<'a>> {
        suspects.into_iter().min_by_key(|check| {
            (self.passed_before_failure(check), (!self.shows_own_failure(check)).then_some(check.tool.kind))
        })
    }

    /// Whether the summaries before the first failure are enough for this check and the earlier ones like it.
    fn passed_before_failure(&self, check: &CheckCall<'_>) -> bool {
        let failure = self.failures(check).filter_map(|report| report.failure).min().unwrap_or(usize::MAX);
        let whole_runs = |report: &Report| match report.runner.summary {
            Summary::Final | Summary::Unless(_) => report.passes.iter().filter(|&&at| at < failure).count(),
            _ => usize::from(report.failure.is_none() && report.passes.first().is_some_and(|&at| at < failure)),
        };
        let earlier = self.checks.iter().take_while(|it| !it.is(check.call)).filter(|it| it.may_speak_like(check));
        self.summaries(check).map(whole_runs).sum::<usize>() > earlier.count()
    }

    fn passed_by_code(&self, check: &CheckCall<'_>) -> bool {
        let has_passes = self.passes(check) > 0;
        let ran_nothing = !has_passes && self.summaries(check).any(|report| report.is_empty);
        // The passing tests of a compiler or a linter print such a tool's errors.
        let is_expected =
            |report: &Report| has_passes && check.tool.kind == CheckKind::Test && report.runner.kind != CheckKind::Test;
        self.is_proved(check) && !ran_nothing && self.failures(check).all(is_expected)
    }

    fn passed_by_output(&self, check: &CheckCall<'_>) -> bool {
        let alike = self.checks.iter().filter(|it| it.is(check.call) || it.may_speak_like(check)).count();
        self.ending != Ending::Stopped
            && !self.shows_failure(check)
            && !self.shows_other_text()
            && !check.call.setting.repeated
            && !runs_many(&usual_spelling(&check.call.words))
            && self.passes(check) >= alike
            && self.summaries(check).filter(|it| !it.passes.is_empty()).all(|it| self.hides_no_failure(check, it))
    }

    /// Whether a failure would have shown, given that this report of a pass does.
    fn hides_no_failure(&self, check: &CheckCall<'_>, report: &Report) -> bool {
        let (setting, output) = (&check.call.setting, self.output);
        let view = &setting.view;
        let has_ended = self.ending != Ending::Unreported;
        let last_pass = report.passes.last().copied().unwrap_or_default();
        let by_runner = match report.runner.summary {
            Summary::Final => view.keeps_lines_intact(),
            Summary::Unless(objection) => view.shows_at_end(Some(objection), output),
            // Cargo says on stderr which binary it starts, so a run that was ended early shows as well.
            Summary::PerPiece { closing_failure } if report.runner == &runners::CARGO_TEST => {
                let last = |patterns| output.matching(patterns).next_back();
                has_ended
                    && (view.stderr == Stderr::Merged || output.has(&["Running * (*)"]))
                    && view.shows_at_end(Some(closing_failure), output)
                    && last(&["Running * (*)", "running @ test*", "Doc-tests *"]) < last(&["test result: *"])
            }
            Summary::PerPiece { closing_failure } => {
                has_ended && !setting.may_be_unfinished && view.shows_at_end(Some(closing_failure), output)
            }
            Summary::PerProject => has_ended && !setting.may_be_unfinished && view.is_whole(output),
        };
        // A script may go on to something else after its runner's summary, which npm announces with `> `.
        let goes_on =
            |line: &String| line.starts_with("> ") && !line.starts_with("> Task") || sounds_like_failure(line);
        let script_has_ended = || view.shows_at_end(None, output) && !output.lines[last_pass + 1..].iter().any(goes_on);
        by_runner && (!check.is_script() || script_has_ended())
    }
}
