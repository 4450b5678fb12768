//! Literal edits that leave every other byte of a file as it was.

use std::borrow::Cow;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8, UTF_16LE};

/// Enough to tell competing places apart without filling the answer.
const MOST_PLACES_SHOWN: usize = 8;
/// Lines are compared and shown up to here; a minified file is one endless line.
const LONGEST_LINE: usize = 200;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("it is a binary file")]
    Binary,
    #[error("old_text is empty")]
    Empty,
    #[error("old_text and new_text are the same")]
    Same,
    #[error("it is not UTF-8 and does not say what it is, so old_text and new_text may hold only ASCII")]
    UnknownEncoding,
    #[error(
        "it is in an encoding that it does not name, so the first byte of old_text on line {0} may be part of the \
         character before it. Start old_text at a space, or further on"
    )]
    InsideCharacter(usize),
    #[error("old_text was not found.{0}")]
    Missing(String),
    #[error(
        "old_text occurs {count} times. Add lines around it, or set replace_all. It starts on these lines:\n{lines}"
    )]
    Ambiguous { count: usize, lines: String },
}

/// A text file's content, which remembers how it was stored.
#[derive(Clone, Debug)]
pub struct Text {
    /// The encoding that a byte-order mark named.
    marked: Option<&'static Encoding>,
    /// Without the mark. UTF-16 has become UTF-8; all else is as it was.
    body: Vec<u8>,
}

impl Text {
    pub fn decode(bytes: &[u8]) -> Result<Self, EditError> {
        let (marked, body) = match Encoding::for_bom(bytes) {
            Some((encoding, mark)) if encoding == UTF_8 => (Some(encoding), bytes[mark..].to_vec()),
            Some((encoding, mark)) => {
                let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
                (Some(encoding), text.ok_or(EditError::Binary)?.into_owned().into_bytes())
            }
            None => (None, bytes.to_vec()),
        };
        if body.contains(&0) { Err(EditError::Binary) } else { Ok(Self { marked, body }) }
    }

    pub fn encode(&self) -> Vec<u8> {
        match self.marked {
            None => self.body.clone(),
            Some(encoding) if encoding == UTF_8 => ["\u{feff}".as_bytes(), &self.body].concat(),
            Some(encoding) => {
                let bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
                [0xfeff].into_iter().chain(self.body.to_str_lossy().encode_utf16()).flat_map(bytes).collect()
            }
        }
    }

    /// Whether the encoding is one that any text can be written in.
    pub fn is_unicode(&self) -> bool {
        self.body.is_utf8()
    }

    /// The content without its mark. UTF-16 has become UTF-8; all else is as it is stored.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// How it is stored, in words.
    pub fn encoding(&self) -> &'static str {
        match self.marked {
            Some(encoding) if encoding != UTF_8 => encoding.name(),
            Some(_) => "UTF-8 with a byte-order mark",
            None if self.is_unicode() => "UTF-8",
            None => "an unknown encoding",
        }
    }

    /// Replaces all of the content, and keeps the encoding and the mark. Plain line feeds become the line end that
    /// the file used throughout; content that brings carriage returns of its own is taken as it is.
    pub fn rewrite(&mut self, content: &str) {
        let content = if self.marked.is_some() { content.trim_start_matches('\u{feff}') } else { content };
        let (_, ends) = self.with_line_feeds();
        let end = ends.first().map(|(_, end)| *end).filter(|first| ends.iter().all(|(_, end)| end == first));
        self.body = content.replace('\n', end.filter(|_| !content.contains('\r')).unwrap_or("\n")).into_bytes();
    }

    /// Replaces `old`, which must occur exactly once unless `all`. A line break in either text stands for the file's
    /// own, line by line where the file mixes them.
    pub fn replace(&mut self, old: &str, new: &str, all: bool) -> Result<(), EditError> {
        let (flat, ends) = self.with_line_feeds();
        let lone_return_ends_line = ends.first().is_some_and(|(_, end)| *end == "\r");
        let flatten = |text: &str| {
            let text = text.strip_prefix('\u{feff}').filter(|_| self.marked.is_some()).unwrap_or(text);
            let text = text.replace("\r\n", "\n");
            if lone_return_ends_line { text.replace('\r', "\n") } else { text }.into_bytes()
        };
        let (old, new) = (flatten(old), flatten(new));
        if old.is_empty() {
            return Err(EditError::Empty);
        } else if old == new {
            return Err(EditError::Same);
        } else if !(self.is_unicode() || (old.is_ascii() && new.is_ascii())) {
            return Err(EditError::UnknownEncoding);
        }
        let starts = find(&flat, &old, all)?;
        if let Some(start) = first_inside_character(&flat, &starts) {
            return Err(EditError::InsideCharacter(flat[..start].find_iter("\n").count() + 1));
        }

        // What the two texts share at either end is not touched, so those lines keep their own line ends.
        let front = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let back = old[front..].iter().rev().zip(new[front..].iter().rev()).take_while(|(a, b)| a == b).count();
        let ends_before = |at: usize| ends.partition_point(|(position, _)| *position < at);
        let mut longer = vec![0];
        longer.extend(ends.iter().scan(0, |sum, (_, end)| {
            *sum += end.len() - 1;
            Some(*sum)
        }));
        let (mut body, mut copied) = (Vec::with_capacity(self.body.len()), 0);
        for start in starts {
            let (from, to) = (start + front, start + old.len() - back);
            let (first, last) = (ends_before(from), ends_before(to));
            body.extend_from_slice(&self.body[copied..from + longer[first]]);
            for (index, line) in new[front..new.len() - back].split_str("\n").enumerate() {
                if index > 0 {
                    let own = ends.get(last.min(first + index - 1)).or(ends.last());
                    body.extend_from_slice(own.map_or("\n", |(_, end)| end).as_bytes());
                }
                body.extend_from_slice(line);
            }
            copied = to + longer[last];
        }
        body.extend_from_slice(&self.body[copied..]);
        self.body = body;
        Ok(())
    }

    /// The body with every line end as a line feed; and each one's position there, with what it really is.
    fn with_line_feeds(&self) -> (Vec<u8>, Vec<(usize, &'static str)>) {
        let breaker = if self.body.contains(&b'\n') { b'\n' } else { b'\r' };
        let (mut flat, mut ends) = (Vec::with_capacity(self.body.len()), Vec::new());
        for line in self.body.split_inclusive(|byte| *byte == breaker) {
            let end =
                ["\r\n", "\n", "\r"].into_iter().find(|end| line.ends_with_str(end) && line.ends_with(&[breaker]));
            flat.extend_from_slice(&line[..line.len() - end.map_or(0, str::len)]);
            if let Some(end) = end {
                ends.push((flat.len(), end));
                flat.push(b'\n');
            }
        }
        (flat, ends)
    }
}

/// Text in which each byte that is not UTF-8 stands as `\xNN`, so that different bytes never look alike.
pub fn spell_bytes(bytes: &[u8]) -> Cow<'_, str> {
    let spelt = |chunk: std::str::Utf8Chunk<'_>| {
        chunk.invalid().iter().fold(chunk.valid().to_owned(), |text, byte| format!("{text}\\x{byte:02X}"))
    };
    str::from_utf8(bytes).map_or_else(|_| <[u8]>::utf8_chunks(bytes).map(spelt).collect(), Cow::Borrowed)
}

/// The first of these places whose byte looks like ASCII and may not be.
///
/// In Shift JIS, GBK, GB18030, Big5 and Johab, a character's later byte follows one above 127, and may be any from `0`
/// to `~`. ISO 2022 has only such bytes, from `ESC $` to the next escape on that line.
fn first_inside_character(text: &[u8], starts: &[usize]) -> Option<usize> {
    let is_utf8 = text.is_utf8();
    let shifts: Vec<_> = (0..text.len()).filter(|at| matches!(text[*at], b'\x1b' | b'\n')).collect();
    let is_wide = |at: &usize| matches!(text[*at..], [b'\x1b', b'$', b'@' | b'A' | b'B' | b'(', ..]);
    starts.iter().copied().find(|&start| {
        let may_trail = !is_utf8 && start > 0 && !text[start - 1].is_ascii() && (b'0'..=b'~').contains(&text[start]);
        may_trail || shifts[..shifts.partition_point(|at| *at < start)].last().is_some_and(is_wide)
    })
}

fn find(text: &[u8], old: &[u8], all: bool) -> Result<Vec<usize>, EditError> {
    let mut starts: Vec<usize> = text.find_iter(old).collect();
    match starts[..] {
        [] if text.is_utf8() => return Err(EditError::Missing(nearest(text, old))),
        [] => {
            let why = r" The file is not UTF-8, and a byte that is shown as \xNN cannot be part of old_text.";
            return Err(EditError::Missing(format!("{why}{}", nearest(text, old))));
        }
        _ if all => return Ok(starts),
        // `aa` in `aaa` is ambiguous too.
        [only] => match text[only + 1..].find(old) {
            Some(overlapping) => starts.push(only + 1 + overlapping),
            None => return Ok(starts),
        },
        _ => {}
    }
    let indent = old.len() - old.trim_ascii_start().len();
    let line_of = |start: &usize| text[..start + indent.min(old.len() - 1)].find_iter("\n").count();
    let mut lines: Vec<usize> = starts.iter().take(MOST_PLACES_SHOWN).map(line_of).collect();
    lines.dedup();
    Err(EditError::Ambiguous { count: starts.len(), lines: numbered(text, |line| lines.contains(&line)) })
}

/// The lines most like `old`, found by its longest line.
fn nearest(text: &[u8], old: &[u8]) -> String {
    let trimmed = |line: &[u8]| spell_bytes(line).trim().chars().take(LONGEST_LINE).collect::<String>();
    let Some((offset, wanted)) = old.lines().map(trimmed).enumerate().max_by_key(|(_, line)| line.len()) else {
        return String::new();
    };
    let scores = text.lines().map(|line| strsim::sorensen_dice(&trimmed(line), &wanted)).enumerate();
    let best = scores.fold((0, 0.0), |best, (index, score)| if score > best.1 { (index, score) } else { best });
    if best.1 < 0.3 {
        return " No line of the file is like it.".into();
    }
    let first = best.0.saturating_sub(offset.min(MOST_PLACES_SHOWN));
    let shown = first..first + old.lines().count().min(2 * MOST_PLACES_SHOWN);
    let squeezed = |text: &[u8]| text.iter().copied().filter(|byte| !matches!(byte, b' ' | b'\t')).collect::<Vec<_>>();
    let hint = match squeezed(text).contains_str(squeezed(old)) {
        true => " The file has it with other spaces or tabs, perhaps at the ends of lines.",
        false => "",
    };
    format!("{hint} The nearest lines are:\n{}", numbered(text, |line| shown.contains(&line)))
}

fn numbered(text: &[u8], wanted: impl Fn(usize) -> bool) -> String {
    let lines = text.lines().enumerate().filter(|(index, _)| wanted(*index));
    let show = |(index, line): (usize, &[u8])| format!("{}: {:.LONGEST_LINE$}", index + 1, spell_bytes(line));
    lines.map(show).collect::<Vec<_>>().join("\n")
}
