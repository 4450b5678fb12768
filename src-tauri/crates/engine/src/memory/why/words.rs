//! The answer of `why` as text.

use std::collections::HashSet;

use super::parts::LONGEST_LINE;
use crate::{
    api::{CommandResult, WhyPart, WhyTurn, Writer},
    clock::WallClock,
    memory::wording,
    reads::Budget,
    text::{counted, one_line},
};

/// The asker has the file, so a part's first lines are enough to know it by.
const LINES_SHOWN: usize = 3;
const LATER_SHOWN: usize = 4;
/// A prompt or a reply takes at most this share of the answer.
const QUOTES_IN_BUDGET: usize = 16;

pub fn tell(heading: &str, parts: &[WhyPart], notes: &[String], clock: &WallClock, budget: Budget) -> String {
    let mut notes: String = notes.iter().map(|note| format!("{note}\n")).collect();
    if parts.iter().flat_map(|part| part.lines.iter().chain(&part.before)).any(|line| line.len() > LONGEST_LINE) {
        notes += "[Long lines are cut at …; `read_file` gives them whole.]\n";
    }
    let mut teller = Teller { clock, quoted: budget.share(QUOTES_IN_BUDGET).bytes().max(80), told: HashSet::new() };
    let blocks = parts.iter().map(|part| teller.part(part));
    let body = budget.after(heading).after(&notes).list(blocks, |shown| {
        format!("The rest is left out; go on with line={}, or raise max_tokens.", parts[shown].line)
    });
    budget.cut(format!("{heading}{body}{notes}"), "Cut: raise max_tokens.")
}

struct Teller<'a> {
    clock: &'a WallClock,
    quoted: usize,
    /// The turns and commits whose words have been given, which is done once.
    told: HashSet<&'a str>,
}

impl<'a> Teller<'a> {
    fn part(&mut self, part: &'a WhyPart) -> String {
        let (first, last) = (part.line as usize, part.line as usize + part.lines.len() - 1);
        let range = if first == last { format!("Line {first}") } else { format!("Lines {first}-{last}") };
        let seen = if part.writer == Writer::Unknown { "first seen " } else { "" };
        let snapshot = part.snapshot.as_ref().map_or(String::new(), |id| format!(" ({id:.10})"));
        let path = part.first_path.as_ref().map_or(String::new(), |path| format!(", in {}", one_line(path, 200)));
        let time = self.clock.local(part.time);
        let mut lines = vec![format!("{range}: written {}, {seen}{time}{snapshot}{path}", part.by)];
        lines.extend(code(&part.lines[..part.lines.len().min(LINES_SHOWN)], part.lines.len(), '|'));
        for turn in &part.turns {
            lines.extend(self.turn(turn, part));
        }
        if let Some(commit) = part.commit.as_ref().filter(|commit| self.told.insert(&commit.id)) {
            lines.push(format!("  Its message: {}", self.quote(&format!("{}\n{}", commit.subject, commit.body))));
        }
        if !part.before.is_empty() {
            lines.push("  Before:".into());
            lines.extend(code(&part.before, part.before.len() + part.more_before as usize, '-'));
        } else if part.writer != Writer::Unknown {
            lines.push("  It replaced nothing.".into());
        }
        let unshown = part.later.len().saturating_sub(LATER_SHOWN);
        lines.extend((unshown > 0).then(|| format!("  Later: {} of layout or place", counted(unshown, "change"))));
        for later in &part.later[unshown..] {
            lines.push(format!("  Later: {} {}, {}", later.what, later.by, self.clock.local(later.time)));
        }
        lines.join("\n")
    }

    fn turn(&mut self, turn: &'a WhyTurn, part: &WhyPart) -> Vec<String> {
        let mut lines = Vec::new();
        if self.told.insert(&turn.id) {
            let whose = if part.turns.len() > 1 { format!(" of {}", turn.id) } else { String::new() };
            lines.push(format!("  Prompt{whose}: {}", self.quote(&turn.prompt)));
            lines.extend(turn.closing_words.iter().map(|words| format!("  The assistant said: {}", self.quote(words))));
        }
        let result = turn.result.as_ref().map_or("no tests run".into(), |run| {
            let ending = match run.result {
                CommandResult::Passed => "passed",
                CommandResult::Failed => "failed",
                CommandResult::Unknown => "ran with an unknown result",
            };
            let when = if run.time < part.time { ", but before this was written" } else { "" };
            format!("`{}` {ending}{when}", one_line(wording::name(run), 60))
        });
        lines.push(format!("  Belay saw: {result}"));
        lines
    }

    fn quote(&self, text: &str) -> String {
        format!("{:?}", one_line(text, self.quoted))
    }
}

/// Some of `count` lines of a file, marked so that they cannot pass for Belay's own.
fn code(lines: &[String], count: usize, mark: char) -> impl Iterator<Item = String> {
    let more = (count > lines.len()).then(|| format!("  {mark} [{}]", counted(count - lines.len(), "more line")));
    lines.iter().map(move |line| format!("  {mark} {}", line.replace('\r', " "))).chain(more)
}
