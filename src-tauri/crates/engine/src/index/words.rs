//! The tables of `words.sql`, which the index of a history and that of a project's commits both have.

use std::collections::HashSet;

use rusqlite::Connection;

use crate::{Result, db::Queries};

/// From what a session was for, down to its commands and code. For a commit: its subject, the rest of its message, its
/// paths and its changed lines.
#[derive(Clone, Copy)]
pub enum WordPlace {
    Goal,
    Said,
    Files,
    Work,
}

impl WordPlace {
    pub const ALL: [Self; 4] = [Self::Goal, Self::Said, Self::Files, Self::Work];

    pub(super) fn table(self) -> &'static str {
        match self {
            Self::Goal => "recall_goal",
            Self::Said => "recall_said",
            Self::Files => "recall_files",
            Self::Work => "recall_work",
        }
    }
}

/// Words with spaces between them, in the order of [`WordPlace::ALL`].
pub type WordsByPlace = [String; WordPlace::ALL.len()];

/// A session or a commit that has a word in one place.
pub struct WordMatch {
    pub number: i64,
    /// How many different words it has there.
    pub among: u32,
}

pub(super) fn any_of(words: &[&str]) -> String {
    words.iter().map(|word| format!("\"{}\"", word.replace('"', "\"\""))).collect::<Vec<_>>().join(" OR ")
}

/// Quickest in rising order of the numbers.
pub(super) fn store(db: &Connection, records: &[(i64, &WordsByPlace)]) -> Result<()> {
    for place in WordPlace::ALL {
        let texts = records.iter().map(|(number, by_place)| (number, &by_place[place as usize]));
        for (number, words) in texts.clone() {
            let size = words.split_whitespace().collect::<HashSet<_>>().len();
            db.run("REPLACE INTO recall_sizes VALUES (?, ?, ?)", (number, place as i64, size))?;
        }
        for text in texts {
            db.run(&format!("REPLACE INTO {} (rowid, words) VALUES (?, ?)", place.table()), text)?;
        }
    }
    Ok(())
}

/// Those with the highest numbers that have any of these words in one place, highest first.
pub(super) fn with_any(db: &Connection, words: &[&str], place: WordPlace, most: i64) -> Result<Vec<WordMatch>> {
    let sql = format!(
        "SELECT number, size FROM {0} CROSS JOIN recall_sizes ON number = {0}.rowid AND place = ?
         WHERE {0} MATCH ? ORDER BY {0}.rowid DESC LIMIT ?",
        place.table()
    );
    db.all(&sql, (place as i64, any_of(words), most), |row| Ok(WordMatch { number: row.get(0)?, among: row.get(1)? }))
}

/// How many different words it has in each place.
pub(super) fn counts(db: &Connection, number: i64) -> Result<[u32; WordPlace::ALL.len()]> {
    let counts: Vec<u32> = db.column("SELECT size FROM recall_sizes WHERE number = ? ORDER BY place", [number])?;
    Ok(counts.try_into().unwrap_or_default())
}
