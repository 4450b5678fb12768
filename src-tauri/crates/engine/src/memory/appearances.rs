//! When a text appeared and vanished. The index names the changes that may concern it, and the files themselves decide.

use std::{
    collections::HashMap,
    sync::LazyLock,
    time::{Duration, Instant},
};

use belay_history::{BlobId, Hidden, RepoPath, Store};
use regex::{Regex, RegexBuilder};

use crate::{
    Error, Result,
    index::{Index, MOST_CANDIDATES, Place},
    reads::{Reads, encodings::spelt},
    repos::Repo,
    text,
};

/// A whole function fits; more would be a file, for which `git log` is the tool.
const LONGEST_TEXT: usize = 4000;
pub const PATIENCE: Duration = Duration::from_secs(5);

static SPELT_BYTE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\x[89A-F][0-9A-F]").expect("the pattern is valid"));

pub struct Wanted<'a> {
    pub text: &'a str,
    pub under: Option<&'a RepoPath>,
    /// Only what appeared or vanished after this `seq`.
    pub after: i64,
    pub hidden: Option<&'a Hidden>,
    pub limit: usize,
}

/// A stretch of time in which a file held the text.
pub struct Stretch {
    pub path: RepoPath,
    pub appeared: Place,
    pub vanished: Option<Place>,
    pub last_seen: Place,
    /// The number of the first line of `excerpt`, in `last_seen`.
    pub line: u64,
    pub excerpt: Vec<String>,
    /// The file is not UTF-8, so some bytes are spelt out.
    pub is_spelt: bool,
    pub file_bytes: u64,
}

pub struct Found {
    /// Most recently changed first.
    pub stretches: Vec<Stretch>,
    pub more: bool,
}

struct Files<'a> {
    index: Index<'a>,
    store: Store,
    pattern: Regex,
    verdicts: HashMap<BlobId, bool>,
}

impl Files<'_> {
    fn blob(&self, seq: i64, path: &RepoPath) -> Result<Option<BlobId>> {
        if seq == 0 {
            return Ok(None);
        }
        Ok(self.store.entry(self.index.place(seq)?.id, path)?.map(|entry| entry.blob))
    }

    fn holds(&mut self, seq: i64, path: &RepoPath) -> Result<bool> {
        let Some(blob) = self.blob(seq, path)? else { return Ok(false) };
        if let Some(known) = self.verdicts.get(&blob) {
            return Ok(*known);
        }
        let holds = self.pattern.is_match(&spelt(&self.store.blob(blob)?).0);
        self.verdicts.insert(blob, holds);
        Ok(holds)
    }

    fn stretch(&self, path: RepoPath, appeared: i64, vanished: Option<i64>, read_to: i64) -> Result<Stretch> {
        let last_seen = vanished.map_or(read_to, |seq| seq - 1);
        let bytes = self.blob(last_seen, &path)?.map(|blob| self.store.blob(blob)).transpose()?.unwrap_or_default();
        let (content, is_spelt) = spelt(&bytes);
        let found = self.pattern.find(&content).map_or(0..0, |found| found.range());
        let line = content[..found.start].matches('\n').count();
        let column = found.start - content[..found.start].rfind('\n').map_or(0, |end| end + 1);
        let first = line.saturating_sub(1);
        let shown = |(at, text): (usize, &str)| excerpt_line(text, if at == line { column } else { 0 });
        Ok(Stretch {
            excerpt: content.lines().enumerate().skip(first).take(line - first + 3).map(shown).collect(),
            line: first as u64 + 1,
            is_spelt,
            file_bytes: bytes.len() as u64,
            appeared: self.index.place(appeared)?,
            vanished: vanished.map(|seq| self.index.place(seq)).transpose()?,
            last_seen: self.index.place(last_seen)?,
            path,
        })
    }
}

/// The start of a line, or the part around `column`: in a minified file a text may be far along its line.
pub fn excerpt_line(line: &str, column: usize) -> String {
    let from = if column > 100 { line.floor_char_boundary(column - 40) } else { 0 };
    format!("{}{}", if from > 0 { "…" } else { "" }, text::clip(&line[from..], 160))
}

/// Literal, but that a line break matches either kind, and that a text in lower case matches any case.
pub fn pattern(text: &str) -> Result<Regex> {
    if text.trim().is_empty() || text.len() > LONGEST_TEXT {
        return Err(Error::new(format!("the text to search for is blank, or longer than {LONGEST_TEXT} bytes"))
            .next("Give an identifier, or a distinctive part of a line."));
    }
    let literal = text.lines().map(regex::escape).collect::<Vec<_>>().join(r"\r?\n");
    RegexBuilder::new(&literal)
        .case_insensitive(!text.contains(char::is_uppercase))
        .build()
        .map_err(|error| Error::caused_by(&error))
}

pub fn find(reads: &Reads, repo: &Repo, wanted: &Wanted<'_>) -> Result<Found> {
    let (index, pattern) = (reads.indexes.of(repo), pattern(wanted.text)?);
    let read_to = index.read_up_to()?;
    // The index does not spell bytes out.
    let indexed = SPELT_BYTE.split(wanted.text).max_by_key(|part| part.len()).unwrap_or_default();
    let candidates = index.candidates(indexed, wanted.under, read_to)?;
    let mut files = Files { index, store: repo.store()?, pattern, verdicts: HashMap::new() };
    let deadline = Instant::now() + PATIENCE;
    let mut complete = candidates.len() < MOST_CANDIDATES;
    let mut more = false;
    // Going back in time: the files that hold the text at this point, each with the change that will take it out.
    let mut holding = HashMap::<RepoPath, Option<i64>>::new();
    let mut spans = Vec::new();
    for (seq, path) in candidates {
        let path = RepoPath::new(path)?;
        let (full, too_old) = (spans.len() + holding.len() >= wanted.limit, seq <= wanted.after);
        let closed = wanted.hidden.is_some_and(|hidden| hidden.reason(path.as_bytes(), false).is_some());
        if closed || (!holding.contains_key(&path) && (too_old || more)) {
            continue;
        }
        if Instant::now() > deadline {
            complete = false;
            break;
        }
        match (files.holds(seq - 1, &path)?, files.holds(seq, &path)?) {
            (false, false) => {}
            _ if full && !holding.contains_key(&path) => more = true,
            (true, false) => drop(holding.insert(path, Some(seq))),
            (true, true) => drop(holding.entry(path).or_insert(None)),
            (false, true) => spans.push((holding.remove(&path).flatten(), seq, path)),
        }
    }
    if complete {
        // No change brought it in, so it was in a first snapshot too large to index.
        spans.extend(holding.into_iter().map(|(path, vanished)| (vanished, 1, path)));
    }
    spans.retain(|(vanished, appeared, _)| vanished.unwrap_or(*appeared) > wanted.after);
    spans.sort_by_key(|(vanished, appeared, path)| (-vanished.unwrap_or(*appeared), path.clone()));
    let stretches =
        spans.into_iter().map(|(vanished, appeared, path)| files.stretch(path, appeared, vanished, read_to));
    Ok(Found { stretches: stretches.collect::<Result<_>>()?, more: more || !complete })
}
