//! Follows a line of PowerShell, and the few commands of cmd that it hands on.

use belay_shell::{
    parse::{children, syntax_tree},
    wrappers::is_among,
};
use tree_sitter::Node;

use crate::{
    disk::{self, Matching, matches},
    programs::Transfer,
    rehearsal::{LONGEST_WORD, Printed, Rehearsal, UNKNOWN, or_unknown, text_of},
    words::unquoted_characters,
};

/// Parameters that take no value. Each may be shortened.
const SWITCHES: &str = "recurse force whatif confirm append noclobber nonewline file directory verbose passthru hidden";

/// A cmdlet's arguments. Each is a list of values.
#[derive(Default)]
struct Parameters {
    named: Vec<(String, Vec<String>)>,
    positional: Vec<Vec<String>>,
}

impl Parameters {
    fn get(&self, name: &str) -> Option<&[String]> {
        self.named.iter().find(|(given, _)| name.starts_with(given.as_str())).map(|(_, values)| &values[..])
    }

    fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    fn admits(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let fits = |parameter| Some(self.get(parameter)?.iter().any(|it| matches(it, name, Matching::AnyCase)));
        name.contains(UNKNOWN) || (fits("filter").or(fits("include")) != Some(false) && fits("exclude") != Some(true))
    }
}

impl Rehearsal<'_> {
    pub fn powershell(&mut self, line: &str) -> Printed {
        let text = line.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace(UNKNOWN, "${_unknown_}") + "\n";
        let tree = syntax_tree(&text, &tree_sitter_powershell::LANGUAGE.into());
        self.is_cut_short |= tree.as_ref().is_none_or(|tree| tree.root_node().has_error());
        let tree = tree?;
        self.nested(|it| it.statements(tree.root_node(), &text))
    }

    /// Follows all that lies beneath `parent`, and gives what the last pipeline gave.
    fn statements(&mut self, parent: Node<'_>, text: &str) -> Printed {
        let (mut pending, mut printed) = (vec![parent], None);
        while let Some(node) = pending.pop() {
            let child = |kind| children(node).find(|child| child.kind() == kind);
            match (node.kind(), node.child_by_field_name("value")) {
                ("pipeline_chain", _) => printed = self.nested(|it| it.pipeline(node, text)),
                ("command", _) => printed = self.nested(|it| it.cmdlet(node, text, None)),
                ("assignment_expression", Some(value)) => {
                    let values = or_unknown(self.nested(|it| it.statements(value, text)));
                    self.set(&variable_key(source(node.child(0)?, text)), values);
                }
                ("foreach_statement", _) => {
                    let values = self.nested(|it| it.statements(child("pipeline")?, text));
                    self.for_each(
                        &variable_key(source(child("variable")?, text)),
                        values,
                        child("statement_block")?,
                        text,
                    );
                }
                _ => pending.extend(children(node).rev()),
            }
        }
        printed
    }

    fn for_each(&mut self, variable: &str, values: Printed, body: Node<'_>, text: &str) {
        for value in or_unknown(values) {
            self.set(variable, vec![value]);
            self.nested(|it| it.statements(body, text));
        }
    }

    fn pipeline(&mut self, chain: Node<'_>, text: &str) -> Printed {
        let mut piped = None;
        for node in children(chain).filter(Node::is_named) {
            match node.kind() {
                "command" => piped = self.cmdlet(node, text, piped),
                "redirections" => children(node).for_each(|redirection| self.redirect(source(redirection, text))),
                _ => piped = Some(self.values(source(node, text))),
            }
        }
        piped
    }

    fn redirect(&mut self, written: &str) {
        let Some((_, target)) = written.split_once('>').filter(|(_, target)| !target.starts_with('&')) else { return };
        for word in self.values(target.trim_start_matches('>')) {
            if target.starts_with('>') { self.alter(&word) } else { self.overwrite(&word) }
        }
    }

    /// The values of an argument as it was written. A backslash is taken to part the names of a path.
    fn values(&mut self, written: &str) -> Vec<String> {
        let (written, mut depth, mut start, mut values) = (written.trim(), 0, 0, Vec::new());
        for (at, letter) in unquoted_characters(written, '`').chain([(written.len(), ',')]) {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            if letter == ',' && (depth == 0 || at == written.len()) {
                let item = written[start..at].trim();
                match item.trim_start_matches(['@', '$']).strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
                    Some(inner) => values.extend(or_unknown(self.powershell(inner))),
                    None => values.extend(self.interpolate(item)),
                }
                start = at + 1;
            }
        }
        let home = text_of(&self.surroundings.user_home);
        let as_path = |value: String| if value.starts_with('~') { value.replacen('~', &home, 1) } else { value };
        values.into_iter().map(|value| as_path(value.replace('\\', "/"))).collect()
    }

    fn interpolate(&self, item: &str) -> Vec<String> {
        if let Some(verbatim) = item.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')) {
            return vec![verbatim.replace("''", "'")];
        }
        if item.starts_with('[') || unquoted_characters(item, '`').any(|(_, letter)| letter == '(' || letter == '+') {
            return vec![UNKNOWN.into()];
        }
        let item = item.replace(['"', '`'], "");
        let mut pieces = item.split('$');
        let mut value = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let name_end = piece.find(|it: char| !it.is_alphanumeric() && !"_:{}".contains(it)).unwrap_or(piece.len());
            let (name, rest) = piece.split_at(name_end);
            let rest = rest.trim_start_matches(".FullName").trim_start_matches(".Path");
            let known = match variable_key(name).as_str() {
                "pwd" => Some(vec![self.cwd_text()]),
                "null" => Some(vec![String::new()]),
                "home" | "env:userprofile" => Some(vec![text_of(&self.surroundings.user_home)]),
                "env:temp" | "env:tmp" => self.surroundings.temporary.first().map(|folder| vec![text_of(folder)]),
                key => {
                    let is_it = |name: &str| name.eq_ignore_ascii_case(key.trim_start_matches("env:"));
                    self.scope.variables.iter().find(|(name, _)| *name == key || is_it(name)).map(|(_, it)| it.clone())
                }
            };
            if item.len() == piece.len() + 1 && rest.is_empty() {
                return or_unknown(known);
            }
            value += &or_unknown(known.filter(|_| value.len() < LONGEST_WORD)).join(" ");
            value += rest;
        }
        vec![value]
    }

    fn cmdlet(&mut self, node: Node<'_>, text: &str, piped: Printed) -> Printed {
        let program = self.values(source(node.child_by_field_name("command_name")?, text)).pop()?;
        let name = program.to_lowercase();
        // The grammar gives one argument such as `$HOME\a` in several pieces.
        let (mut written, mut end) = (Vec::<String>::new(), 0);
        for element in node.child_by_field_name("command_elements").into_iter().flat_map(children) {
            let piece = source(element, text);
            match written.last_mut() {
                _ if element.kind() == "redirection" => self.redirect(piece),
                _ if piece.trim().is_empty() => continue,
                _ if piece.starts_with('{') => {
                    self.for_each("_", piped.clone(), element, text);
                    self.scope.variables.remove("_");
                }
                Some(last) if end == element.start_byte() || last.ends_with(',') => last.push_str(piece),
                _ => written.push(piece.into()),
            }
            end = element.end_byte();
        }
        let (mut parameters, mut words, mut waiting) = (Parameters::default(), vec![program], None);
        for word in &written {
            let values = self.values(word);
            words.extend(values.clone());
            match word
                .strip_prefix('-')
                .and_then(|it| it.split(':').next())
                .filter(|it| !it.is_empty())
                .map(str::to_lowercase)
            {
                Some(_) if word.to_lowercase().ends_with(":$false") => {}
                Some(name) if name == "rf" => parameters.named.push(("recurse".into(), Vec::new())),
                Some(name) if word.contains(':') || SWITCHES.split(' ').any(|switch| switch.starts_with(&name)) => {
                    parameters.named.push((name, self.values(word.split_once(':').unwrap_or_default().1)));
                }
                Some(name) => waiting = Some(name),
                None => match waiting.take() {
                    Some(name) => parameters.named.push((name, values)),
                    None => parameters.positional.push(values),
                },
            }
        }
        if parameters.has("whatif") { None } else { self.follow_cmdlet(&name, parameters, &words, piped) }
    }

    fn follow_cmdlet(&mut self, name: &str, mut parameters: Parameters, words: &[String], piped: Printed) -> Printed {
        let is = |names| is_among(name, names);
        let named = ["path", "literalpath", "filepath"]
            .iter()
            .find_map(|name| parameters.get(name).filter(|it| it != &[""] && !it.is_empty()));
        let takes_piped = piped.is_some() && is("move-item mi mv move copy-item cpi cp copy");
        let given = named
            .map(<[_]>::to_vec)
            .or_else(|| (!takes_piped && !parameters.positional.is_empty()).then(|| parameters.positional.remove(0)));
        let second = parameters
            .get("destination")
            .or(parameters.get("childpath"))
            .or(parameters.positional.first().map(|it| &it[..]));
        let second = second.and_then(<[_]>::first).cloned();
        let recurses = parameters.has("recurse");
        let paths = |it: &mut Self| {
            or_unknown(given.clone().or(piped.clone())).iter().flat_map(|word| it.wildcards(word)).collect::<Vec<_>>()
        };
        match () {
            () if is("remove-item ri rm del erase rd rmdir") => {
                let is_filtered = recurses
                    && (parameters.has("include")
                        || parameters.get("filter").is_some_and(|it| it != [""] && !it.is_empty()));
                let paths = if is_filtered { self.child_items(given, &parameters) } else { paths(self) };
                for path in
                    paths.iter().filter(|path| parameters.admits(path) || !is_filtered && !parameters.has("exclude"))
                {
                    self.delete("Remove-Item", path, recurses);
                }
            }
            () if is("get-childitem gci ls dir") => {
                return self.may_destroy.then(|| self.child_items(given, &parameters));
            }
            () if is("get-item gi resolve-path") => return Some(paths(self)),
            () if is("where-object where ? select-object select sort-object sort") => return piped,
            () if is("join-path") => return Some(vec![format!("{}/{}", given?.first()?, second?)]),
            () if is("get-location pwd") => return Some(vec![self.cwd_text()]),
            () if is("set-location sl cd chdir push-location pushd") => {
                let folder = given?.pop()?;
                if self.is_folder(&folder) || self.path(&folder).is_none() {
                    self.change_folder(&folder);
                }
            }
            () if is("pop-location popd") => self.go_back(),
            () if is("add-content ac") || parameters.has("append") => given?.iter().for_each(|path| self.alter(path)),
            () if is("set-content out-file clear-content clc tee-object export-csv") => {
                given.filter(|_| !parameters.has("noclobber"))?.iter().for_each(|path| self.overwrite(path))
            }
            () if is("mkdir md")
                || is("new-item ni")
                    && parameters.get("itemtype").is_some_and(|it| it.concat().eq_ignore_ascii_case("directory")) =>
            {
                given?.iter().for_each(|path| self.make_folder(path))
            }
            () if is("new-item ni") => {
                given.filter(|_| parameters.has("force"))?.iter().for_each(|path| self.overwrite(path))
            }
            () if is("move-item mi mv move copy-item cpi cp copy") => {
                let moving = if parameters.has("force") { Transfer::Move } else { Transfer::CarefulMove };
                let (transfer, target) = (if name.starts_with('c') { Transfer::Copy } else { moving }, second?);
                for path in paths(self) {
                    self.transfer(transfer, &path, &target, self.is_folder(&target));
                }
            }
            () if is("stop-process spps") => self.stopping(name, words),
            () if is("invoke-expression iex") => return self.powershell(&given.or(piped)?.join("\n")),
            () if is("format-volume clear-disk") => self.harm("Erases a disk."),
            () => return self.run(words, piped),
        }
        None
    }

    fn wildcards(&mut self, word: &str) -> Vec<String> {
        if word.contains(['*', '?']) { self.glob(word, word, Matching::AnyCase) } else { vec![word.into()] }
    }

    fn child_items(&mut self, given: Option<Vec<String>>, parameters: &Parameters) -> Vec<String> {
        let mut found = Vec::new();
        for word in given.unwrap_or(vec![".".into()]) {
            for root in self.wildcards(&word) {
                let Some(folder) =
                    self.path(&root).filter(|path| path.is_dir() && (root == word || parameters.has("recurse")))
                else {
                    found.push(root);
                    continue;
                };
                let saw_all = disk::walk(&folder, self.surroundings.deadline, |path, kind| {
                    let is_unwanted = parameters
                        .named
                        .iter()
                        .any(|(name, _)| name == if kind.is_dir() { "file" } else { "directory" });
                    found.extend((!is_unwanted).then(|| format!("{}/{path}", text_of(&folder))));
                    parameters.has("recurse")
                });
                found.extend((!saw_all).then(|| format!("{root}/{UNKNOWN}")));
            }
        }
        found.retain(|path| parameters.admits(path));
        found
    }

    /// A line for `cmd /c`.
    pub fn cmd(&mut self, line: &str) {
        for command in line.replace('\\', "/").split('&') {
            let words = shell_words::split(command).unwrap_or_default();
            let Some((program, rest)) = words.split_first() else { continue };
            let (switches, operands): (Vec<_>, Vec<_>) =
                rest.iter().partition(|word| word.len() == 2 && word.starts_with('/'));
            let recurses = switches.iter().any(|switch| switch.eq_ignore_ascii_case("/s"));
            for operand in operands {
                let operand = if operand.contains('%') { UNKNOWN } else { operand };
                match program.to_lowercase().as_str() {
                    "cd" => self.change_folder(operand),
                    "rd" | "rmdir" if recurses => self.delete(program, operand, true),
                    "del" | "erase" => self.wildcards(operand).iter().for_each(|path| self.delete(program, path, true)),
                    _ => {}
                }
            }
        }
    }
}

fn source<'t>(node: Node<'_>, text: &'t str) -> &'t str {
    text.get(node.start_byte()..node.end_byte().min(text.len())).unwrap_or_default()
}

/// Its variables' names have no case.
fn variable_key(written: &str) -> String {
    written.trim().trim_matches(['$', '{', '}']).to_lowercase()
}
