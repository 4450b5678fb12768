//! A small program, changes to it, and the ways in which a model may write the same change.

use std::ops::Range;

use fastrand::Rng;

pub const FILES: [&str; 3] = ["src/cart.ts", "src/http.ts", "src/users.ts"];
const FUNCTIONS: [&str; 5] = ["open", "load", "check", "save", "close"];
/// Few, so that the same statement turns up in many places, as it does in real code.
const VERBS: [&str; 6] = ["fetch", "retry", "clamp", "flush", "parse", "lock"];
const NOUNS: [&str; 5] = ["url", "user", "rows", "token", "page"];

/// A call, which may bring in a local name, or use the one that the statement before it brought in.
#[derive(Debug, Clone, PartialEq)]
pub struct Statement {
    verb: &'static str,
    noun: &'static str,
    pub value: u32,
    local: Local,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Local {
    None,
    Declared,
    Used,
}

/// Statements that take the place of some lines in one function.
#[derive(Debug, Clone)]
pub struct Attempt {
    pub file: &'static str,
    pub function: &'static str,
    /// The line that it replaces, if it does not only add.
    pub replaced: Option<String>,
    pub statements: Vec<Statement>,
}

fn statement(dice: &mut Rng, local: Local) -> Statement {
    let (verb, noun) = (dice.choice(VERBS).unwrap(), dice.choice(NOUNS).unwrap());
    Statement { verb, noun, value: dice.choice([1, 3, 10, 30, 60, 100]).unwrap(), local }
}

pub fn first_text(dice: &mut Rng) -> String {
    let mut text = String::new();
    for name in FUNCTIONS {
        let body = written(&[(); 4].map(|()| statement(dice, Local::None)), dice, false).concat();
        text += &format!("export function {name}(input) {{\n{body}}}\n\n");
    }
    text
}

/// The bytes between a function's braces.
pub fn body_of(text: &str, function: &str) -> Range<usize> {
    let head = format!("function {function}(input) {{\n");
    let start = text.find(&head).unwrap() + head.len();
    start..start + text[start - 1..].find("\n}\n").unwrap()
}

impl Attempt {
    pub fn new(dice: &mut Rng, file: &'static str, text: &str) -> Self {
        let function = dice.choice(FUNCTIONS).unwrap();
        let body = &text[body_of(text, function)];
        let is_plain =
            |line: &&str| line.ends_with(");\n") && line.starts_with("  await") && body.matches(line).count() == 1;
        let lines: Vec<_> = body.split_inclusive('\n').filter(is_plain).collect();
        let replaced = dice.choice(lines).filter(|_| dice.bool()).map(String::from);
        let locals: &[Local] = dice
            .choice([
                &[Local::None][..],
                &[Local::None],
                &[Local::None; 2],
                &[Local::Declared, Local::Used],
                &[Local::None; 5],
            ])
            .unwrap();
        Self { file, function, replaced, statements: locals.iter().map(|local| statement(dice, *local)).collect() }
    }

    pub fn elsewhere(&self, dice: &mut Rng) -> Self {
        let others: Vec<_> = FUNCTIONS.into_iter().filter(|name| *name != self.function).collect();
        Self { function: dice.choice(others).unwrap(), replaced: None, ..self.clone() }
    }

    /// Whether it has most of this other attempt's statements, in the same function.
    pub fn repeats(&self, other: &Self) -> bool {
        let shared = other.statements.iter().filter(|it| self.statements.contains(it)).count();
        (self.file, self.function) == (other.file, other.function) && shared * 2 > other.statements.len()
    }
}

/// The text of each statement. With `is_restyled`, it may be wrapped, commented and quoted in another way.
pub fn written(statements: &[Statement], dice: &mut Rng, is_restyled: bool) -> Vec<String> {
    let name = format!("{}{}", dice.choice(["found", "next", "result"]).unwrap(), dice.u32(100..999));
    let mut sometimes = || is_restyled && dice.u32(..3) == 0;
    let (quote, end) = (if sometimes() { '\'' } else { '"' }, if sometimes() { "" } else { ";" });
    let mut lines = Vec::new();
    for Statement { verb, noun, value, local } in statements {
        let start = if *local == Local::Declared { format!("const {name} = ") } else { String::new() };
        let subject = if *local == Local::Used { &name } else { "input" };
        let arguments = [subject.into(), format!("{quote}{noun}{quote}"), value.to_string()];
        let arguments =
            if sometimes() { format!("\n    {},\n  ", arguments.join(",\n    ")) } else { arguments.join(", ") };
        let comment = if sometimes() { format!("  // Now {verb} the {noun}.\n") } else { String::new() };
        lines.push(format!("{comment}  {start}await {verb}({arguments}){end}\n"));
    }
    lines
}
