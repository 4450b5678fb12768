//! Each program that a line runs: in which folder, what the line's exit code says of it, and where its output goes.

use std::collections::HashMap;

use crate::{
    folder::Folder,
    parse::{Command, Join, Part, Script, parse, unquoted},
    view::{Filter, View},
    wrappers::{after_options, has_any, has_letter, inner_line, is_among, program_name, unwrap},
};

/// Each `sh -c` is parsed anew, and may nest as deep as a line does, so their number bounds both time and stack.
const MOST_INNER_LINES: usize = 8;
/// Every call carries a copy of the filters behind it. More than these count as one that may do anything.
const MOST_FILTERS: usize = 8;

/// They do not fail, in practice.
pub const HARMLESS: &str = "echo printf true : export unset set sleep pwd date clear";
/// They prepare for a check, and complain if they fail.
pub const PREPARING: &str = "cd pushd popd source . mkdir Set-Location";

pub struct Call {
    /// Without quotes and wrappers. Empty for a mere assignment.
    pub words: Vec<String>,
    pub program: String,
    pub assignments: Vec<String>,
    pub folder: Folder,
    pub setting: Setting,
    /// It shows a file that an earlier call's output went to.
    pub reads_back: bool,
}

/// What the rest of the line makes of a command.
#[derive(Clone)]
pub struct Setting {
    /// An exit code of 0 proves that it ran and succeeded.
    pub proved_by_zero: bool,
    pub blame: Blame,
    pub view: View,
    /// It reads another command's output.
    pub piped_into: bool,
    /// Its output becomes a word of another command.
    pub substituted: bool,
    /// It may run several times.
    pub repeated: bool,
    /// It may have been ended, or still be running, with no sign of that in the output.
    pub may_be_unfinished: bool,
}

/// Whether an exit code other than 0 can stem from a command.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blame {
    Never,
    /// It can, without the command having failed: behind a `!`, or killed by the `head` that it writes to.
    Indirectly,
    Directly,
}

/// Whose exit code a pipeline gives.
#[derive(Clone, Copy, Default, PartialEq)]
enum PipeCode {
    #[default]
    Last,
    /// `set -o pipefail`
    AnyFailure,
    /// `${PIPESTATUS[0]}`
    First,
}

/// What earlier commands changed in the shell that runs a command.
#[derive(Clone, Default)]
struct Shell {
    folder: Folder,
    previous_folder: Folder,
    pipe_code: PipeCode,
    /// `set -e`. It proves nothing, since the shell ignores it where a client runs the line as part of an `&&` chain.
    stops_on_failure: bool,
    may_have_exited: bool,
}

pub fn calls(script: &Script) -> Vec<Call> {
    let mut walk = Walk::default();
    walk.script(script, &Setting::TOP, &mut Shell::default());
    walk.finish()
}

/// For a line that prints an exit code, as `npm test; echo "exit: $?"` does: the texts before and after the code, and
/// the calls as that code speaks of them.
pub fn calls_by_echoed_code(script: &Script) -> Option<((String, String), Vec<Call>)> {
    let echo = |at: usize| {
        let (earlier, Part { command: Command::Simple { words, .. }, join: Join::Next, redirects, .. }) =
            (&script.parts[..at], &script.parts[at])
        else {
            return None;
        };
        let text = all_unquoted(words).join(" ");
        let text = text.strip_prefix("echo ").filter(|_| redirects.is_empty() && earlier[at - 1].join == Join::Next)?;
        let codes = [("$?", PipeCode::Last), ("${PIPESTATUS[0]}", PipeCode::First), ("$LASTEXITCODE", PipeCode::First)];
        let ((before, after), pipe_code) =
            codes.into_iter().find_map(|(variable, pipe_code)| Some((text.split_once(variable)?, pipe_code)))?;
        let is_clear = pipe_code == PipeCode::Last || ends_in_plain_pipeline(earlier);
        is_clear.then(|| (at, (before.to_owned(), after.to_owned()), pipe_code))
    };
    let (at, texts, pipe_code) = (1..script.parts.len()).rev().find_map(echo).filter(|_| script.exact)?;
    let (mut walk, mut shell) = (Walk::default(), Shell { pipe_code, ..Shell::default() });
    walk.list(&script.parts[..at], &Setting::TOP, &mut shell);
    walk.list(&script.parts[at..], &Setting::TOP.limited(false, Blame::Never), &mut shell);
    Some((texts, walk.finish()))
}

/// Whether the last chain has only simple commands, and pipes only after its last `&&` or `||`.
fn ends_in_plain_pipeline(parts: &[Part]) -> bool {
    let chain = parts.split_inclusive(ends_chain).next_back().unwrap_or_default();
    let is_plain =
        |part: &Part| matches!(&part.command, Command::Simple { substitutions, .. } if substitutions.is_empty());
    let mut from_first_pipe = chain.iter().skip_while(|part| part.join != Join::Pipe);
    chain.iter().all(is_plain) && from_first_pipe.all(|part| !matches!(part.join, Join::And | Join::Or))
}

fn ends_chain(part: &Part) -> bool {
    matches!(part.join, Join::Next | Join::Background)
}

impl Call {
    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    /// Whether it does the line's work, rather than prepare for it or filter its output.
    pub fn is_work(&self) -> bool {
        let is_aside = is_among(&self.program, HARMLESS) || is_among(&self.program, PREPARING);
        !self.words.is_empty() && !self.setting.piped_into && !is_aside
    }

    /// Whether it prints a file that the line did not write, which may be the log of another run.
    pub fn shows_other_text(&self) -> bool {
        let is_reader = is_among(&self.program, "cat tail head grep curl gh") && !self.arguments().is_empty();
        is_reader && self.is_work() && !self.reads_back && self.setting.view.file.is_none()
    }
}

impl Setting {
    const TOP: Self = Self {
        proved_by_zero: true,
        blame: Blame::Directly,
        view: View::DIRECT,
        piped_into: false,
        substituted: false,
        repeated: false,
        may_be_unfinished: false,
    };

    fn limited(&self, proved_by_zero: bool, blame: Blame) -> Self {
        Self { proved_by_zero: self.proved_by_zero && proved_by_zero, blame: self.blame.min(blame), ..self.clone() }
    }

    /// For a command of which neither the exit code nor the output is sure to come through.
    fn obscured(&self) -> Self {
        Self { view: self.view.clone().behind(Some(Filter::Other)), ..self.limited(false, Blame::Indirectly) }
    }
}

impl Blame {
    fn directly_if(condition: bool) -> Self {
        if condition { Self::Directly } else { Self::Never }
    }
}

impl Shell {
    fn note(&mut self, program: &str, arguments: &[String]) {
        let path = after_options(arguments, "").first();
        match program.to_lowercase().as_str() {
            "cd" | "pushd" | "popd" | "set-location" => {
                let back = std::mem::replace(&mut self.previous_folder, self.folder.clone());
                match path {
                    Some(path) => self.folder.enter(path),
                    None if program == "cd" && arguments.is_empty() => self.folder.enter("~"),
                    None => self.folder = back,
                }
            }
            "set" | "setopt" => self.set_options(arguments),
            "exit" | "return" | "trap" => self.may_have_exited = true,
            _ => {}
        }
    }

    fn set_options(&mut self, options: &[String]) {
        self.stops_on_failure |= has_letter(options, 'e') || has_any(options, "errexit");
        if has_any(options, "pipefail") && self.pipe_code != PipeCode::First {
            let is_off = options.iter().any(|option| option.starts_with('+'));
            self.pipe_code = if is_off { PipeCode::Last } else { PipeCode::AnyFailure };
        }
    }
}

#[derive(Default)]
struct Walk {
    calls: Vec<Call>,
    inner_lines: usize,
}

impl Walk {
    fn script(&mut self, script: &Script, setting: &Setting, shell: &mut Shell) {
        self.list(&script.parts, &if script.exact { setting.clone() } else { setting.obscured() }, shell);
    }

    fn list(&mut self, parts: &[Part], setting: &Setting, shell: &mut Shell) {
        let mut chains: Vec<_> = parts.split_inclusive(ends_chain).collect();
        // A last `exit $?` hands on the code that the line would have had.
        chains.pop_if(|last| matches!(last, [only] if matches!(exit_argument(only), Some("$?"))));
        for (at, &chain) in chains.iter().enumerate() {
            if chain.last().is_some_and(|part| part.join == Join::Background) {
                let setting = Setting { may_be_unfinished: true, ..setting.limited(false, Blame::Never) };
                self.chain(chain, &setting, &mut shell.clone());
                continue;
            }
            // With `|| exit 1`, a chain that fails ends the line.
            let (chain, decides) = match chain {
                [.., before, last] if before.join == Join::Or && ends_in_failure(last) && setting.proved_by_zero => {
                    (&chain[..chain.len() - 1], true)
                }
                _ => (chain, at + 1 == chains.len()),
            };
            let blame = Blame::directly_if(decides || shell.stops_on_failure);
            let first_call = self.calls.len();
            self.chain(chain, &setting.limited(decides, blame), shell);
            // A `set -e` inside the chain lets the rest of the chain end the line.
            if blame == Blame::Never && shell.stops_on_failure {
                let rest = self.calls[first_call..].iter_mut().filter(|call| call.program != "set");
                rest.for_each(|call| call.setting.blame = Blame::Indirectly);
            }
        }
    }

    /// Pipelines that are joined by `&&` and `||`.
    fn chain(&mut self, parts: &[Part], setting: &Setting, shell: &mut Shell) {
        let pipelines: Vec<_> = parts.split_inclusive(|part| part.join != Join::Pipe).collect();
        let ends_in_or = |pipeline: &&[Part]| pipeline.last().is_some_and(|part| part.join == Join::Or);
        let last_or = pipelines[..pipelines.len().saturating_sub(1)].iter().rposition(ends_in_or);
        for (at, pipeline) in pipelines.iter().enumerate() {
            // What stands before a `||` may have failed, and what stands right after it may not have run.
            let proved = last_or.is_none_or(|or| at > or + 1) && !shell.may_have_exited;
            let setting = setting.limited(proved, Blame::directly_if(last_or.is_none_or(|or| at > or)));
            let setting = if pipeline[0].negated { setting.limited(false, Blame::Indirectly) } else { setting };
            match pipeline {
                [only] => self.command(only, setting, shell),
                _ => self.pipeline(pipeline, &setting, shell),
            }
        }
    }

    fn pipeline(&mut self, parts: &[Part], setting: &Setting, shell: &Shell) {
        for (at, part) in parts.iter().enumerate() {
            let readers = &parts[at + 1..];
            let behind = |view: View, reader: &Part| {
                let filter = match &reader.command {
                    Command::Simple { words, .. } => Filter::of(&all_unquoted(words)),
                    _ => Some(Filter::Other),
                };
                View { stderr: setting.view.stderr, ..view.redirected(&reader.redirects).behind(filter) }
            };
            let view = match readers.len() + setting.view.filters.len() {
                ..=MOST_FILTERS => readers.iter().rev().fold(setting.view.clone(), behind),
                _ => View::DIRECT.behind(Some(Filter::Other)),
            };
            let counts = match shell.pipe_code {
                PipeCode::Last => readers.is_empty(),
                PipeCode::AnyFailure => true,
                PipeCode::First => at == 0,
            };
            let may_be_cut_off =
                view.filters.iter().any(|filter| !matches!(filter, Filter::Tail(_) | Filter::Grep { .. }));
            let blame =
                Blame::directly_if(counts).min(if may_be_cut_off { Blame::Indirectly } else { Blame::Directly });
            let setting = Setting { view, piped_into: setting.piped_into || at > 0, ..setting.limited(counts, blame) };
            self.command(part, setting, &mut shell.clone());
        }
    }

    fn command(&mut self, part: &Part, mut setting: Setting, shell: &mut Shell) {
        setting.view = setting.view.redirected(&part.redirects);
        let uncertain = || setting.limited(false, Blame::Indirectly);
        match &part.command {
            Command::Group(parts) => self.list(parts, &setting, shell),
            Command::Subshell(parts) => self.list(parts, &setting, &mut shell.clone()),
            Command::Conditional(parts) => self.list(parts, &uncertain(), shell),
            Command::Loop(parts) => self.list(parts, &Setting { repeated: true, ..uncertain() }, shell),
            Command::Simple { words, substitutions } => {
                self.simple(&all_unquoted(words), substitutions, setting, shell)
            }
        }
    }

    fn simple(&mut self, words: &[String], substitutions: &[Vec<Part>], mut setting: Setting, shell: &mut Shell) {
        let unwrapped = unwrap(words);
        // Only a mere assignment, such as `out=$(npm test)`, has the exit code of its substitution.
        let hands_on = unwrapped.words.is_empty() && substitutions.len() == 1;
        for parts in substitutions {
            let view = setting.obscured().view;
            let setting =
                Setting { view, substituted: true, ..setting.limited(hands_on, Blame::directly_if(hands_on)) };
            self.list(parts, &setting, &mut shell.clone());
        }
        setting.may_be_unfinished |= unwrapped.timed;
        if unwrapped.repeated {
            setting = Setting { repeated: true, piped_into: false, ..setting.limited(false, Blame::Indirectly) };
        }
        let mut folder = shell.folder.clone();
        unwrapped.folder.iter().for_each(|path| folder.enter(path));
        let program = unwrapped.words.first().map(|word| program_name(word)).unwrap_or_default();
        match inner_line(&unwrapped.words) {
            Some((options, line)) if self.inner_lines < MOST_INNER_LINES => {
                self.inner_lines += 1;
                let mut inner = Shell { folder, ..Shell::default() };
                inner.set_options(options);
                self.script(&parse(&line), &setting, &mut inner);
            }
            _ => {
                if program == "exit" {
                    setting.blame = Blame::Indirectly;
                }
                let (words, assignments) = (unwrapped.words, unwrapped.assignments);
                let call = Call { words, program, assignments, folder, setting, reads_back: false };
                shell.note(&call.program, call.arguments());
                self.calls.push(call);
            }
        }
        // `exec` puts its program in the shell's place.
        shell.may_have_exited |= words.len() > 1 && words[0] == "exec";
    }

    /// Follows output through a file, as in `npm test > log 2>&1; tail log`.
    fn finish(mut self) -> Vec<Call> {
        let mut next_readers = HashMap::<&String, (View, &mut bool)>::new();
        for Call { words, program, setting: Setting { view, .. }, reads_back, .. } in self.calls.iter_mut().rev() {
            if let Some((mut read, reads_back)) = view.file.as_ref().and_then(|file| next_readers.remove(file)) {
                read.filters.splice(..0, view.filters.drain(..));
                *view = View { stderr: view.stderr, ..read };
                *reads_back = true;
            } else if let [_, .., file] = words.as_slice()
                && is_among(program, "cat tail head grep")
            {
                next_readers.insert(file, (view.clone().behind(Filter::of(words)), reads_back));
            }
        }
        self.calls
    }
}

fn all_unquoted(words: &[String]) -> Vec<String> {
    words.iter().map(|word| unquoted(word)).collect()
}

/// The code that a part exits with, as written, if it is an `exit`.
fn exit_argument(part: &Part) -> Option<&str> {
    match &part.command {
        Command::Simple { words, .. } if words.first()? == "exit" => Some(words.get(1).map_or("$?", String::as_str)),
        _ => None,
    }
}

/// Whether a part that follows a `||` is an `exit` with a code other than 0.
fn ends_in_failure(part: &Part) -> bool {
    exit_argument(part).is_some_and(|code| code == "$?" || code.parse().is_ok_and(|code: u8| code != 0))
}
