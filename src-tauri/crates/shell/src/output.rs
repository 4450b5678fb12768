//! A program's output as plain lines, and the patterns that they are matched against.

/// Of a longer output the start holds the first failure, and the end the summary. A hook waits while it is read.
const READ_AT_START: usize = 32 * 1024;
const READ_AT_END: usize = 64 * 1024;
/// No summary is longer, while a minified bundle can be one line.
const LONGEST_LINE: usize = 400;

/// What clients, and Belay's own hook, put in the place of output that they leave out.
const GAPS: &[&str] = &["[…]", "*truncated]*", "*truncated…*", "*truncated ...*", "*truncated...*"];
/// What a client puts before an output of which it gives only the start.
const PREVIEWS: &[&str] = &["*Output too large*"];

pub struct Output {
    /// Without colours, each run of white space made one space. Blank lines are kept.
    pub lines: Vec<String>,
    /// Lines were left out after the shell had printed them.
    pub has_gap: bool,
    /// The last lines are among those.
    pub lacks_end: bool,
}

impl Output {
    pub fn of(text: &str) -> Self {
        let middle_unread = text.len() > READ_AT_START + READ_AT_END;
        let pieces = if middle_unread {
            let start = &text[..text.floor_char_boundary(READ_AT_START)];
            let end = &text[text.ceil_char_boundary(text.len() - READ_AT_END)..];
            // Half a line can read as another summary: "1 failed, 5 passed" without its start.
            [start.rsplit_once('\n').map_or("", |cut| cut.0), end.split_once('\n').map_or("", |cut| cut.1)]
        } else {
            [text, ""]
        };
        let lines: Vec<_> = pieces.into_iter().flat_map(str::lines).map(plain).collect();
        let has = |patterns| lines.iter().any(|line| matches_any(line, patterns));
        let last = lines.iter().rfind(|line| !line.is_empty());
        let lacks_end = has(PREVIEWS) || last.is_some_and(|line| matches_any(line, GAPS));
        Self { has_gap: middle_unread || lacks_end || has(GAPS), lacks_end, lines }
    }

    /// The positions of the lines that match any of the patterns.
    pub fn matching<'a>(&'a self, patterns: &'a [&str]) -> impl DoubleEndedIterator<Item = usize> + 'a {
        (0..self.lines.len()).filter(|&at| matches_any(&self.lines[at], patterns))
    }

    pub fn has(&self, patterns: &[&str]) -> bool {
        self.matching(patterns).next().is_some()
    }
}

/// The line as it ends up on a terminal, where a carriage return lets later text replace a progress report.
fn plain(line: &str) -> String {
    let stripped = anstream::adapter::strip_str(line.trim_start_matches('\u{feff}')).to_string();
    let shown = stripped.rsplit('\r').find(|piece| !piece.trim().is_empty()).unwrap_or_default();
    // pytest pads its summary with `=` to the terminal's width.
    let shown = if shown.starts_with('=') { shown.trim_end().trim_matches('=') } else { shown };
    let mut line = shown.split_whitespace().collect::<Vec<_>>().join(" ");
    line.truncate(line.floor_char_boundary(LONGEST_LINE));
    line
}

pub fn matches_any(line: &str, patterns: &[&str]) -> bool {
    !line.is_empty() && patterns.iter().any(|pattern| matches(line.as_bytes(), pattern.as_bytes()))
}

/// Whether the whole line fits the pattern, in which `*` is any text, `~` the rest of a word, `@` a number and `+` a
/// number above zero. Regular expressions would have to be compiled first, and would then stay in memory.
fn matches(line: &[u8], pattern: &[u8]) -> bool {
    let (mut in_line, mut in_pattern) = (0, 0);
    let mut after_star = None;
    loop {
        let rest = &line[in_line..];
        let run =
            |belongs: fn(&u8) -> bool| Some(rest.iter().take_while(|byte| belongs(byte)).count()).filter(|&n| n > 0);
        let taken = match pattern.get(in_pattern) {
            None if rest.is_empty() => return true,
            None => None,
            Some(b'*') if in_pattern + 1 == pattern.len() => return true,
            Some(b'*') => {
                after_star = Some((in_line, in_pattern + 1));
                Some(0)
            }
            Some(b'~') => run(|byte| *byte != b' '),
            Some(b'@') => run(u8::is_ascii_digit),
            Some(b'+') => run(u8::is_ascii_digit).filter(|_| rest[0] != b'0'),
            Some(byte) => (rest.first() == Some(byte)).then_some(1),
        };
        match (taken, &mut after_star) {
            (Some(length), _) => (in_line, in_pattern) = (in_line + length, in_pattern + 1),
            (None, Some((start, resume))) if *start < line.len() => {
                *start += 1;
                (in_line, in_pattern) = (*start, *resume);
            }
            (None, _) => return false,
        }
    }
}
