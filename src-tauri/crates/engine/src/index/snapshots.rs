//! The list of snapshots: their order, their times, and which are on the main line.

use belay_history::{Kind, RepoPath, SnapshotId, Store, Tips};
use parking_lot::MappedMutexGuard;
use rusqlite::{Connection, Params, Row, named_params};

use super::{Index, Name, UNDER_PATH, files};
use crate::{Error, Result, api::Moment, db::Queries};

const SELECT: &str = "SELECT seq, id, time, coalesce(clock, time), gathers FROM snapshots";
/// Always true without a path. It is there because a query must use each parameter that it is given.
const NO_PATH: &str = ":path IS NULL AND :others = '[]'";

/// Where a snapshot stands in its history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    /// From 1, in the order in which snapshots were taken.
    pub seq: i64,
    pub id: SnapshotId,
    /// It never falls, and is what steps and claims go by.
    pub time: Moment,
    /// What the clock said, and what people are told.
    pub taken_at: Moment,
    pub gathers: i64,
}

impl Place {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (seq, id, time, taken_at, gathers) = row.try_into()?;
        Ok(Self { seq, id: SnapshotId::from_bytes(id), time, taken_at, gathers })
    }
}

#[derive(Debug, Default)]
pub struct Filter {
    pub before: i64,
    pub after: i64,
    /// Only the main line and the saves that it has not gathered yet. With a `path`, single saves are listed anyway.
    pub main_line: bool,
    /// A file or a folder, under its earlier names too.
    pub path: Option<RepoPath>,
    /// The empty text stands for no client.
    pub client: Option<String>,
    pub session: Option<String>,
}

impl Index<'_> {
    /// The index, with every stored snapshot listed.
    pub(super) fn listed(&self) -> Result<MappedMutexGuard<'_, Connection>> {
        let store = self.repo.store()?;
        loop {
            let mut db = self.db()?;
            let Some(tips) = store.tips()? else { return Ok(db) };
            let listing = list_new(&mut db, &store, tips);
            if listing == Ok(true) {
                return Ok(db);
            }
            let was_in_memory = files::is_in_memory(&db);
            drop(db);
            match listing {
                Ok(_) => self.discard()?,
                Err(error) if was_in_memory => return Err(error),
                // A full disk must not keep anyone from finding a snapshot.
                Err(error) => self.move_to_memory(&error)?,
            }
        }
    }

    /// A snapshot that is listed already is found without a look at git.
    fn find(&self, key: &str, params: impl Params + Copy) -> Result<Place> {
        let sql = format!("{SELECT} WHERE {key} = ?");
        let known = self.db()?.first(&sql, params, Place::from_row)?;
        let found = if known.is_some() { known } else { self.listed()?.first(&sql, params, Place::from_row)? };
        found.ok_or_else(|| Error::new(format!("that snapshot is not in the history of {}", self.repo.name)))
    }

    pub fn place(&self, seq: i64) -> Result<Place> {
        self.find("seq", [seq])
    }

    pub fn place_of(&self, id: SnapshotId) -> Result<Place> {
        self.find("id", [id.as_bytes()])
    }

    /// The last snapshot whose `time` is not after this one. For a time of day, see [`Self::place_at`].
    pub(super) fn place_by_order(&self, time: Moment) -> Result<Option<Place>> {
        self.listed()?.first(
            &format!("{SELECT} WHERE time <= ? ORDER BY time DESC, seq DESC LIMIT 1"),
            [time],
            Place::from_row,
        )
    }

    /// When a file was last edited before this time, by anyone but git.
    pub fn last_edit_before(&self, time: Moment) -> Result<Option<Moment>> {
        let Some(last) = self.place_at(Moment(time.0 - 1))? else { return Ok(None) };
        let sql = "SELECT coalesce(clock, time) FROM snapshots
                   WHERE seq <= ? AND kind IN ('save', 'edit', 'command', 'restore') ORDER BY seq DESC LIMIT 1";
        self.db()?.value(sql, [last.seq])
    }

    pub fn snapshot_count(&self) -> Result<u64> {
        Ok(self.listed()?.value("SELECT max(seq) FROM snapshots", [])?.unwrap_or(0))
    }

    /// Newest first.
    pub fn places(&self, filter: &Filter, limit: usize) -> Result<Vec<Place>> {
        let others = filter.path.as_ref().map(|path| self.other_names(path)).transpose()?.unwrap_or_default();
        let others: Vec<_> = others.iter().map(|Name { id, during, .. }| [*id, during.start, during.end]).collect();
        let others = serde_json::to_string(&others)?;
        let which = match (&filter.path, filter.main_line) {
            (Some(_), _) => {
                format!(
                    "seq IN (SELECT seq FROM changes WHERE path IN (SELECT id FROM paths WHERE {UNDER_PATH})
                     UNION SELECT seq FROM json_each(:others) AS other CROSS JOIN changes
                     WHERE changes.path = other.value ->> 0 AND seq >= other.value ->> 1 AND seq < other.value ->> 2)"
                )
            }
            (None, true) => format!("{NO_PATH} AND (main OR seq > (SELECT max(seq) FROM snapshots WHERE main))"),
            (None, false) => NO_PATH.into(),
        };
        let sql = format!(
            "{SELECT} WHERE seq < :before AND seq > :after AND {which} AND (:client IS NULL OR coalesce(client, '') = :client)
         AND (:session IS NULL OR session = :session) ORDER BY seq DESC LIMIT :limit"
        );
        let path = filter.path.as_ref().map(RepoPath::as_bytes);
        let params = named_params! {
            ":before": filter.before, ":after": filter.after, ":path": path, ":client": filter.client, ":session": filter.session, ":limit": limit,
            ":others": others,
        };
        self.listed()?.all(&sql, params, Place::from_row)
    }

    /// The restores among the saves that `gatherer` gathers, newest first.
    pub fn restores_in(&self, gatherer: &Place) -> Result<Vec<Place>> {
        let sql = format!("{SELECT} WHERE seq >= ? AND seq < ? AND kind = 'restore' ORDER BY seq DESC");
        self.db()?.all(&sql, (gatherer.seq - gatherer.gathers, gatherer.seq), Place::from_row)
    }

    /// For each part of the interval that has saves: its number, its saves, and those of them made in a session.
    pub fn count_saves(&self, since: Moment, until: Moment, part_ms: i64) -> Result<Vec<(usize, u64, u64)>> {
        let sql = "SELECT (coalesce(clock, time) - ?1) / ?3, count(*), count(coalesce(session, client)) FROM snapshots
                   WHERE (time >= ?1 AND time < ?2 AND clock IS NULL OR clock >= ?1 AND clock < ?2)
                   AND kind NOT IN ('group', 'checkpoint') GROUP BY 1";
        self.listed()?.all(sql, (since, until, part_ms), |row| row.try_into())
    }

    /// The snapshots after `seq` whose message holds this lower-case text, newest first.
    pub fn messages_with(&self, text: &str, seq: i64, limit: usize) -> Result<Vec<Place>> {
        let sql = format!("{SELECT} WHERE seq > ? AND instr(message, ?) ORDER BY seq DESC LIMIT ?");
        self.db()?.all(&sql, (seq, text, limit), Place::from_row)
    }
}

/// Answers false if history was rewritten, so that what is listed no longer leads up to it.
fn list_new(db: &mut Connection, store: &Store, tips: Tips) -> Result<bool> {
    let last = db.first(&format!("{SELECT} ORDER BY seq DESC LIMIT 1"), [], Place::from_row)?;
    let db = db.transaction()?;
    if last.is_none_or(|last| last.id != tips.now) {
        let new = store.ids_since(last.map(|last| last.id))?;
        if last.is_some() && !new.found {
            return Ok(false);
        }
        for (seq, id) in (last.map_or(1, |last| last.seq + 1)..).zip(new.ids) {
            insert(&db, store, seq, id)?;
        }
    }
    let mut seq = seq_of(&db, tips.head)?.unwrap_or(0);
    let join = "UPDATE snapshots SET main = 1 WHERE seq = ? AND NOT main RETURNING seq - gathers - 1";
    while let Some(first_parent) = db.value(join, [seq])? {
        seq = first_parent;
    }
    db.commit()?;
    Ok(true)
}

fn insert(db: &Connection, store: &Store, seq: i64, id: SnapshotId) -> Result<()> {
    let snapshot = store.snapshot(id)?;
    let gathers = match snapshot.parents.as_slice() {
        [first, _, ..] => seq_of(db, *first)?.map_or(0, |first| seq - first - 1),
        _ => 0,
    };
    let written = !matches!(snapshot.kind, Kind::First | Kind::Save | Kind::Group);
    let message = written.then(|| format!("{}\n{}", snapshot.subject, snapshot.body).trim_end().to_lowercase());
    let clock = (snapshot.taken_at() != snapshot.time).then(|| Moment::from(snapshot.taken_at()));
    let (time, credit) = (Moment::from(snapshot.time), snapshot.credit);
    db.run(
        "INSERT INTO snapshots (seq, id, time, clock, kind, gathers, session, client, message)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (seq, id.as_bytes(), time, clock, snapshot.kind.as_str(), gathers, credit.session, credit.client, message),
    )
    .map(drop)
}

fn seq_of(db: &Connection, id: SnapshotId) -> Result<Option<i64>> {
    db.value("SELECT seq FROM snapshots WHERE id = ?", [id.as_bytes()])
}
