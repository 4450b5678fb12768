//! Puts the real authors into what `git blame` prints about a history, whose commits are Belay's own.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::LazyLock,
    time::Duration,
};

use belay_history::{Kind, RepoPath, Snapshot, Store};
use bstr::ByteSlice;
use regex::bytes::Regex;

use super::Reads;
use crate::{
    Result,
    repos::Repo,
    sessions::{Author, Means, changed_lines, changes_in, snapshots_between},
    text::{self, one_line},
};

/// For the project's own blame, which names who wrote what Belay did not see written.
const TIME_LIMIT: Duration = Duration::from_secs(10);
const UNSEEN: &str = "unknown";
/// The key for the lines that have none of their own. No line holds a line feed.
const ANY_LINE: &str = "\n";
/// Of one commit. The lines of the rest have no known author.
const MOST_CHANGES: usize = 500;

/// A line of the usual form: the id, a file's earlier name, the author, the time with the line's number, and the text.
static USUAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s-u)^[\^?*]?([0-9a-f]{7,40})[ \t](?:([^(]*) )?\((.+?)\s+\d[^)]*\d\) ?(.*)$")
        .expect("the pattern is valid")
});

/// By the text of each line that one commit added.
type Names = HashMap<String, String>;

struct Blame<'a> {
    reads: &'a Reads,
    repo: &'a Repo,
    store: Store,
    path: Option<RepoPath>,
    by_commit: HashMap<String, Option<Names>>,
}

/// Takes the usual form and the porcelain ones. Any other line stays as it is.
pub fn with_authors(reads: &Reads, repo: &Repo, path: &str, output: &[u8]) -> Result<Vec<u8>> {
    let path = RepoPath::new(path.trim_start_matches("./")).ok();
    let mut blame = Blame { reads, repo, store: repo.store()?, path, by_commit: HashMap::new() };
    let (lines, mut named) = (output.lines_with_terminator().collect::<Vec<_>>(), Vec::new());
    for (at, line) in lines.iter().enumerate() {
        named.push(if let Some(parts) = USUAL.captures(line) {
            let author = parts.get(3).expect("the group always takes part");
            let end = author.end() + line[author.end()..].iter().take_while(|byte| **byte == b' ').count();
            blame
                .name(&parts[1], parts.get(2).map(|it| it.as_bytes()), &parts[4])?
                .map(|name| (author.start()..end, name, true))
        } else if line.starts_with(b"author ") && at > 0 {
            let text = lines[at..].iter().find_map(|line| line.strip_prefix(b"\t")).unwrap_or_default();
            let file = lines[at..].iter().find_map(|line| line.strip_prefix(b"filename "));
            let name = blame.name(lines[at - 1].fields().next().unwrap_or_default(), file, text)?;
            name.map(|name| ("author ".len()..line.trim_end().len(), name, false))
        } else {
            None
        });
    }
    let width = named.iter().flatten().map(|(_, name, _)| name.chars().count()).max().unwrap_or(0);
    let mut rewritten = Vec::with_capacity(output.len());
    for (line, named) in lines.into_iter().zip(named) {
        let Some((range, name, is_column)) = named else {
            rewritten.extend(line);
            continue;
        };
        let name = if is_column { format!("{name:width$} ") } else { name };
        rewritten.extend([&line[..range.start], name.as_bytes(), &line[range.end..]].concat());
    }
    Ok(rewritten)
}

impl Blame<'_> {
    /// None where git's name is right already, as in an imported history. `file` is the line's file in that commit.
    fn name(&mut self, commit: &[u8], file: Option<&[u8]>, line: &[u8]) -> Result<Option<String>> {
        let commit = commit.to_str_lossy().into_owned();
        if !self.by_commit.contains_key(&commit) {
            let snapshot = self.store.resolve(&commit).and_then(|id| self.store.snapshot(id)).ok();
            let earlier = file.and_then(|file| RepoPath::new(file.trim()).ok());
            let names = |snapshot: Snapshot| {
                // With `-n`, a line's number stands in the same column.
                let path = earlier.filter(|path| self.store.entry(snapshot.id, path).is_ok_and(|it| it.is_some()));
                self.names_in(&snapshot, path.as_ref().or(self.path.as_ref()))
            };
            let names = snapshot.filter(|it| it.kind != Kind::Imported).map(names).transpose()?;
            self.by_commit.insert(commit.clone(), names);
        }
        let line = line.to_str_lossy();
        let name = |names: &Names| names.get(line.trim()).or(names.get(ANY_LINE)).map_or(UNSEEN.into(), String::clone);
        Ok(self.by_commit[&commit].as_ref().map(name))
    }

    fn names_in(&self, commit: &Snapshot, path: Option<&RepoPath>) -> Result<Names> {
        let Some(before) = commit.parents.first() else { return Ok(self.committers(commit, path).unwrap_or_default()) };
        let saves = snapshots_between(&self.store, *before, commit.id)?;
        let (authors, mut names) = (self.reads.sessions.authors(self.repo, &saves)?, Names::new());
        let mut changes = Vec::new();
        for save in &saves {
            changes.extend(changes_in(&self.store, save)?.into_iter().map(|change| (save, change)));
        }
        // The file may have had another name then.
        if changes.iter().any(|(_, change)| Some(&change.path) == path) {
            changes.retain(|(_, change)| Some(&change.path) == path);
        }
        for (save, change) in changes.into_iter().take(MOST_CHANGES) {
            let lines = changed_lines(&self.store, change.old, change.new)?;
            for share in authors.of(save).shares(&change.path) {
                let is_gits = matches!(share.author, Author::Git | Author::Assistant(_, Means::Sweep));
                let committers = is_gits.then(|| self.committers(save, path)).flatten().unwrap_or_default();
                let name = if share.author.is_thinned_out(save) { UNSEEN.into() } else { self.name_of(&share.author)? };
                for (line, _) in lines.iter().filter(|(line, delta)| *delta > 0 && share.lines.has(line, true)) {
                    names.insert(line.trim().into(), committers.get(line.trim()).unwrap_or(&name).clone());
                }
                // A line that was only moved is in no list, so it has an author only if the commit has just one.
                note_name(&mut names, ANY_LINE, name);
            }
        }
        Ok(names)
    }

    fn name_of(&self, author: &Author) -> Result<String> {
        Ok(match (author, self.reads.works_of(author)?.as_slice()) {
            (Author::Person, _) => "the person".into(),
            (Author::Git | Author::Assistant(_, Means::Sweep), _) => "git".into(),
            (Author::Client(client), _) => one_line(client, 30),
            (Author::Assistant(..), [work]) => format!("{} {}", one_line(&work.session.client, 30), work.id()),
            (Author::Unknown(_), [work]) => format!("during {}", work.id()),
            _ => UNSEEN.into(),
        })
    }

    /// Who wrote the file's lines, by the project's commit that a snapshot was taken on.
    fn committers(&self, snapshot: &Snapshot, path: Option<&RepoPath>) -> Option<Names> {
        let (commit, path) = (snapshot.project_commit.as_ref()?, path?);
        let origins = self.reads.git.origins(&self.repo.root, TIME_LIMIT).ok()?;
        let content = origins.file(commit, path).ok()??;
        let text = text::decode(&content)?;
        let blamed = origins.blame(commit, path, 0..text.lines().count()).ok()?;
        let mut names = Names::new();
        text.lines().zip(blamed).for_each(|(line, it)| note_name(&mut names, line.trim(), one_line(&it.author, 30)));
        Some(names)
    }
}

/// Lines are known by their text, so one that several have written has no known author.
fn note_name(names: &mut Names, line: &str, name: String) {
    match names.entry(line.into()) {
        Entry::Occupied(mut known) if *known.get() != name => drop(known.insert(UNSEEN.into())),
        entry => drop(entry.or_insert(name)),
    }
}
