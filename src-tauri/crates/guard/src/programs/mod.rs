//! What each known program does with its arguments, whichever shell starts it.

mod arguments;
mod belay;
mod files;
mod find;
mod git;
mod printing;
mod pushes;
mod scripts;

use arguments::Arguments;
use belay_shell::wrappers::{after_options, has_any, inner_line, is_among, program_name, unwrap};
pub use files::Transfer;

use crate::rehearsal::{Printed, Rehearsal, UNKNOWN, or_unknown};

const DESTROYERS: &str = "rm rmdir rd del erase unlink shred truncate rimraf remove-item ri -delete --delete";
const XARGS_OPTIONS: &str = "-n -I -P -L -d -a -s -E -J";

pub fn is_destroyer_named_in(line: &str) -> bool {
    let mut words = line.split(|letter: char| !letter.is_alphanumeric() && letter != '-');
    words.any(|word| is_among(&word.to_lowercase(), DESTROYERS))
}

impl Rehearsal<'_> {
    /// Takes the words of a command, expanded.
    pub fn run(&mut self, words: &[String], input: Printed) -> Printed {
        let unwrapped = unwrap(words);
        let wrappers = &words[..words.len() - unwrapped.words.len()];
        if let Some(at) = wrappers.iter().position(|word| program_name(word) == "xargs") {
            return self.nested(|it| it.xargs(&words[at + 1..], input));
        }
        if wrappers.is_empty() {
            return self.nested(|it| it.program(words, input));
        }
        self.in_subshell(|it| {
            unwrapped.folder.iter().for_each(|folder| it.change_folder(folder));
            for (name, value) in unwrapped.assignments.iter().filter_map(|word| word.split_once('=')) {
                it.set(name, vec![value.into()]);
            }
            it.nested(|it| it.program(&unwrapped.words, input))
        })
    }

    fn program(&mut self, words: &[String], input: Printed) -> Printed {
        let (first, rest) = words.split_first()?;
        let name = program_name(first);
        match (name.as_str(), inner_line(words)) {
            ("eval", Some((_, line))) => return self.bash(&line, input),
            ("pwsh" | "powershell", Some((_, line))) => return self.in_subshell(|it| it.powershell(&line)),
            ("cmd", Some((_, line))) => self.in_subshell(|it| it.cmd(&line)),
            (_, Some((options, line))) => {
                return self.in_subshell(|it| {
                    it.set_arguments(rest.get(options.len() + 2..).unwrap_or_default());
                    it.set("0", vec![rest.get(options.len() + 1).unwrap_or(first).clone()]);
                    it.bash(&line, input)
                });
            }
            ("sh" | "bash" | "zsh" | "dash", None) if after_options(rest, "-o").is_empty() => {
                return self.in_subshell(|it| it.bash(&input?.join("\n"), None));
            }
            _ if rest == ["--help"] || rest == ["--version"] => {}
            ("find", _) => return self.find(rest),
            ("git", _) => return self.in_subshell(|it| it.git(rest)),
            ("belay", _) => self.belay(rest),
            ("pkill" | "killall" | "taskkill" | "systemctl" | "launchctl" | "kill", _) => self.stopping(&name, rest),
            ("python" | "python3" | "py" | "node" | "bun" | "ruby", _) => self.script(&name, rest, input),
            ("crontab", _) if has_any(rest, "-r") => self.harm("Deletes all your scheduled jobs."),
            _ => {
                self.change_files(&name, rest);
                return self.printed_by(&name, rest, input);
            }
        }
        None
    }

    fn xargs(&mut self, words: &[String], input: Printed) -> Printed {
        let command = after_options(words, XARGS_OPTIONS);
        let options = Arguments::of(&words[..words.len() - command.len()], XARGS_OPTIONS);
        let lines = or_unknown(input.filter(|_| !options.has("-a")));
        if let Some(mark) = options.value("-I -J").or(options.has("-i --replace").then_some("{}")) {
            self.run_for_each(command, mark, &lines);
            return None;
        }
        let items = match options.has("-0 --null -d") {
            true => lines,
            false => lines.iter().flat_map(|line| line.split_whitespace()).map(String::from).collect(),
        };
        self.run(&[command, &items].concat(), None)
    }

    /// Runs `command` with each item in the place of `mark`.
    fn run_for_each(&mut self, command: &[String], mark: &str, items: &[String]) {
        let mark = if mark.is_empty() { UNKNOWN } else { mark };
        for item in items {
            if self.has_time() {
                self.run(&command.iter().map(|word| word.replace(mark, item)).collect::<Vec<_>>(), None);
            }
        }
    }
}
