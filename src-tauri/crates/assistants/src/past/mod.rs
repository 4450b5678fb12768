//! Past conversations, from the transcripts that assistants keep for themselves.
//!
//! No maker promises a format. So what is not understood is passed over where it cannot matter, and where it could, the
//! file is given up and named.

mod files;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

pub(crate) use files::{Records, files_under};
use serde_json::Value;

use crate::events::Outcome;
use crate::{Machine, Product};

/// How to read one assistant's transcripts. Its errors say what is wrong with the file.
pub trait Transcripts: Sync {
    /// Every transcript under the assistant's own folder.
    fn files(&self, folder: &Path, skipped: &mut Vec<Skipped>) -> Vec<PathBuf>;

    /// Reads only as far as it must. Nothing for a file that holds no conversation.
    fn head(&self, file: &Path) -> Result<Option<Head>, String>;

    fn events(&self, file: &Path) -> Result<Vec<PastEvent>, String>;
}

/// What the start of a transcript says.
pub struct Head {
    /// As the assistant's hooks give it. A subagent's is its parent's.
    pub(crate) conversation: String,
    pub(crate) folder: PathBuf,
    pub(crate) branch: Option<String>,
    pub(crate) started: i64,
    pub(crate) is_subagent: bool,
}

/// A transcript, or a folder of them, that could not be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Skipped {
    pub path: PathBuf,
    pub why: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PastEvent {
    /// In milliseconds since 1970.
    pub time: i64,
    pub deed: Deed,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Deed {
    /// The person's own words.
    Asked(String),
    /// The assistant's words to the person.
    Said(String),
    /// A file that an edit tool changed. A relative path starts at the conversation's folder.
    Edited(PathBuf),
    Ran {
        command: String,
        /// Where it ran. A relative path starts at the conversation's folder.
        folder: PathBuf,
        exit_code: Option<i64>,
        failed: bool,
        output: String,
    },
}

impl Deed {
    pub(crate) fn ran(command: &str, folder: impl Into<PathBuf>, outcome: Outcome) -> Self {
        let Outcome { exit_code, failed, output } = outcome;
        Self::Ran { command: command.into(), folder: folder.into(), exit_code, failed, output }
    }
}

/// A conversation that has been found, and not yet read.
pub struct PastConversation {
    pub id: String,
    /// Where the assistant was started.
    pub folder: PathBuf,
    /// The one that the project was on then, if the transcript says.
    pub branch: Option<String>,
    /// In milliseconds since 1970.
    pub started: i64,
    files: Vec<(PathBuf, Head)>,
    reader: &'static dyn Transcripts,
}

/// All of an assistant's conversations, about any folder.
pub fn past_conversations(product: &dyn Product, machine: &Machine) -> (Vec<PastConversation>, Vec<Skipped>) {
    let (mut by_id, mut skipped) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    let Some(reader) = product.transcripts() else { return Default::default() };
    for path in reader.files(&product.folder(machine), &mut skipped) {
        match reader.head(&path) {
            Ok(Some(head)) => by_id.entry(head.conversation.clone()).or_default().push((path, head)),
            Ok(None) => {}
            Err(why) => skipped.push(Skipped { path, why }),
        }
    }
    let conversation = |(id, files): (String, Vec<(PathBuf, Head)>)| {
        let (_, first) = files.iter().filter(|(_, head)| !head.is_subagent).min_by_key(|(_, head)| head.started)?;
        let (folder, branch, started) = (first.folder.clone(), first.branch.clone(), first.started);
        Some(PastConversation { id, folder, branch, started, files, reader })
    };
    (by_id.into_iter().filter_map(conversation).collect(), skipped)
}

impl PastConversation {
    /// All that happened in it, oldest first; nothing if a file of its own is `skipped`. Of its subagents, only the edits
    /// and commands count.
    pub fn events(&self, skipped: &mut Vec<Skipped>) -> Option<Vec<PastEvent>> {
        let mut read = |path: &PathBuf| {
            self.reader.events(path).map_err(|why| skipped.push(Skipped { path: path.clone(), why })).ok()
        };
        let (mut events, mut delegated) = (Vec::new(), Vec::new());
        for (path, _) in self.files.iter().filter(|(_, head)| !head.is_subagent) {
            events.extend(read(path)?);
        }
        events.retain(|it| !matches!(&it.deed, Deed::Asked(words) | Deed::Said(words) if words.trim().is_empty()));
        events.sort_by_key(|event| event.time);
        for (path, head) in self.files.iter().filter(|(_, head)| head.is_subagent) {
            // What a subagent does in the background is still the work of the turn that started it.
            let latest = end_of_work(&events, head.started).unwrap_or(i64::MAX);
            let work = read(path).into_iter().flatten().filter(|it| !matches!(it.deed, Deed::Asked(_) | Deed::Said(_)));
            delegated.extend(work.map(|event| PastEvent { time: event.time.min(latest), ..event }));
        }
        events.extend(delegated);
        events.sort_by_key(|event| event.time);
        // An assistant may write a record again, and keep a file in an older format beside its successor.
        let mut seen = HashSet::new();
        let is_new: Vec<_> = events.iter().map(|event| seen.insert(event)).collect();
        let mut events =
            events.into_iter().zip(is_new).filter_map(|(event, is_new)| is_new.then_some(event)).peekable();
        let mut kept = Vec::new();
        while let Some(event) = events.next() {
            // Such as `/clear`, which is for the program and never reaches the model.
            let is_for_the_program = matches!(&event.deed, Deed::Asked(words) if words.starts_with('/'))
                && events.peek().is_none_or(|next| matches!(next.deed, Deed::Asked(_)));
            kept.extend((!is_for_the_program).then_some(event));
        }
        Some(kept)
    }
}

/// The moment before the closing words of the turn that ran at `time`, or else before the next prompt.
fn end_of_work(events: &[PastEvent], time: i64) -> Option<i64> {
    let later = &events[events.partition_point(|event| event.time <= time)..];
    let next = later.iter().position(|event| matches!(event.deed, Deed::Asked(_))).unwrap_or(later.len());
    let closing = later[..next].last().filter(|event| matches!(event.deed, Deed::Said(_)));
    Some(closing.or(later.get(next))?.time - 1)
}

/// For when a tool is called: the words just before it only announced it, and close no turn.
pub(crate) fn drop_announcement(events: &mut Vec<PastEvent>) {
    while events.pop_if(|event| matches!(event.deed, Deed::Said(_))).is_some() {}
}

pub(crate) fn newer(what: impl std::fmt::Display) -> String {
    format!("its format is newer than this Belay, or not one that it knows ({what})")
}

/// The text under `key`, which the format as Belay knows it always has.
pub(crate) fn required<'a>(record: &'a Value, key: &str) -> Result<&'a str, String> {
    record[key].as_str().ok_or_else(|| newer(format_args!("a record has no `{key}`")))
}

pub(crate) fn time_of(record: &Value, key: &str) -> Result<i64, String> {
    let time = required(record, key)?.parse::<jiff::Timestamp>();
    time.map(|time| time.as_millisecond()).map_err(|_| newer(format_args!("a `{key}` is not a time")))
}

pub(crate) fn absolute(folder: &str) -> Result<PathBuf, String> {
    Some(PathBuf::from(folder)).filter(|it| it.has_root()).ok_or_else(|| newer("its folder is not a full path"))
}

/// Content that is a text, or a list of parts of which some are.
pub(crate) fn texts(content: &Value) -> impl Iterator<Item = &str> {
    crate::events::one_or_many(content).iter().filter_map(|part| part.as_str().or(part["text"].as_str()))
}

pub(crate) fn joined(content: &Value) -> String {
    texts(content).collect::<Vec<_>>().join("\n")
}
