//! The code that everybody writes. Each line holds a name that no other has, but for braces and blank lines.

use std::ops::Range;

use fastrand::Rng;

use crate::rates::{Dice, UNTIDY};

const NOUNS: [&str; 10] =
    ["total", "page", "cursor", "deadline", "invoice", "row", "subscription", "key", "attempts", "warehouse"];
const VERBS: [&str; 8] = ["fetch", "normalise", "sum", "lookup", "deserialize", "clamp", "merge", "authorize"];

pub struct Pen {
    dice: Rng,
    names: u32,
}

#[derive(Clone, Copy)]
pub enum Stroke {
    Replace,
    Insert,
    Delete,
}

/// Lines of a file, and what takes their place.
pub struct Splice {
    pub range: Range<usize>,
    pub lines: Vec<String>,
}

impl Pen {
    pub fn new(dice: Rng) -> Self {
        Self { dice, names: 1000 }
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("{}_{}", self.dice.choice(NOUNS).unwrap(), self.names)
    }

    fn statement(&mut self) -> String {
        let (name, verb) = (self.name(), self.dice.choice(VERBS).unwrap());
        let [first, second] = [(); 2].map(|()| self.dice.choice(NOUNS).unwrap());
        match (self.dice.chance(UNTIDY), self.dice.bool()) {
            (false, _) => format!("    let {name} = {verb}({first}, {second});"),
            (true, true) => format!("    let {name} = {verb}( {first}, {second} );"),
            (true, false) => format!("\tlet {name} = {verb}({first}, {second});"),
        }
    }

    fn function(&mut self) -> Vec<String> {
        let mut lines = vec![format!("fn {}() {{", self.name())];
        lines.extend((0..self.dice.usize(2..=4)).map(|_| self.statement()));
        lines.extend(["}".into(), String::new()]);
        lines
    }

    pub fn file(&mut self, functions: usize) -> String {
        text_of(&(0..functions).flat_map(|_| self.function()).collect::<Vec<_>>())
    }

    fn passage(&mut self) -> Vec<String> {
        match self.dice.u32(..6) {
            0 => vec![format!("    if {} {{", self.name()), self.statement(), "    }".into(), String::new()],
            1 => vec![self.statement(), self.statement()],
            _ => vec![self.statement()],
        }
    }

    /// A change that begins at the line `at`, which may be just past the end.
    pub fn splice(&mut self, stroke: Stroke, lines: &[String], at: usize) -> Splice {
        let range = at..lines.len().min(at + self.dice.usize(1..=2));
        match stroke {
            Stroke::Insert => Splice { range: at..at, lines: self.passage() },
            Stroke::Delete => Splice { range, lines: Vec::new() },
            Stroke::Replace => match lines.get(at).and_then(|line| Some((line, name_in(line)?))) {
                Some((line, name)) if self.dice.bool() => {
                    Splice { range: at..at + 1, lines: vec![line.replace(name, &self.name())] }
                }
                _ => Splice { range, lines: self.passage() },
            },
        }
    }
}

impl Splice {
    pub fn applied_to(&self, lines: &[String]) -> String {
        text_of(&[&lines[..self.range.start], &self.lines, &lines[self.range.end..]].concat())
    }

    /// The old and the new text for an edit tool: with `context` lines on each side, or more if the old text would
    /// otherwise be found twice.
    pub fn quoted(&self, lines: &[String], context: usize) -> Option<(String, String)> {
        let (Range { start, end }, whole) = (self.range.clone(), text_of(lines));
        let least = context.max(usize::from(start == end || self.lines.is_empty()));
        let quote = |context: usize| {
            let (above, below) =
                (&lines[start.saturating_sub(context)..start], &lines[end..lines.len().min(end + context)]);
            let between = |middle: &[String]| [above, middle, below].concat().join("\n");
            (between(&lines[start..end]), between(&self.lines))
        };
        (least..=lines.len()).map(quote).find(|(old, _)| is_once_in(old, &whole))
    }
}

pub fn is_once_in(part: &str, whole: &str) -> bool {
    !part.is_empty() && whole.find(part).is_some_and(|first| whole.rfind(part) == Some(first))
}

fn text_of(lines: &[String]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

/// None for a brace or a blank line.
pub fn name_in(line: &str) -> Option<&str> {
    line.split([' ', '(']).find(|word| word.contains('_'))
}

pub fn formatted(text: &str) -> String {
    text.replace('\t', "    ").replace("( ", "(").replace(" )", ")")
}
