//! Which sessions a question is about.
//!
//! A session scores, for each word of the question, the word's rarity times the weight of the best place where it
//! occurs. FTS5's own ranking cannot count a word and its other spellings as one, nor compare across worktrees.

use std::{collections::HashMap, sync::Arc};

use super::vocabulary::{Notion, notions, words};
use crate::{
    Engine, Result,
    api::{CommandResult, Outcome},
    database::Queries,
    index::{self, RECALL_TABLES},
    repos::Repo,
    sessions::{self, Remark, Session, commands},
};

/// For the places of the [`RECALL_TABLES`], in their order.
const PLACES: [f64; RECALL_TABLES.len()] = [1.0, 0.8, 0.6, 0.45];
/// A word that runs through a session's goal, notes and code is more its subject than one that occurs once.
const FURTHER_PLACE_WEIGHT: f64 = 0.25;
const KINDRED_WEIGHT: f64 = 0.7;
const COMMON_WEIGHT: f64 = 0.2;
/// A session that scores less than this share of the best one is about something else.
const RELEVANT_SHARE: f64 = 0.3;
/// A question has no more words that matter; a pasted log would only be slow.
const MOST_NOTIONS: usize = 40;
/// In each place, a word counts for the newest so many sessions only. One that is commoner says little about any, and
/// reading all its matches would make a question slower with every year of history.
const MOST_MATCHES: i64 = 200;
/// Of the sessions most like a failed one, the one that came soonest after it is taken for its sequel.
const SEQUEL_CANDIDATES: usize = 4;

pub struct Ranking {
    /// Sessions' numbers, best first.
    pub sessions: Vec<i64>,
    /// Words of the question that occur in no session.
    pub unknown: Vec<String>,
}

/// Brings the [`RECALL_TABLES`] up to date with the sessions that changed, in their text or in their files.
pub fn index_sessions(engine: &Engine, repo: &Repo) -> Result<()> {
    let db = repo.index.db()?;
    let known: i64 = db.value("SELECT revision FROM progress", [])?.unwrap_or(0);
    let attempted: Vec<String> =
        db.column("UPDATE attempts SET recalled = 1 WHERE NOT recalled RETURNING session", [])?;
    drop(db);
    let newest: Option<i64> = engine.db.lock().value("SELECT max(revision) FROM sessions WHERE repo = ?", [repo.id])?;
    let mut changed = sessions::select(engine, "WHERE repo = ? AND revision > ?", (repo.id, known))?;
    for id in attempted {
        changed.extend(sessions::find(engine, &id)?.filter(|session| changed.iter().all(|it| it.id != session.id)));
    }
    if changed.is_empty() {
        return Ok(());
    }
    let documents = changed.iter().map(|session| document(engine, repo, session)).collect::<Result<Vec<_>>>()?;
    let mut db = repo.index.db()?;
    let db = db.transaction()?;
    for (session, texts) in changed.iter().zip(documents) {
        for (table, words) in RECALL_TABLES.iter().zip(texts) {
            db.run(&format!("REPLACE INTO {table} (rowid, words) VALUES (?, ?)"), (session.number, words))?;
        }
    }
    db.run("UPDATE progress SET revision = ? WHERE revision = ?", (newest.unwrap_or(0), known))?;
    Ok(db.commit()?)
}

fn document(engine: &Engine, repo: &Repo, session: &Session) -> Result<[String; RECALL_TABLES.len()]> {
    let (mut goal, mut said) = (vec![session.goal.clone()], Vec::from_iter(session.notes.clone()));
    for (kind, text) in session.remarks(engine)? {
        if kind == Remark::Prompt { &mut goal } else { &mut said }.push(text);
    }
    said.push(session.client.clone());
    said.extend(session.outcome.map(|outcome| outcome.as_str().to_owned()));
    said.extend(session.is_reverted(repo)?.then(|| "reverted".to_owned()));
    let files = index::attempt(repo, &session.id)?.files.iter().map(|file| file.path.to_string()).collect();
    let mut ran = Vec::new();
    for run in commands::of_session(engine, session)? {
        ran.push(run.command);
        ran.extend((run.result == CommandResult::Failed).then_some(run.output));
    }
    let [goal, said, files, ran] = [goal, said, files, ran]
        .map(|texts: Vec<String>| texts.iter().flat_map(|text| words(text)).collect::<Vec<_>>().join(" "));
    let code: Option<String> = repo.index.db()?.value("SELECT words FROM attempts WHERE session = ?", [&session.id])?;
    Ok([goal, said, files, ran + &code.unwrap_or_default()])
}

/// Empties the [`RECALL_TABLES`], which is the only way to be sure that a deleted text has left their pages.
pub fn forget_texts(repo: &Repo) -> Result<()> {
    let db = repo.index.db()?;
    let emptying = RECALL_TABLES.map(|table| format!("INSERT INTO {table} ({table}) VALUES ('delete-all');")).concat();
    Ok(db.execute_batch(&format!("UPDATE progress SET revision = 0; {emptying} PRAGMA wal_checkpoint(TRUNCATE)"))?)
}

/// Ranks all sessions, or only those `among` these. Gives none for a question with no word to go by.
pub fn rank(engine: &Engine, family: &[Arc<Repo>], question: &str, among: Option<&[i64]>) -> Result<Option<Ranking>> {
    let mut notions = notions(question);
    notions.truncate(MOST_NOTIONS);
    if notions.is_empty() {
        return Ok(None);
    }
    family.iter().try_for_each(|repo| index_sessions(engine, repo))?;
    let only_common = notions.iter().all(|notion| notion.common);
    notions.sort_by_key(|notion| notion.common);
    let (mut scores, mut unknown) = (HashMap::<i64, f64>::new(), Vec::new());
    for notion in notions {
        // The sessions of one path are few, and may all be old.
        let found = Occurrences::of(family, &notion, if among.is_some() { i64::MAX } else { MOST_MATCHES })?;
        let (rarity, weights) = (found.rarity(engine, family)?, found.weights);
        let breaks_ties = notion.common && !only_common;
        if weights.is_empty() && !breaks_ties {
            unknown.push(notion.word);
        }
        for (session, weight) in weights {
            if breaks_ties {
                scores.entry(session).and_modify(|score| *score += rarity * weight * COMMON_WEIGHT);
            } else {
                *scores.entry(session).or_default() += rarity * weight;
            }
        }
    }
    scores.retain(|session, _| among.is_none_or(|among| among.contains(session)));
    let best = scores.values().copied().fold(0.0, f64::max);
    let mut ranked: Vec<_> = scores.into_iter().filter(|(_, score)| *score >= best * RELEVANT_SHARE).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    Ok(Some(Ranking { sessions: ranked.into_iter().map(|(session, _)| session).collect(), unknown }))
}

/// For an attempt that failed or was reverted, the next session that is about the same goal: likely its fix.
pub fn sequel(engine: &Engine, family: &[Arc<Repo>], repo: &Repo, session: &Session) -> Result<Option<i64>> {
    if matches!(session.outcome, None | Some(Outcome::Worked)) && !session.is_reverted(repo)? {
        return Ok(None);
    }
    let alike = rank(engine, family, &session.goal, None)?.map(|ranking| ranking.sessions).unwrap_or_default();
    Ok(alike.into_iter().filter(|other| *other > session.number).take(SEQUEL_CANDIDATES).min())
}

struct Occurrences {
    /// For each session in which the notion occurs, how strongly it does.
    weights: HashMap<i64, f64>,
    /// From the session with this number on, none was passed over.
    complete_from: i64,
}

impl Occurrences {
    fn of(family: &[Arc<Repo>], notion: &Notion, most: i64) -> Result<Self> {
        let spellings: Vec<&str> = notion.spellings.iter().map(String::as_str).collect();
        let (mut by_place, mut complete_from) = (HashMap::<i64, [f64; PLACES.len()]>::new(), 0);
        for (terms, strength) in [(&notion.kindred, KINDRED_WEIGHT), (&spellings, 1.0)] {
            if terms.is_empty() {
                continue;
            }
            // Words are letters and digits only, so nothing in them can end the quotes.
            let any = terms.iter().map(|term| format!("\"{term}\"")).collect::<Vec<_>>().join(" OR ");
            for (place, (table, weight)) in RECALL_TABLES.iter().zip(PLACES).enumerate() {
                let sql = format!("SELECT rowid FROM {table} WHERE {table} MATCH ? ORDER BY rowid DESC LIMIT ?");
                for repo in family {
                    let sessions: Vec<i64> = repo.index.db()?.column(&sql, (&any, most))?;
                    if let Some(oldest) = sessions.last().filter(|_| sessions.len() as i64 == most) {
                        complete_from = complete_from.max(*oldest);
                    }
                    for session in sessions {
                        by_place.entry(session).or_default()[place] = weight * strength;
                    }
                }
            }
        }
        let combined = |weights: [f64; PLACES.len()]| {
            let best = weights.into_iter().fold(0.0, f64::max);
            best + (weights.iter().sum::<f64>() - best) * FURTHER_PLACE_WEIGHT
        };
        let weights = by_place.into_iter().map(|(session, weights)| (session, combined(weights))).collect();
        Ok(Self { weights, complete_from })
    }

    fn rarity(&self, engine: &Engine, family: &[Arc<Repo>]) -> Result<f64> {
        let (sql, mut all) = ("SELECT count(*) FROM sessions WHERE repo = ? AND number >= ?", 0.0);
        for repo in family {
            all += engine.db.lock().value(sql, (repo.id, self.complete_from))?.unwrap_or(0.0);
        }
        let matching = self.weights.keys().filter(|session| **session >= self.complete_from).count();
        Ok((1.0 + all / matching.max(1) as f64).ln())
    }
}
