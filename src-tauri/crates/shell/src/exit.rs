//! What a line's exit code says by itself.

use crate::{
    calls::{Blame, Call, HARMLESS, PREPARING},
    output::Output,
    wrappers::is_among,
};

/// What bash, zsh, dash and PowerShell print when a command that prepares for a check fails.
const COMPLAINTS: &[&str] =
    &["*cd:*", "cd : *", "*pushd:*", "*popd:*", "*source:*", "*: .: *", "mkdir:*", "Set-Location*", "*sh: *"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Zero,
    NonZero,
    /// It failed without a code.
    Stopped,
    Unreported,
}

/// The code that the line printed between these two texts.
pub fn echoed_ending(output: &Output, (before, after): &(String, String)) -> Option<Ending> {
    let code = |line: &String| line.strip_prefix(before.trim())?.strip_suffix(after.trim())?.trim().parse::<u8>().ok();
    // A bare number could be anyone's, unless it ends the output.
    let skipped = if before.is_empty() && after.is_empty() { output.lines.len().saturating_sub(1) } else { 0 };
    match output.lines[skipped..].iter().filter_map(code).collect::<Vec<_>>()[..] {
        [0] => Some(Ending::Zero),
        [_] => Some(Ending::NonZero),
        _ => None,
    }
}

/// The calls from which the line's failure could have come, if it failed.
pub fn suspects<'a>(calls: &'a [Call], ending: Ending, output: &Output) -> Vec<&'a Call> {
    if matches!(ending, Ending::Zero | Ending::Unreported) {
        return Vec::new();
    }
    // With no output at all, the client may have left a complaint out.
    let all_prepared = output.lines.iter().any(|line| !line.is_empty()) && !output.has(COMPLAINTS);
    let is_cleared = |call: &Call| {
        call.setting.blame == Blame::Directly
            && (call.words.is_empty()
                || is_among(&call.program, HARMLESS)
                || call.setting.piped_into && is_among(&call.program, "tail head tee cat")
                || all_prepared && is_among(&call.program, PREPARING))
    };
    calls.iter().filter(|call| call.setting.blame != Blame::Never && !is_cleared(call)).collect()
}

/// For a line without a check, whose code counts if it is that of the first program, or of a whole `&&` chain.
pub fn by_code_alone(calls: &[Call], suspects: &[&Call], ending: Ending) -> Verdict {
    let mut work: Vec<_> = calls.iter().filter(|call| call.is_work() && !call.setting.substituted).collect();
    if work.is_empty() {
        work.extend(calls.first());
    }
    let all = |holds: fn(&Call) -> bool| !work.is_empty() && work.iter().all(|call| holds(call));
    let is_blamed = |call: &Call| call.setting.blame == Blame::Directly || call.program == "exit";
    let may_be_a_filters = suspects.iter().any(|call| call.setting.piped_into);
    match ending {
        Ending::Zero if all(|call| call.setting.proved_by_zero) => Verdict::Passed,
        Ending::NonZero | Ending::Stopped if all(is_blamed) && !may_be_a_filters => Verdict::Failed,
        _ => Verdict::Unknown,
    }
}
