//! Follows a line of bash: its lists, pipes, loops, functions, variables and redirections.

use std::collections::BTreeMap;

use belay_shell::{
    parse::{Command, Heading, Join, Part, Redirect, parse},
    wrappers::{after_options, has_letter},
};

use crate::{
    rehearsal::{Printed, Rehearsal, UNKNOWN, or_unknown, text_of},
    words::is_name,
};

type Functions<'p> = BTreeMap<&'p str, &'p [Part]>;

impl Rehearsal<'_> {
    pub fn bash(&mut self, line: &str, input: Printed) -> Printed {
        self.nested(|it| {
            // The parser is not given the mark for what is unknown, but a variable that nothing sets.
            let script = parse(&line.replace(UNKNOWN, "${_unknown_}"));
            it.is_cut_short |= !script.exact && script.parts.is_empty();
            it.list(&script.parts, input, &mut Functions::new())
        })
    }

    /// Sets `$1`, `$2` and `$@`.
    pub fn set_arguments(&mut self, arguments: &[String]) {
        self.set("@", arguments.to_vec());
        self.set("*", arguments.to_vec());
        for number in 1..=9 {
            self.set(&number.to_string(), vec![arguments.get(number - 1).cloned().unwrap_or_default()]);
        }
    }

    fn list<'p>(&mut self, parts: &'p [Part], input: Printed, functions: &mut Functions<'p>) -> Printed {
        let (mut printed, mut piped, mut is_piped) = (Some(Vec::new()), input.clone(), false);
        // Where the shell still stands after `cd missing && …`, once that chain is over.
        let mut stays_in = None;
        for (index, part) in parts.iter().enumerate() {
            let before = self.scope.cwd.clone();
            let mut run = |it: &mut Self| it.nested(|it| it.part(part, piped.take(), functions));
            let output = if is_piped || part.join == Join::Pipe { self.in_subshell(run) } else { run(self) };
            if self.scope.cwd != before && self.scope.cwd.is_some() && !self.is_folder(".") {
                let gives_up = part.join == Join::Or && parts.get(index + 1).is_some_and(leaves);
                if !gives_up && !self.scope.ends_on_failure {
                    stays_in = stays_in.or(Some(before));
                }
            }
            if let Some(cwd) = stays_in.take_if(|_| !matches!(part.join, Join::And | Join::Pipe)) {
                self.scope.cwd = cwd;
            }
            is_piped = part.join == Join::Pipe;
            if is_piped {
                piped = output;
            } else {
                printed = printed.zip(output).map(|(earlier, later)| [earlier, later].concat());
                piped = input.clone();
            }
        }
        printed
    }

    fn part<'p>(&mut self, part: &'p Part, piped: Printed, functions: &mut Functions<'p>) -> Printed {
        let mut input = part.input.as_ref().map(|text| text.lines().map(String::from).collect()).or(piped);
        for Redirect { operator, target } in &part.redirects {
            let target = self.expand_whole(target);
            match operator.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '&') {
                ">" | ">|" => self.overwrite(&target),
                ">>" => self.alter(&target),
                "<" => input = None,
                _ => {}
            }
        }
        match (&part.command, &part.heading) {
            (Command::Simple { words, substitutions }, _) => {
                for parts in substitutions {
                    self.in_subshell(|it| it.list(parts, None, functions));
                }
                self.simple(words, input, functions)
            }
            (Command::Conditional(body), Some(Heading::Function { name })) => {
                functions.insert(name, body);
                Some(Vec::new())
            }
            (Command::Loop(body), Some(Heading::For { variable, words })) => {
                let values = self.expand(words);
                self.repeat(body, variable, values, functions)
            }
            (Command::Loop(body), _) => match body.first().and_then(variable_read) {
                Some(variable) => self.repeat(&body[1..], variable, or_unknown(input), functions),
                None => self.list(body, None, functions).and(None),
            },
            (Command::Subshell(body), _) => self.in_subshell(|it| it.list(body, input, functions)),
            (Command::Group(body), _) => self.list(body, input, functions),
            (Command::Conditional(body), _) => self.list(body, input, functions).and(None),
        }
    }

    fn repeat<'p>(
        &mut self,
        body: &'p [Part],
        variable: &str,
        values: Vec<String>,
        functions: &mut Functions<'p>,
    ) -> Printed {
        for value in values {
            if self.has_time() {
                self.set(variable, vec![value]);
                self.list(body, None, functions);
            }
        }
        None
    }

    fn simple(&mut self, words: &[String], input: Printed, functions: &mut Functions<'_>) -> Printed {
        let assignments = words.iter().take_while(|word| assignment(word).is_some()).count();
        let declares = matches!(words.first().map(String::as_str), Some("export" | "local" | "declare" | "readonly"));
        if declares || assignments == words.len() {
            for (name, value) in words.iter().filter_map(|word| assignment(word)) {
                let values = match value.strip_prefix('(').and_then(|list| list.strip_suffix(')')) {
                    Some(list) => match parse(&format!(": {}", list.replace('\n', " "))).parts.first() {
                        Some(Part { command: Command::Simple { words, .. }, .. }) => self.expand(words.get(1..)?),
                        _ => vec![UNKNOWN.into()],
                    },
                    None => vec![self.expand_whole(value)],
                };
                self.set(name, values);
            }
            return Some(Vec::new());
        }
        let words = self.expand(words);
        let (program, arguments) = words.get(assignments..)?.split_first()?;
        match program.as_str() {
            name if functions.contains_key(name) => {
                let outer = self.scope.variables.get("@").cloned().unwrap_or_default();
                self.set_arguments(arguments);
                let printed = self.list(functions[name], input, functions);
                self.set_arguments(&outer);
                return printed;
            }
            "cd" | "pushd" => match after_options(arguments, "").first() {
                Some(folder) => self.change_folder(folder),
                None if arguments.iter().any(|word| word == "-") => self.go_back(),
                None => self.change_folder(&text_of(&self.surroundings.user_home)),
            },
            "popd" => self.go_back(),
            "set" => self.scope.ends_on_failure |= has_letter(arguments, 'e'),
            "read" | "unset" | "mapfile" => arguments.iter().for_each(|name| self.set(name, vec![UNKNOWN.into()])),
            "trap" => drop(self.in_subshell(|it| it.bash(arguments.first()?, None))),
            _ => return self.run(&words, input),
        }
        Some(Vec::new())
    }
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| is_name(name))
}

fn words_of(part: &Part) -> &[String] {
    if let Command::Simple { words, .. } = &part.command { words } else { &[] }
}

/// The `f` of `while read f`.
fn variable_read(part: &Part) -> Option<&str> {
    let words = words_of(part);
    words.last().filter(|_| words.iter().any(|word| word == "read")).map(String::as_str)
}

/// Whether it is `exit` or the like, or a group that ends so.
fn leaves(part: &Part) -> bool {
    match &part.command {
        Command::Group(parts) => parts.last().is_some_and(leaves),
        _ => matches!(words_of(part).first().map(String::as_str), Some("exit" | "return" | "continue")),
    }
}
