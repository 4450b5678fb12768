//! Finds, among the saves around a step, the changes that the step says it made.
//!
//! An edit tool says what it replaced and wrote. That text is compared with history at once and then dropped: a claim
//! keeps only the snapshot's time and, where someone else wrote in the same save, hashes of the step's lines.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    iter,
};

use belay_assistants::ReportedEdit;
use belay_history::{Change, Kind, RepoPath, Snapshot, Store};

use super::{
    Lines,
    changes::{lines_between, text_of},
    changes_in,
};
use crate::{
    Result,
    api::Moment,
    db::{Actor, Claim, ClaimKind},
    text::unspaced,
};

/// A formatter may split or join the lines that an edit wrote. A shorter piece could be found in them by chance.
const SHORTEST_PIECE: usize = 6;
/// Looking for pieces takes the product of two lengths, so a larger edit is matched by whole lines only.
const MOST_BYTES_FOR_PIECES: usize = 20_000;

/// The files that an edit step named, each with what it says it wrote there. That may be nothing.
pub(super) type EditedFiles = BTreeMap<RepoPath, Vec<ReportedEdit>>;

/// Whether the step's end was heard. If not, it may have been refused, and only its text is evidence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Reported,
    /// Its hook began at this time, and was heard too late to look at the folder as the step left it.
    Late(Moment),
    Unheard,
}

/// The changes in `saves`, oldest first, that are this edit's. Those in `known` are some step's already.
pub(super) fn of_edit(
    store: &Store,
    saves: &[Snapshot],
    actor: Actor,
    files: &EditedFiles,
    ending: Ending,
    known: &[Claim],
) -> Result<Vec<Claim>> {
    // What a command names or sweeps is a guess at its files, and an edit's text is better evidence.
    let known: Vec<_> = known.iter().filter(|claim| claim.kind == ClaimKind::Edit).collect();
    let mut by_path = BTreeMap::<_, Vec<(Moment, Change)>>::new();
    for save in saves.iter().filter(|save| !save.kind.is_from_git() && save.kind != Kind::Restore) {
        for change in changes_in(store, save)?.into_iter().filter(|change| files.contains_key(&change.path)) {
            by_path.entry(change.path.clone()).or_default().push((save.time.into(), change));
        }
    }
    let mut claims = Vec::new();
    for (path, mut changes) in by_path {
        if let Ending::Late(began) = ending {
            changes.truncate(changes.partition_point(|(time, _)| *time < began) + 1);
        }
        let claim = |time, lines| Claim { actor, kind: ClaimKind::Edit, time, path: path.clone(), lines };
        let (edits, mut found) = (&files[&path], None);
        let is_whole_file = edits.iter().any(|edit| edit.old_text.is_none());
        for (time, change) in changes.iter().rev().filter(|_| !edits.is_empty()) {
            // A formatter's later work on the edit's lines would pass for the edit itself.
            if ending == Ending::Unheard && is_only_respacing(store, change)? {
                continue;
            }
            let earlier: Vec<_> = known.iter().filter(|it| (it.time, &it.path) == (*time, &path)).collect();
            let is_taken = earlier.iter().any(|it| it.lines.is_none());
            let taken: HashSet<u32> = earlier.iter().flat_map(|it| it.lines.iter().flatten().copied()).collect();
            found = match explain(store, change, edits, &taken)? {
                Explained::Wholly if !is_taken => Some(claim(*time, None)),
                // Whoever rewrites a line removes it too, so that is no sign that a refused deletion was made.
                Explained::Partly(_) if ending == Ending::Unheard && !edits.iter().any(adds_words) => continue,
                Explained::Partly(lines) if !is_taken => Some(claim(*time, Some(lines))),
                // A whole file's text holds all that was saved before it too, so it would explain any earlier change.
                _ if is_whole_file && !matches!(explain(store, change, edits, &HashSet::new())?, Explained::Not) => {
                    None
                }
                _ => continue,
            };
            break;
        }
        let (time, last) = &changes[changes.len() - 1];
        if found.is_none()
            && ending == Ending::Reported
            && !known.iter().any(|it| (it.time, &it.path) == (*time, &path))
        {
            // With no text to go by, the step left the file as it last changed. With a text that is nowhere to be
            // found, that change may as well be the person's.
            let has_lines = !text_of(store, last.new)?.is_empty();
            found = Some(claim(*time, (!edits.is_empty() && has_lines).then(Vec::new)));
        }
        claims.extend(found);
    }
    Ok(claims)
}

fn adds_words(edit: &ReportedEdit) -> bool {
    let changed = lines_between(edit.old_text.as_deref().unwrap_or_default(), &edit.new_text);
    changed.iter().any(|(line, delta)| *delta > 0 && has_letters(line))
}

fn is_only_respacing(store: &Store, change: &Change) -> Result<bool> {
    Ok(unspaced(&text_of(store, change.old)?) == unspaced(&text_of(store, change.new)?))
}

enum Explained {
    Not,
    /// These lines, by their hashes, once for each copy.
    Partly(Vec<u32>),
    Wholly,
}

/// A line as a formatter leaves it: its letters and digits, or all of it if it has none.
fn gist(line: &str) -> String {
    let letters: String = line.chars().filter(|c| c.is_alphanumeric()).collect();
    if letters.is_empty() { line.trim().to_owned() } else { letters }
}

fn has_letters(line: &str) -> bool {
    line.contains(char::is_alphanumeric)
}

/// The lines that an edit says it added, or removed.
#[derive(Default)]
struct Reported {
    copies: HashMap<String, u64>,
    joined: String,
}

impl Reported {
    /// An edit is noted both as it was told and as it plays on the file, so its copies are not summed.
    fn add(&mut self, line: &str, copies: u64) {
        self.joined += &gist(line);
        let known = self.copies.entry(gist(line)).or_default();
        *known = copies.max(*known);
    }

    /// Of `changed` copies of a brace or a blank line, some may be another author's.
    fn own_copies(&self, line: &str, changed: u64) -> u64 {
        self.copies.get(&gist(line)).filter(|_| !has_letters(line)).map_or(changed, |told| changed.min(*told))
    }

    fn has(&self, line: &str) -> bool {
        let gist = gist(line);
        self.copies.contains_key(&gist)
            || (gist.len() >= SHORTEST_PIECE
                && self.joined.len() <= MOST_BYTES_FOR_PIECES
                && self.joined.contains(&gist))
    }
}

/// `taken` are the lines that other steps have reported. Beside them, an edit explains a change wholly if it does the rest.
fn explain(store: &Store, change: &Change, edits: &[ReportedEdit], taken: &HashSet<u32>) -> Result<Explained> {
    let [old, new] = [text_of(store, change.old)?, text_of(store, change.new)?];
    let unix = |text: &str| text.replace("\r\n", "\n");
    let (mut added, mut removed, mut expected) = (Reported::default(), Reported::default(), unix(&old));
    let mut note = |before: &str, after: &str| {
        for (line, delta) in lines_between(before, after) {
            if delta > 0 { &mut added } else { &mut removed }.add(line, delta.unsigned_abs());
        }
    };
    let mut is_played = true;
    for ReportedEdit { old_text, new_text, .. } in edits {
        match old_text.as_deref().map(unix) {
            None => expected = unix(new_text),
            // An edit may replace part of a line, so it is played on the file where it fits.
            Some(text) if !text.is_empty() && expected.contains(&text) => {
                note(&text, new_text);
                expected = expected.replace(&text, &unix(new_text));
            }
            Some(text) => {
                note(&text, new_text);
                is_played = false;
            }
        }
    }
    note(&old, &expected);

    let side = |delta: i64| if delta > 0 { &added } else { &removed };
    let is_reported = |(line, delta): &(&str, i64)| side(*delta).has(line);
    let free =
        lines_between(&old, &new).into_iter().filter(|(line, delta)| !taken.contains(&Lines::hash(line, *delta > 0)));
    let (own, others): (Vec<_>, Vec<_>) = free.partition(is_reported);
    // Braces and blank lines are alike everywhere, and the person may have removed a line that the edit meant to replace.
    let [adds_words, removes_words] = [&added, &removed].map(|side| has_letters(&side.joined));
    let is_evidence = |(line, delta): &(&str, i64)| match (adds_words, removes_words) {
        (true, _) => *delta > 0 && has_letters(line),
        (false, true) => has_letters(line),
        (false, false) => true,
    };
    // A brace or a blank line beside the edit's very own text is someone else's. Beside reshaped text, a formatter's.
    let mut beside = lines_between(&expected, &new);
    beside.retain(|(line, delta)| !taken.contains(&Lines::hash(line, *delta > 0)));
    let is_verbatim = is_played && !beside.iter().any(|(line, _)| has_letters(line));
    let has_company = others.iter().any(|(line, _)| has_letters(line)) || (is_verbatim && !beside.is_empty());
    let hashes = |&(line, delta): &(&str, i64)| {
        iter::repeat_n(Lines::hash(line, delta > 0), side(delta).own_copies(line, delta.unsigned_abs()) as usize)
    };
    Ok(match (own.iter().any(is_evidence), has_company) {
        _ if expected != unix(&old) && expected == unix(&new) => Explained::Wholly,
        (false, _) => Explained::Not,
        (true, false) => Explained::Wholly,
        (true, true) => Explained::Partly(own.iter().flat_map(hashes).collect()),
    })
}

/// The changes in `saves` by which a command's `git checkout PATH`, `git restore` or `git clean` put files back.
/// These move no ref, so history cannot tell them from edits.
pub(super) fn of_sweep(
    store: &Store,
    saves: impl FnOnce() -> Result<Vec<Snapshot>>,
    actor: Actor,
    line: &str,
) -> Result<Vec<Claim>> {
    let commands = if line.contains("git") { belay_shell::git_commands(line) } else { Vec::new() };
    let is_sweep = |words: &&Vec<String>| match words[0].as_str() {
        "checkout" => !words.iter().any(|word| matches!(word.as_str(), "-b" | "-B" | "--orphan")),
        "restore" | "clean" => true,
        _ => false,
    };
    let sweeps: Vec<_> = commands.iter().filter(is_sweep).collect();
    let saves = if sweeps.is_empty() { Vec::new() } else { saves()? };
    of_command(store, &saves, actor, ClaimKind::Sweep, |change| sweeps.iter().any(|words| covers(words, change)))
}

/// The changes in `saves` to these files or folders, which a command has named.
pub(super) fn of_names(store: &Store, saves: &[Snapshot], actor: Actor, names: &[String]) -> Result<Vec<Claim>> {
    of_command(store, saves, actor, ClaimKind::Named, |change| names.iter().any(|word| is_named(word, change)))
}

fn of_command(
    store: &Store,
    saves: &[Snapshot],
    actor: Actor,
    kind: ClaimKind,
    is_its: impl Fn(&Change) -> bool,
) -> Result<Vec<Claim>> {
    let mut claims = Vec::new();
    for save in saves.iter().filter(|save| !save.kind.is_from_git()) {
        let paths = changes_in(store, save)?.into_iter().filter(&is_its).map(|change| change.path);
        claims.extend(paths.map(|path| Claim { actor, kind, time: save.time.into(), path, lines: None }));
    }
    Ok(claims)
}

/// The command may have run in any folder.
fn is_named(word: &str, change: &Change) -> bool {
    let (name, path) = (word.trim_start_matches("./").trim_matches('/'), format!("/{}/", change.path));
    path.contains(&format!("/{name}/")) || word.ends_with(&path[..path.len() - 1])
}

fn covers(words: &[String], change: &Change) -> bool {
    let is_clean = words[0] == "clean";
    let named: Vec<_> = words[1..].iter().filter(|word| !word.starts_with('-')).collect();
    let names_it = |word: &&String| {
        let name = word.trim_start_matches("./").trim_matches('/');
        matches!(name, "" | "." | ":") || name.contains('*') || is_named(word, change)
    };
    is_clean == change.new.is_none() && ((is_clean && named.is_empty()) || named.iter().any(names_it))
}
