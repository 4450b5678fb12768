//! A shell line as its commands, and how they are joined.
//!
//! tree-sitter parses without recursion and recovers from errors, so garbage costs no stack and a line of PowerShell
//! still yields its commands. Its tree does not follow the shell's precedence (`a && b 2>&1 | c` has the pipe on top),
//! so lists and pipelines are flattened here, in the order of the text.

use std::{cell::Cell, ops::ControlFlow};

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser, Tree};

/// Room for a source file in a here-document. A longer line is read up to here, and is not exact.
const LONGEST_LINE: usize = 128 * 1024;
/// Bounds the stack of everything that walks a [`Script`]. People nest three or four deep.
const DEEPEST_NESTING: usize = 16;
/// On garbage such as `<<<<…` the parser reads the rest of the line again at each token, which would hold up a hook
/// for a minute. Work is counted and not timed, so that a line always gives the same answer. One read is one unit.
const MOST_WORK: usize = 10_000;
const BYTES_PER_READ: usize = 128;
/// The parser reports its progress after each hundred operations.
const WORK_PER_REPORT: usize = 20;

const KEYWORDS: [&str; 12] = ["{", "}", "!", "if", "then", "fi", "for", "while", "do", "done", "case", "esac"];

#[derive(Debug, Default, PartialEq)]
pub struct Script {
    pub parts: Vec<Part>,
    /// False if some of the line was not understood. Commands may then be missing, or joined in another way.
    pub exact: bool,
}

#[derive(Debug, PartialEq)]
pub struct Part {
    pub command: Command,
    /// It begins a pipeline that has a `!` before it.
    pub negated: bool,
    pub redirects: Vec<Redirect>,
    /// What ties it to the next part. Pipes bind tightest, then `&&` and `||`, as in the shell.
    pub join: Join,
    /// The text of its here-document, or the word of its here-string.
    pub input: Option<String>,
    pub heading: Option<Heading>,
}

/// What stands before the body of a compound command.
#[derive(Debug, PartialEq)]
pub enum Heading {
    /// The words are as written.
    For {
        variable: String,
        words: Vec<String>,
    },
    Function {
        name: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    Pipe,
    And,
    Or,
    /// `;`, a new line, or the end.
    Next,
    Background,
}

#[derive(Debug, PartialEq)]
pub enum Command {
    /// Words are as written, leading assignments included; see [`unquoted`]. `substitutions` are the `$(…)` in them.
    Simple {
        words: Vec<String>,
        substitutions: Vec<Vec<Part>>,
    },
    Subshell(Vec<Part>),
    Group(Vec<Part>),
    /// Everything inside an `if`, a `case` or a function's definition, any of which may not run.
    Conditional(Vec<Part>),
    Loop(Vec<Part>),
}

#[derive(Debug, PartialEq)]
pub struct Redirect {
    /// With its descriptor, such as `>`, `2>>` or `2>&`.
    pub operator: String,
    /// As written.
    pub target: String,
}

pub fn parse(line: &str) -> Script {
    let text = line[..line.floor_char_boundary(LONGEST_LINE)].replace("\r\n", "\n");
    // PowerShell's call operator.
    let text = text.trim_start_matches('\u{feff}').trim_start().trim_start_matches("& ");
    let Some(tree) = syntax_tree(text, &tree_sitter_bash::LANGUAGE.into()) else { return Script::default() };
    let mut reader = Reader { text, exact: line.len() <= LONGEST_LINE && !tree.root_node().has_error() };
    Script { parts: reader.parts(tree.root_node(), 0), exact: reader.exact }
}

/// None if it takes too much work.
pub fn syntax_tree(text: &str, language: &Language) -> Option<Tree> {
    // The grammar's C scanner hands characters to `isdigit`, which reads out of bounds beyond ASCII. The stand-in has
    // the same offsets, so words are taken from the real text.
    let stand_in = |byte: u8| if byte.is_ascii_graphic() || b" \t\n".contains(&byte) { byte } else { b'x' };
    let ascii: Vec<u8> = text.bytes().map(stand_in).chain(*b"\n").collect();
    let work = Cell::new(0);
    let spend = |amount: usize| {
        work.set(work.get() + amount);
        work.get() <= MOST_WORK
    };
    let mut read = |at: usize, _| match ascii.get(at..) {
        Some(rest) if spend(1) => &rest[..rest.len().min(BYTES_PER_READ)],
        _ => &[],
    };
    let mut progress =
        |_: &ParseState| if spend(WORK_PER_REPORT) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let mut parser = Parser::new();
    parser.set_language(language).expect("the grammar fits the parser");
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut read, None, Some(options)).filter(|_| spend(0))
}

/// A word without its quotes. Nothing is expanded, and a Windows path keeps its backslashes.
pub fn unquoted(word: &str) -> String {
    if word.starts_with(".\\") || word.get(1..3) == Some(":\\") {
        return word.into();
    }
    match shell_words::split(word).as_deref() {
        Ok([only]) => only.clone(),
        _ => word.into(),
    }
}

struct Reader<'a> {
    text: &'a str,
    exact: bool,
}

impl Reader<'_> {
    fn source(&self, start: usize, end: usize) -> &str {
        self.text.get(start..end.min(self.text.len())).unwrap_or_default()
    }

    fn parts(&mut self, parent: Node<'_>, depth: usize) -> Vec<Part> {
        let mut parts: Vec<Part> = Vec::new();
        if depth > DEEPEST_NESTING {
            self.exact = false;
            return parts;
        }
        let (mut negated, mut reads_document) = (false, 0);
        let mut pending: Vec<_> = children(parent).rev().collect();
        while let Some(node) = pending.pop() {
            let first_new = parts.len();
            let mut push = |command| parts.push(Part::of(command));
            match node.kind() {
                "!" => negated = true,
                "|" | "|&" | "&&" | "||" | "&" => parts.last_mut().into_iter().for_each(|last| last.end(node.kind())),
                "list"
                | "pipeline"
                | "redirected_statement"
                | "negated_command"
                | "heredoc_redirect"
                | "do_group"
                | "elif_clause"
                | "else_clause"
                | "case_item"
                | "ERROR" => pending.extend(children(node).rev()),
                "subshell" => push(Command::Subshell(self.parts(node, depth + 1))),
                "compound_statement" if node.child(0).is_some_and(|first| first.kind() == "{") => {
                    push(Command::Group(self.parts(node, depth + 1)));
                }
                "if_statement" | "case_statement" | "function_definition" => {
                    push(Command::Conditional(self.parts(node, depth + 1)));
                }
                "for_statement" | "c_style_for_statement" | "while_statement" => {
                    push(Command::Loop(self.parts(node, depth + 1)));
                }
                "command" | "declaration_command" | "unset_command" | "variable_assignments" => {
                    push(Command::EMPTY);
                    self.add_words(&mut parts, children(node), node.start_byte(), depth);
                }
                "variable_assignment" | "test_command" | "compound_statement" => {
                    push(Command::EMPTY);
                    self.add_words(&mut parts, [node], node.start_byte(), depth);
                }
                "file_redirect" => self.add_redirect(&mut parts, node, depth),
                // A here-document's text, or the words that a loop runs over.
                kind => {
                    let text = || Some(self.source(node.start_byte(), node.end_byte()).into());
                    if let Some(part) = parts.get_mut(reads_document).filter(|_| kind == "heredoc_body") {
                        part.input = text();
                    } else if kind == "heredoc_start" {
                        reads_document = parts.len().saturating_sub(1);
                    }
                    let found = self.substitutions(node, depth);
                    match parts.last_mut() {
                        Some(Part { command: Command::Simple { substitutions, .. }, .. }) => {
                            substitutions.extend(found)
                        }
                        _ => parts.extend(found.into_iter().map(Command::Conditional).map(Part::of)),
                    }
                }
            }
            if let Some(part) = parts.get_mut(first_new) {
                part.negated = std::mem::take(&mut negated);
                part.heading = self.heading(node);
            }
        }
        parts
    }

    fn heading(&self, node: Node<'_>) -> Option<Heading> {
        let text = |node: Node<'_>| self.source(node.start_byte(), node.end_byte()).to_owned();
        match node.kind() {
            "for_statement" => Some(Heading::For {
                variable: text(node.child_by_field_name("variable")?),
                words: node.children_by_field_name("value", &mut node.walk()).map(text).collect(),
            }),
            "function_definition" => Some(Heading::Function { name: text(node.child_by_field_name("name")?) }),
            _ => None,
        }
    }

    /// Adds to the last part, whose text so far ends at `end`.
    fn add_words<'tree>(
        &mut self,
        parts: &mut Vec<Part>,
        nodes: impl IntoIterator<Item = Node<'tree>>,
        mut end: usize,
        depth: usize,
    ) {
        for node in nodes.into_iter().filter(|node| node.kind() != "comment") {
            // After a pipeline of three, the grammar can take the next line for more arguments.
            if self.source(end, node.start_byte()).replace("\\\n", "").contains('\n') {
                parts.push(Part::of(Command::EMPTY));
            }
            // It can also split one word in two, as it does with `"a"'b'$c\ d`.
            let continues_word = end == node.start_byte();
            end = node.end_byte();
            match (node.kind(), parts.last_mut().map(|part| &mut part.command)) {
                ("file_redirect", _) => self.add_redirect(parts, node, depth),
                // `time (…)`
                ("subshell", Some(command)) if command.is_only("time") => {
                    *command = Command::Subshell(self.parts(node, depth + 1));
                }
                (kind, Some(Command::Simple { words, substitutions })) => {
                    substitutions.extend(self.substitutions(node, depth));
                    let word = self.source(node.start_byte(), end);
                    match words.last_mut() {
                        _ if kind == "herestring_redirect" => {}
                        Some(last) if continues_word => last.push_str(word),
                        _ => words.push(word.into()),
                    }
                    // After `!` or `time`, the grammar takes a compound command's keywords for programs.
                    let is_keyword = matches!(&words[..], [only] if KEYWORDS.contains(&only.as_str()));
                    self.exact &= kind != "subshell" && !word.starts_with('\n') && !is_keyword;
                }
                _ => self.exact = false,
            }
            if let Some(part) = parts.last_mut().filter(|_| node.kind() == "herestring_redirect") {
                part.input = Some(unquoted(self.source(node.start_byte(), end).trim_start_matches('<').trim()));
            }
        }
    }

    fn add_redirect(&mut self, parts: &mut Vec<Part>, node: Node<'_>, depth: usize) {
        let mut targets = children(node).filter(|child| child.is_named() && child.kind() != "file_descriptor");
        let Some(target) = targets.next() else { return };
        // A redirection that stands alone, as in `a; > file`, is a command of its own.
        let is_alone = |parent: Node<'_>| parent.kind() == "redirected_statement" && parent.child(0) == Some(node);
        if parts.is_empty() || node.parent().is_some_and(is_alone) {
            parts.push(Part::of(Command::EMPTY));
        }
        let Some(part) = parts.last_mut() else { return };
        part.redirects.push(Redirect {
            operator: self.source(node.start_byte(), target.start_byte()).trim().into(),
            target: self.source(target.start_byte(), target.end_byte()).into(),
        });
        if let Command::Simple { substitutions, .. } = &mut part.command {
            substitutions.extend(self.substitutions(target, depth));
        }
        // The grammar counts the arguments that follow a redirection among its targets.
        self.add_words(parts, targets, target.end_byte(), depth);
    }

    fn substitutions(&mut self, word: Node<'_>, depth: usize) -> Vec<Vec<Part>> {
        let (mut found, mut pending) = (Vec::new(), vec![word]);
        while let Some(node) = pending.pop() {
            match node.kind() {
                "command_substitution" | "process_substitution" => found.push(self.parts(node, depth + 1)),
                _ => pending.extend(children(node).rev()),
            }
        }
        found
    }
}

impl Command {
    const EMPTY: Self = Self::Simple { words: Vec::new(), substitutions: Vec::new() };

    fn is_only(&self, word: &str) -> bool {
        matches!(self, Self::Simple { words, .. } if words == &[word])
    }
}

impl Part {
    fn of(command: Command) -> Self {
        Self { command, negated: false, redirects: Vec::new(), join: Join::Next, input: None, heading: None }
    }

    fn end(&mut self, operator: &str) {
        if operator == "|&" {
            self.redirects.push(Redirect { operator: "2>&".into(), target: "1".into() });
        }
        self.join = match operator {
            "&&" => Join::And,
            "||" => Join::Or,
            "&" => Join::Background,
            _ => Join::Pipe,
        };
    }
}

pub fn children(node: Node<'_>) -> std::vec::IntoIter<Node<'_>> {
    node.children(&mut node.walk()).collect::<Vec<_>>().into_iter()
}
