//! What the index keeps of one commit.

use std::collections::{BTreeSet, HashSet};

use belay_git::{LoggedCommit, LoggedFile};
use belay_history::RepoPath;

use super::LineMark;
use crate::{
    api::Moment,
    index::{trigrams, words::WordsByPlace},
    masking::mask,
    text::{clip, one_line, unspaced},
    vocabulary::words,
};

const MESSAGE_BYTES: usize = 4000;
/// A commit of more files is an import or a formatter's, and is not about any one of them.
const MOST_PATHS: usize = 1000;
/// How much of a commit's code `recall` can match: lines of one file, bytes of one line, and different words in all.
const MOST_LINES_OF_FILE: usize = 200;
const LINE_BYTES: usize = 400;
const MOST_CODE_WORDS: usize = 1000;
/// Past this a file's change is generated, and is known by its blobs alone.
const MOST_MARKS_OF_FILE: usize = 2000;

pub struct Contents {
    pub id: String,
    pub time: Moment,
    pub author: String,
    pub message: String,
    pub paths: Vec<RepoPath>,
    pub words: WordsByPlace,
    pub trigrams: String,
    pub marks: Vec<LineMark>,
}

impl Contents {
    /// `commit` has no closed file left. One from before `watched_since` can hold no session's work.
    pub fn of(commit: LoggedCommit, watched_since: Moment) -> Self {
        let time = Moment(commit.seconds.saturating_mul(1000));
        let message = mask(&clip(&commit.message, MESSAGE_BYTES));
        let (subject, body) = message.split_once('\n').unwrap_or((&message, ""));
        let files = &commit.files[..commit.files.len().min(MOST_PATHS)];
        let names = files.iter().map(|file| file.path.to_string()).collect::<Vec<_>>().join("\n");
        let lines = files.iter().flat_map(|file| file.added.lines().chain(file.removed.lines()));
        Self {
            words: [words(subject).join(" "), words(body).join(" "), words(&names).join(" "), code_words(files)],
            trigrams: trigrams::of_lines(message.lines().chain(names.lines()).chain(lines)),
            marks: files.iter().filter(|_| time >= watched_since.whole_second()).flat_map(marks).collect(),
            paths: files.iter().map(|file| file.path.clone()).collect(),
            author: one_line(&commit.author, 60),
            id: commit.id,
            message,
            time,
        }
    }
}

/// The lines that a file gained or lost, with whether they were added. One that only moved or was indented is neither.
fn changed_lines(file: &LoggedFile) -> impl Iterator<Item = (&str, bool)> {
    let sides = [(&file.added, &file.removed, true), (&file.removed, &file.added, false)];
    sides.into_iter().flat_map(|(own, other, is_added)| {
        let other: HashSet<_> = other.lines().map(str::trim).collect();
        own.lines().map(str::trim).filter(move |line| !other.contains(line)).map(move |line| (line, is_added))
    })
}

fn code_words(files: &[LoggedFile]) -> String {
    let mut known = BTreeSet::new();
    for file in files {
        if known.len() >= MOST_CODE_WORDS {
            break;
        }
        let lines: Vec<_> = changed_lines(file).take(MOST_LINES_OF_FILE).map(|it| clip(it.0, LINE_BYTES)).collect();
        for line in mask(&lines.join("\n")).lines() {
            if known.len() < MOST_CODE_WORDS {
                known.extend(words(line));
            }
        }
    }
    Vec::from_iter(known).join(" ")
}

/// A file's change, marked as the attempts of sessions mark theirs.
fn marks(file: &LoggedFile) -> Vec<LineMark> {
    let mut lines: Vec<_> = changed_lines(file).filter(|(line, _)| line.contains(char::is_alphanumeric)).collect();
    if lines.is_empty() || lines.len() > MOST_MARKS_OF_FILE {
        lines = vec![(file.blobs[0].as_str(), false), (file.blobs[1].as_str(), true)];
    }
    let mark = |(line, is_added): (&str, bool)| LineMark {
        path: file.path.as_bytes().to_vec(),
        is_added,
        hash: crc32fast::hash(unspaced(line).as_bytes()),
    };
    lines.into_iter().map(mark).collect()
}
