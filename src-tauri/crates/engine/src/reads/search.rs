//! `search_files`.

use std::time::{Duration, Instant};

use belay_gate::{Text, spell_bytes};
use belay_history::{Entry, Mode, Store};
use rayon::prelude::*;
use regex::Regex;

use super::{ReadCall, ReadTool, Reading, encodings::NOT_UTF8, patterns, view::View};
use crate::{
    Result,
    schema::tool,
    text::{self, counted},
};

/// Most clients abandon a call after 60 s; a partial answer is better than none.
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// Once the answer is full, matches are still counted up to here, to tell a few more from very many.
const MOST_COUNTED: usize = 1000;
/// Files are searched this many at a time, on all cores, so that the search can stop early.
const BATCH: usize = 256;
/// What is shown of a longer line, around its match.
const LONGEST_LINE: usize = 240;

tool! {
    /// Search the files of one snapshot with a regular expression. For code that is gone, use search_history.
    #[tool("search_files", Read)]
    pub struct SearchFiles {
        /// Regular expression
        pattern: String,
        /// Such as src/**/*.ts
        glob: Option<String>,
        /// Snapshot id, git revision, session id or time; default now
        at: Option<String>,
    }
}

#[derive(Default)]
struct Found {
    /// Only as many as could fit in the answer.
    lines: Vec<String>,
    count: usize,
    file_bytes: u64,
    /// The files that are not UTF-8.
    others: Vec<String>,
}

impl ReadTool for SearchFiles {
    fn read(self, call: &ReadCall<'_>) -> Result<Reading> {
        let Self { pattern, glob, at } = self;
        let regex = patterns::regex(&pattern)?;
        let view = View::new(call)?;
        let snapshot = view.snapshot(at.as_deref())?;
        let files = view.files(snapshot, None, glob.as_deref())?;
        let (started, room, store) = (Instant::now(), view.budget.bytes(), &view.store);
        let (mut all, mut matching, mut searched, mut bytes) = (Found::default(), 0, 0, 0);
        for batch in files.chunks(BATCH) {
            if (bytes > room && all.count >= MOST_COUNTED) || started.elapsed() > TIME_LIMIT || call.gone.is_stopped() {
                break;
            }
            let left = (room + 1).saturating_sub(bytes);
            let results: Vec<_> =
                batch.par_iter().map(|entry| search(store, entry, &regex, left)).collect::<Result<_>>()?;
            all.others.extend(results.iter().flat_map(|found| found.others.clone()));
            for found in results.into_iter().filter(|found| found.count > 0) {
                (matching, all.count) = (matching + 1, all.count + found.count);
                if bytes <= room {
                    bytes += found.lines.iter().map(String::len).sum::<usize>();
                    all.file_bytes += found.file_bytes;
                    all.lines.extend(found.lines);
                }
            }
            searched += batch.len();
        }

        let when = view.when(snapshot)?;
        let mut heading = match all.count {
            0 => format!("No match in {} {when}.\n", counted(searched, "file")),
            count => format!("{} in {} {when}\n", counted(count, "matching line"), counted(matching, "file")),
        };
        if let Some(next) = files.get(searched) {
            let rest = counted(files.len() - searched, "file");
            heading +=
                &format!("[The search stopped before {}, with {rest} to go; narrow it with `glob`.]\n", next.path);
        }
        if !all.others.is_empty() {
            let (count, names) = (counted(all.others.len(), "file"), text::one_line(&all.others.join(", "), 120));
            heading += &format!("[In {count} ({names}), match a letter outside ASCII with `.`. {NOT_UTF8}]\n");
        }
        let body = view.budget.after(&heading).list(&all.lines, |shown| {
            format!(
                "{} left out; narrow `pattern` or `glob`, or raise max_tokens.",
                counted(all.count - shown, "more line")
            )
        });
        Ok(view.answer(heading + &body, all.file_bytes))
    }
}

fn search(store: &Store, entry: &Entry, regex: &Regex, mut room: usize) -> Result<Found> {
    let bytes = if entry.mode == Mode::Link { Vec::new() } else { store.blob(entry.blob)? };
    let mut found = Found { file_bytes: bytes.len() as u64, ..Found::default() };
    let Ok(text) = Text::decode(&bytes) else { return Ok(found) };
    found.others.extend((!text.is_unicode()).then(|| entry.path.to_string()));
    let content = String::from_utf8_lossy(text.body());
    if !regex.is_match(&content) {
        return Ok(found);
    }
    let spelt = spell_bytes(text.body());
    for (index, (line, spelt)) in content.lines().zip(spelt.lines()).enumerate() {
        let Some(hit) = regex.find(line) else { continue };
        found.count += 1;
        if room > 0 {
            // A byte that is spelt out takes one more than its stand-in.
            let at = hit.start() + if line == spelt { 0 } else { line[..hit.start()].matches('\u{fffd}').count() };
            let start = if spelt.len() > LONGEST_LINE { at.saturating_sub(LONGEST_LINE / 3) } else { 0 };
            let shown = text::clip(&spelt[spelt.floor_char_boundary(start)..], LONGEST_LINE);
            let line = format!("{}:{}:{}{shown}\n", entry.path, index + 1, if start > 0 { "…" } else { "" });
            room = room.saturating_sub(line.len());
            found.lines.push(line);
        }
    }
    Ok(found)
}
