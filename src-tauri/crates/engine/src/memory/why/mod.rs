//! `why`: who wrote some lines, and what for.
//!
//! `trace` follows each line back through the history, which `past` reads with the help of the index. If Belay did not
//! see it written, `commits` goes on through the project's own. `lines` says what counts as the same line.

mod commits;
mod lines;
mod parts;
mod past;
mod trace;
mod words;

use std::time::{Duration, Instant};

use belay_history::{Hidden, RepoPath};
use parts::Parts;
use past::{Past, Spot};

use super::search::open_path;
use crate::{
    Error, Result,
    api::{GetWhy, Why},
    reads::{Budget, Edge, ReadCall, ReadTool, Reading, Reads, encodings::NOT_UTF8},
    repos::Repo,
    schema::tool,
    text::{counted, one_line},
};

/// Each line is followed by itself. `git blame` is for whole files.
const MOST_LINES: usize = 200;
/// Most clients abandon a call after 60 s; a partial answer is better than none.
const TIME_LIMIT: Duration = Duration::from_secs(25);
/// The owner's answer is cut only in its longest quotes.
const OWNER_TOKENS: u64 = 100_000;

tool! {
    /// Why a line is there: who wrote it, with the prompt, the reply and the test result, and what stood there before.
    #[tool("why", Read)]
    pub struct WhyLines {
        path: String,
        /// From 1
        line: usize,
        end_line: Option<usize>,
        /// Default now
        at: Option<String>,
    }
}

impl ReadTool for WhyLines {
    fn read(self, call: &ReadCall<'_>) -> Result<Reading> {
        open_path(call.reads, Some(&self.path))?;
        let (hidden, budget) = (call.reads.settings.hidden(), Budget::new(call.max_tokens)?);
        Ok(Reading { text: self.answer(call.reads, call.repo, Some(hidden), None, budget)?.text, whole_file_bytes: 0 })
    }
}

pub fn why(reads: &Reads, GetWhy { repo, path, line, end_line, at, text }: GetWhy) -> Result<Why> {
    let question = WhyLines { path, line: line as usize, end_line: end_line.map(|line| line as usize), at };
    question.answer(reads, &*reads.repos.named(&repo)?, None, text.as_deref(), Budget::new(Some(OWNER_TOKENS))?)
}

impl WhyLines {
    fn answer(
        self,
        reads: &Reads,
        repo: &Repo,
        hidden: Option<Hidden>,
        reading: Option<&str>,
        budget: Budget,
    ) -> Result<Why> {
        let Self { path, line, end_line, at } = self;
        let (started, path, present) = (Instant::now(), RepoPath::new(path)?, repo.present()?);
        let point = at.as_deref().map(|at| reads.resolve(repo, at, Edge::End)).transpose()?;
        let snapshot = point.map_or(Ok(present.tips.now), |point| reads.snapshot_with_file_of(repo, point, &path))?;
        let mut notes: Vec<_> = present.note.into_iter().chain(reads.indexes.of(repo).read_on()?).collect();
        notes.extend(at.as_deref().and_then(|at| reads.note_on_main(repo, at)));

        let past = Past::new(reads, repo, hidden)?;
        let when = if snapshot == present.tips.now { "now".into() } else { format!("at {}", snapshot.short()) };
        let blob = past.blob_in(snapshot, &path)?.ok_or_else(|| {
            Error::new(format!("history has no file {path} {when}"))
                .next("It may be a folder, ignored or too large. For a file that is gone, give `at`.")
        })?;
        let text = past.text_of(Some(blob))?;
        notes.extend(text.spelt.as_ref().map(|_| NOT_UTF8.into()));
        let line = match reading {
            None => line,
            Some(reading) => {
                let same = (1_usize..).zip(text.shown()).filter(|(_, text)| text.trim() == reading.trim());
                let nearest = same.map(|(number, _)| number).min_by_key(|number| number.abs_diff(line));
                nearest.ok_or_else(|| Error::new(format!("{path} no longer has that line {when}")))?
            }
        };
        let (total, last) = (text.lines.len(), end_line.unwrap_or(line));
        if total == 0 {
            return Err(Error::new(format!("{path} is empty or binary {when}, so it has no lines")));
        }
        if line == 0 || line > last || line > total {
            return Err(Error::new(format!("{path} has {} {when}, and that range holds none", counted(total, "line")))
                .next("Count lines from 1, with the first no greater than the last."));
        }
        let lines = line - 1..last.min(total);
        if lines.len() > MOST_LINES {
            return Err(Error::new(format!("that is {} lines, and the limit is {MOST_LINES}", lines.len()))
                .next("Ask about fewer; git's `blame` on the history covers a whole file."));
        }

        let commit = past.store.is_guest(snapshot).then(|| snapshot.to_string());
        let seq = if commit.is_some() { 0 } else { past.index.place_of(snapshot)?.seq };
        let mut parts = Parts::new(&past, lines.len());
        for index in lines {
            if index >= line && started.elapsed() > TIME_LIMIT {
                notes.push(format!("There was no time for the lines from {} on; ask again for those.", index + 1));
                break;
            }
            let spot = Spot { seq, path: path.clone(), text: text.clone(), index };
            match &commit {
                Some(commit) => parts.add_from_commit(commit, spot)?,
                None => parts.add(spot)?,
            }
        }
        let (parts, more_notes) = parts.finish();
        notes.extend(more_notes);
        let heading = format!("{} {when}\n", one_line(&path.to_string(), 400));
        Ok(Why { text: words::tell(&heading, &parts, &notes, &reads.clock, budget), parts, notes })
    }
}
