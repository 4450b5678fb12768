//! What each session and each turn did to the files, and whether it was taken back, although nobody said so.
//!
//! A session's change to a file is the lines that it added and removed. It is taken back once the added ones are gone
//! and the removed ones are back. A line that is only reworded, or moved to another file, is followed and still stands.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use belay_history::{Change, RepoPath};
use rusqlite::Connection;

use super::{Index, changes::path_id};
use crate::{
    Result,
    api::Moment,
    db::Queries,
    sessions::Means,
    text::{clip, unspaced},
    vocabulary,
};

/// Past this a change is generated, and is followed as one whole.
const MOST_LINES: usize = 2000;
/// So many sessions, and as many turns. The verdict on older ones stays as it is, which bounds the table of lines.
const MOST_FOLLOWED: i64 = 500;
/// In place of a turn's number.
const WHOLE_SESSION: i64 = 0;
/// Rewording is looked for among this many added lines, each compared by this many bytes.
const MOST_REWORDED: usize = 40;
const COMPARED_BYTES: usize = 200;
const REWORDED_SIMILARITY: f64 = 0.6;
/// How much of a session's code `recall` can match.
const MOST_WORD_BYTES: usize = 3000;

#[derive(Debug, Default)]
pub struct Attempt {
    pub files: Vec<AttemptFile>,
}

#[derive(Debug)]
pub struct AttemptFile {
    pub path: RepoPath,
    /// Some change to it was certainly the session's.
    pub certain: bool,
    /// The `seq` of the snapshot that took it back.
    pub taken_back: Option<i64>,
}

impl Attempt {
    /// The `seq` of the snapshot by which all was taken back. Where the assistant's own edits are known, the others may
    /// be the person's, and do not count.
    pub fn reverted_at(&self) -> Option<i64> {
        let any_certain = self.files.iter().any(|file| file.certain);
        let counted = self.files.iter().filter(|file| file.certain || !any_certain);
        counted.map(|file| file.taken_back).collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}

impl Index<'_> {
    pub fn attempt(&self, session: &str) -> Result<Attempt> {
        self.attempt_of_turn(session, WHOLE_SESSION)
    }

    /// Whether something of a session's, or of one of its turns, was taken back in this time.
    pub fn has_taken_back_between(&self, session: &str, from: Moment, to: Moment) -> Result<bool> {
        let sql =
            "SELECT 1 FROM attempts JOIN attempt_files ON attempt = attempts.id JOIN snapshots ON seq = taken_back
                   WHERE attempts.session = ? AND coalesce(clock, time) >= ? AND coalesce(clock, time) < ?";
        Ok(self.db()?.value::<i64>(sql, (session, from, to))?.is_some())
    }

    /// A later turn of the same session can take it back, as anyone else can.
    pub fn attempt_of_turn(&self, session: &str, turn: i64) -> Result<Attempt> {
        let rows: Vec<(Vec<u8>, bool, Option<i64>)> = self.db()?.all(
            "SELECT paths.path, certain, taken_back FROM attempts JOIN attempt_files ON attempt = attempts.id
             JOIN paths ON paths.id = attempt_files.path WHERE session = ? AND turn = ?
             ORDER BY certain DESC, paths.path",
            (session, turn),
            |row| row.try_into(),
        )?;
        let file = |(path, certain, taken_back)| Ok(AttemptFile { path: RepoPath::new(path)?, certain, taken_back });
        Ok(Attempt { files: rows.into_iter().map(file).collect::<Result<_>>()? })
    }
}

/// What some changed lines mean for attempts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    /// They are part of this session's attempt, and may take back another's. With no `means`, that is not certain.
    Attempt { session: String, turn: Option<i64>, means: Option<Means> },
    /// They were counted as an [`Self::Edit`], and have since turned out to be this session's.
    LateClaim { session: String, turn: Option<i64> },
    /// They are nobody's attempt, and may take one back.
    Edit,
    /// Git moved them in or out. That takes nothing back, but it can bring back what was.
    Moved,
}

/// One author's lines in one file's change, each with the number of copies that it gained or lost.
pub(super) struct FileLines {
    pub change: Change,
    pub lines: Vec<(String, i64)>,
}

struct Line {
    path: i64,
    hash: u32,
    delta: i64,
    text: String,
    /// Without the signs, which a formatter changes as it wraps lines.
    letters: String,
}

/// Blank lines, braces and spacing say nothing about whose change is whose.
fn telling_lines(path: i64, file: &FileLines) -> Vec<Line> {
    let mut deltas = BTreeMap::<String, i64>::new();
    for (line, delta) in file.lines.iter().filter(|(line, _)| line.contains(char::is_alphanumeric)) {
        *deltas.entry(unspaced(line)).or_default() += delta;
    }
    deltas.retain(|_, delta| *delta != 0);
    if deltas.is_empty() || deltas.len() > MOST_LINES {
        let versions = [(&file.change.old, -1), (&file.change.new, 1)];
        deltas = versions
            .into_iter()
            .filter_map(|(version, step)| Some((version.as_ref()?.blob.to_string(), step)))
            .collect();
    }
    let line = |(text, delta): (String, i64)| {
        let letters = text.chars().filter(|letter| letter.is_alphanumeric()).collect();
        Line { path, hash: crc32fast::hash(text.as_bytes()), delta, text, letters }
    };
    deltas.into_iter().map(line).collect()
}

pub(super) fn has_lines_taken_back(db: &Connection, path: &RepoPath) -> Result<bool> {
    let sql = "SELECT 1 FROM attempt_lines WHERE path = (SELECT id FROM paths WHERE path = ?) AND later != 0 LIMIT 1";
    Ok(db.value::<i64>(sql, [path.as_bytes()])?.is_some())
}

/// Takes in one author's changes in the snapshot `seq`. Answers whether a verdict changed.
pub(super) fn observe(db: &Connection, seq: i64, effect: &Effect, files: &[FileLines]) -> Result<bool> {
    let files = files.iter().map(|file| Ok((path_id(db, &file.change.path)?, file))).collect::<Result<Vec<_>>>()?;
    let lines: Vec<Line> = files.iter().flat_map(|(path, file)| telling_lines(*path, file)).collect();
    let (own, is_certain) = match effect {
        Effect::Attempt { session, turn, means } => (attempt_ids(db, session, *turn)?, means.is_some()),
        Effect::LateClaim { session, turn } => (attempt_ids(db, session, *turn)?, true),
        Effect::Edit | Effect::Moved => (Vec::new(), false),
    };
    let mut affected = match effect {
        Effect::Attempt { means, .. } => follow_others(db, &own, *means, &lines)?,
        Effect::Edit => follow_others(db, &own, None, &lines)?,
        Effect::Moved => bring_back(db, &lines)?,
        Effect::LateClaim { .. } => BTreeSet::new(),
    };
    for &own in &own {
        for line in &lines {
            db.run(
                "INSERT INTO attempt_lines (path, hash, attempt, origin, delta) VALUES (?1, ?2, ?3, ?1, ?4)
                 ON CONFLICT DO UPDATE SET delta = delta + ?4",
                (line.path, line.hash, own, line.delta),
            )?;
            affected.insert((own, line.path));
        }
        for (path, _) in &files {
            db.run(
                "INSERT INTO attempt_files VALUES (?1, ?2, ?3, NULL) ON CONFLICT DO UPDATE SET certain = certain OR ?3",
                (own, path, is_certain),
            )?;
        }
    }
    own.first().map(|session| note_words(db, *session, &files)).transpose()?;
    affected.into_iter().try_fold(false, |changed, (attempt, path)| {
        Ok(judge(db, seq, attempt, path, own.contains(&attempt))? || changed)
    })
}

/// The session's, and then the turn's.
fn attempt_ids(db: &Connection, session: &str, turn: Option<i64>) -> Result<Vec<i64>> {
    [WHOLE_SESSION].into_iter().chain(turn).map(|turn| attempt_id(db, session, turn)).collect()
}

fn attempt_id(db: &Connection, session: &str, turn: i64) -> Result<i64> {
    if let Some(id) = db.value("SELECT id FROM attempts WHERE session = ? AND turn = ?", (session, turn))? {
        return Ok(id);
    }
    db.run("INSERT INTO attempts (session, turn) VALUES (?, ?)", (session, turn))?;
    let id = db.last_insert_rowid();
    let sql = "DELETE FROM attempt_lines
               WHERE attempt = (SELECT id FROM attempts WHERE (turn = 0) = ? ORDER BY id DESC LIMIT 1 OFFSET ?)";
    db.run(sql, (turn == WHOLE_SESSION, MOST_FOLLOWED)).map(|_| id)
}

/// Notes what this snapshot did to the lines of other attempts, and gives each attempt and file that it concerns.
fn follow_others(db: &Connection, own: &[i64], means: Option<Means>, lines: &[Line]) -> Result<BTreeSet<(i64, i64)>> {
    let sql = "SELECT attempt, origin, delta FROM attempt_lines WHERE path = ? AND hash = ?";
    let mut touched = Vec::new();
    for line in lines {
        let rows: Vec<(i64, i64, i64)> = db.all(sql, (line.path, line.hash), |row| row.try_into())?;
        touched.extend(rows.into_iter().filter(|(attempt, ..)| !own.contains(attempt)).map(|row| (line, row)));
    }
    let added: Vec<&Line> = lines.iter().filter(|line| line.delta > 0).collect();
    let by_hash: HashMap<u32, &Line> = added.iter().map(|line| (line.hash, *line)).collect();
    let so_far = Changed::by(db, own.last())?;
    let mut affected = finish_moves(db, &so_far, &added)?;
    for (line, (attempt, origin, delta)) in touched {
        // An assistant that writes the change again has made an attempt of its own, unless it has just taken it out.
        // A command may only put it back.
        let is_anew = means == Some(Means::Edit) && !so_far.opposite_of(line).any(|path| path == line.path);
        let sql = "SELECT 1 FROM attempt_files WHERE attempt = ? AND path = ? AND taken_back IS NOT NULL";
        if is_anew && line.delta * delta > 0 && db.value::<i64>(sql, (attempt, origin))?.is_some() {
            continue;
        }
        let heir = || {
            let copied = so_far.opposite_of(line).find(|path| *path != line.path).map(|path| (path, line.hash));
            let added = by_hash.get(&line.hash).copied().or_else(|| successor(line, lines, &added));
            added.map(|heir| (heir.path, heir.hash)).or(copied)
        };
        let followed = match (line.delta < 0 && delta > 0).then(heir).flatten() {
            Some(heir) => follow(db, attempt, line, heir)?,
            None => false,
        };
        if !followed {
            let count = "UPDATE attempt_lines SET later = later + ? WHERE path = ? AND hash = ? AND attempt = ?";
            db.run(count, (line.delta, line.path, line.hash, attempt))?;
            affected.insert((attempt, origin));
        }
    }
    Ok(affected)
}

/// The lines that one turn has changed so far: by their hash, each file and what it gained or lost.
struct Changed(HashMap<u32, Vec<(i64, i64)>>);

impl Changed {
    fn by(db: &Connection, attempt: Option<&i64>) -> Result<Self> {
        let (sql, mut changed) = ("SELECT hash, path, delta FROM attempt_lines WHERE attempt = ?", HashMap::new());
        for (hash, path, delta) in db.all(sql, [attempt], |row| row.try_into())? {
            changed.entry(hash).or_insert_with(Vec::new).push((path, delta));
        }
        Ok(Self(changed))
    }

    /// The files in which it removed a line that is now added, or added one that is now removed.
    fn opposite_of(&self, line: &Line) -> impl Iterator<Item = i64> {
        let files = self.0.get(&line.hash).into_iter().flatten();
        files.filter(|(_, delta)| delta * line.delta < 0).map(|(path, _)| *path)
    }
}

/// Follows the lines that a turn cut from one file before it `added` them to another.
fn finish_moves(db: &Connection, so_far: &Changed, added: &[&Line]) -> Result<BTreeSet<(i64, i64)>> {
    let sql = "UPDATE OR IGNORE attempt_lines SET path = ?, later = 0
               WHERE path = ? AND hash = ? AND delta > 0 AND later < 0 RETURNING attempt, origin";
    let mut affected = BTreeSet::new();
    for line in added {
        for from in so_far.opposite_of(line).filter(|path| *path != line.path) {
            affected.extend(db.all(sql, (line.path, from, line.hash), |row| <(i64, i64)>::try_from(row))?);
        }
    }
    Ok(affected)
}

/// Makes another line stand for one of an attempt's. One that the attempt removed cannot: that is the old line, back.
fn follow(db: &Connection, attempt: i64, line: &Line, (path, hash): (i64, u32)) -> Result<bool> {
    let sql = "SELECT delta FROM attempt_lines WHERE path = ? AND hash = ? AND attempt = ?";
    if db.value::<i64>(sql, (path, hash, attempt))?.is_some_and(|delta| delta <= 0) {
        return Ok(false);
    }
    let sql = "UPDATE OR REPLACE attempt_lines SET path = ?, hash = ? WHERE path = ? AND hash = ? AND attempt = ?";
    db.run(sql, (path, hash, line.path, line.hash, attempt)).map(|_| true)
}

/// Lets these lines cancel what others did to sessions' lines, and no more. Gives each session and file concerned.
fn bring_back(db: &Connection, lines: &[Line]) -> Result<BTreeSet<(i64, i64)>> {
    let sql = "UPDATE attempt_lines SET later = 0 WHERE path = ? AND hash = ? AND later * ? < 0 AND later * delta < 0
               RETURNING attempt, origin";
    let mut affected = BTreeSet::new();
    for line in lines {
        affected.extend(db.all(sql, (line.path, line.hash, line.delta), |row| <(i64, i64)>::try_from(row))?);
    }
    Ok(affected)
}

/// The line that a removed one was reworded to or joined into, or the longest of those into which it was wrapped.
fn successor<'a>(removed: &Line, changed: &'a [Line], added: &[&'a Line]) -> Option<&'a Line> {
    // The lines that went the other way and are parts of this one, if together they make it up.
    let pieces = |whole: &Line| {
        let others = changed.iter().filter(|line| line.path == whole.path && line.delta * whole.delta < 0);
        let pieces: Vec<_> = others.filter(|line| whole.letters.contains(&line.letters)).collect();
        (pieces.iter().map(|line| line.letters.len()).sum::<usize>() >= whole.letters.len()).then_some(pieces)
    };
    let wrapped = || pieces(removed)?.into_iter().max_by_key(|line| line.letters.len());
    let is_joined =
        |line: &&Line| line.path == removed.path && line.letters.contains(&removed.letters) && pieces(line).is_some();
    reworded(removed, added).or_else(wrapped).or_else(|| added.iter().copied().find(is_joined))
}

fn reworded<'a>(removed: &Line, added: &[&'a Line]) -> Option<&'a Line> {
    let start = |line: &Line| clip(&line.text, COMPARED_BYTES).into_owned();
    let nearby = added.iter().filter(|line| added.len() <= MOST_REWORDED && line.path == removed.path);
    let scored = nearby.map(|line| (strsim::normalized_levenshtein(&start(removed), &start(line)), *line));
    scored.filter(|(score, _)| *score >= REWORDED_SIMILARITY).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, line)| line)
}

/// Four lines in five decide that a change is taken back. It stays so while its added lines stay gone, whatever becomes
/// of those that came back, or until the session itself works on the file anew.
fn judge(db: &Connection, seq: i64, attempt: i64, path: i64, is_anew: bool) -> Result<bool> {
    let counts = db.first(
        "SELECT count(*) FILTER (WHERE delta > 0), count(*) FILTER (WHERE delta > 0 AND later < 0),
                count(*) FILTER (WHERE delta < 0), count(*) FILTER (WHERE delta < 0 AND later > 0)
         FROM attempt_lines WHERE attempt = ? AND origin = ?",
        (attempt, path),
        |row| row.try_into(),
    )?;
    let (added, added_gone, removed, removed_back): (i64, i64, i64, i64) = counts.unwrap_or_default();
    let stands = if added > 0 { added_gone * 5 < added * 4 } else { removed_back * 2 < removed };
    let taken_back = added_gone * 5 >= added * 4 && removed_back * 5 >= removed * 4;
    let sql = "UPDATE attempt_files SET taken_back = ?1
               WHERE attempt = ?2 AND path = ?3 AND (taken_back IS NULL) != (?1 IS NULL)";
    let changed = (stands || taken_back || is_anew) && db.run(sql, (taken_back.then_some(seq), attempt, path))? > 0;
    if changed {
        db.run("UPDATE attempts SET recalled = 0 WHERE id = ?", [attempt])?;
    }
    Ok(changed)
}

fn note_words(db: &Connection, attempt: i64, files: &[(i64, &FileLines)]) -> Result<()> {
    let mut words: String = db.value("SELECT words FROM attempts WHERE id = ?", [attempt])?.unwrap_or_default();
    let mut known: BTreeSet<String> = words.split(' ').map(String::from).collect();
    let written = files.iter().filter(|(_, file)| file.lines.len() <= MOST_LINES).flat_map(|(_, file)| &file.lines);
    for word in written.flat_map(|(line, _)| vocabulary::words(&clip(line, 2 * COMPARED_BYTES))) {
        if words.len() > MOST_WORD_BYTES {
            break;
        }
        if known.insert(word.clone()) {
            words.extend([" ", &word]);
        }
    }
    db.run("UPDATE attempts SET words = ?, recalled = 0 WHERE id = ?", (words, attempt)).map(drop)
}
