//! Which sessions a question is about.
//!
//! A session scores, for each word of the question, the word's rarity times the weight of the best place where it
//! occurs. FTS5's own ranking cannot count a word and its other spellings as one, nor compare across worktrees.

use std::{collections::HashMap, sync::Arc};

use crate::{
    Result,
    api::{CommandResult, Outcome},
    db::{Remark, Session, StoredCommand},
    index::{SessionWords, TurnWords, WordPlace},
    reads::{Reads, TurnFacts},
    repos::Repo,
    vocabulary::{QueryWord, query_words, words},
};

/// In the order of [`WordPlace::ALL`].
const PLACE_WEIGHTS: [f64; WordPlace::ALL.len()] = [1.0, 0.8, 0.6, 0.45];
/// A word that runs through a session's goal, notes and code is more its subject than one that occurs once.
const FURTHER_PLACE_WEIGHT: f64 = 0.25;
const KINDRED_WEIGHT: f64 = 0.7;
const COMMON_WEIGHT: f64 = 0.2;
/// A session that scores less than this share of the best one is about something else.
const RELEVANT_SHARE: f64 = 0.3;
/// A question has no more words that matter; a pasted log would only be slow.
const MOST_WORDS: usize = 40;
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

/// Brings the index's words up to date with the sessions that changed, in their text or in their files.
pub fn index_sessions(reads: &Reads, repo: &Repo) -> Result<()> {
    let index = reads.indexes.of(repo);
    let (known, attempted) = (index.words_revision()?, index.take_changed_attempts()?);
    let (mut changed, reached) = reads.db.sessions_revised_after(repo.id, known)?;
    for id in attempted {
        changed.extend(reads.db.session_with_id(&id)?.filter(|session| changed.iter().all(|it| it.id != session.id)));
    }
    if changed.is_empty() {
        return Ok(());
    }
    let words = changed.iter().map(|session| words_of(reads, repo, session)).collect::<Result<Vec<_>>>()?;
    index.store_words(&words, known, reached)
}

fn words_of(reads: &Reads, repo: &Repo, session: &Session) -> Result<SessionWords> {
    let (index, commands) = (reads.indexes.of(repo), reads.db.commands_of_session(session.number)?);
    let turns = reads.turns_of(repo, session, &commands)?;
    let (mut goal, mut said) = (vec![session.goal.clone()], Vec::from_iter(session.notes.clone()));
    for (kind, text) in reads.db.remarks(session.number)? {
        if kind == Remark::Prompt { &mut goal } else { &mut said }.push(text);
    }
    goal.extend(turns.iter().filter_map(|it| it.turn.prompt.clone()));
    said.extend(turns.iter().filter_map(|it| it.turn.closing_words.clone()));
    said.push(session.client.clone());
    said.extend(session.outcome.map(|outcome| outcome.as_str().to_owned()));
    said.extend(reads.reverted_at(repo, session, &turns)?.map(|_| "reverted".to_owned()));
    let mut files: Vec<_> = index.attempt(&session.id)?.files.iter().map(|file| file.path.to_string()).collect();
    files.extend(turns.iter().flat_map(|it| it.files.own.clone()));
    let ran = joined_words(commands.iter().flat_map(texts_of)) + &index.code_words(&session.id)?;
    let turns = turns.iter().map(|TurnFacts { turn, files, .. }| {
        let ran = commands.iter().filter(|command| command.turn == Some(turn.number)).flat_map(texts_of);
        let work = joined_words(turn.closing_words.iter().chain(&files.own).chain(ran));
        TurnWords { number: turn.number, prompt: joined_words(&turn.prompt), work }
    });
    let by_place = [joined_words(&goal), joined_words(&said), joined_words(&files), ran];
    Ok(SessionWords { session: session.number, by_place, turns: turns.collect() })
}

/// A command, and its output if it failed.
fn texts_of(command: &StoredCommand) -> impl Iterator<Item = &String> {
    let failure = (command.run.result == CommandResult::Failed).then_some(&command.run.output);
    [&command.run.command].into_iter().chain(failure).chain(&command.failure)
}

fn joined_words<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    texts.into_iter().flat_map(|text| words(text)).collect::<Vec<_>>().join(" ")
}

/// The numbers of the turns of one session that a question is most about, best first. A word counts for more in a
/// prompt, and the fewer turns have it.
pub fn best_turns(reads: &Reads, repo: &Repo, session: &Session, question: &str) -> Result<Vec<i64>> {
    let mut scores = HashMap::<i64, f64>::new();
    for word in query_words(question).iter().take(MOST_WORDS) {
        let spellings: Vec<&str> = word.spellings.iter().map(String::as_str).collect();
        for (terms, strength) in
            [(&word.kindred, KINDRED_WEIGHT), (&spellings, 1.0)].iter().filter(|it| !it.0.is_empty())
        {
            let turns = reads.indexes.of(repo).turns_with_any(session.number, terms)?;
            let weight = strength * if word.common { COMMON_WEIGHT } else { 1.0 } / turns.len() as f64;
            for (turn, is_in_prompt) in turns {
                *scores.entry(turn).or_default() += weight * PLACE_WEIGHTS[if is_in_prompt { 0 } else { 2 }];
            }
        }
    }
    Ok(best_first(scores))
}

/// Of those that score near the best. Of equals, the newer comes first.
fn best_first(scores: HashMap<i64, f64>) -> Vec<i64> {
    let best = scores.values().copied().fold(0.0, f64::max);
    let mut ranked: Vec<_> = scores.into_iter().filter(|(_, score)| *score >= best * RELEVANT_SHARE).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    ranked.into_iter().map(|(number, _)| number).collect()
}

/// Ranks all sessions, or only those `among` these. Gives none for a question with no word to go by.
pub fn rank(reads: &Reads, family: &[Arc<Repo>], question: &str, among: Option<&[i64]>) -> Result<Option<Ranking>> {
    let mut asked = query_words(question);
    asked.truncate(MOST_WORDS);
    if asked.is_empty() {
        return Ok(None);
    }
    family.iter().try_for_each(|repo| index_sessions(reads, repo))?;
    let only_common = asked.iter().all(|word| word.common);
    asked.sort_by_key(|word| word.common);
    let (mut scores, mut unknown) = (HashMap::<i64, f64>::new(), Vec::new());
    for word in asked {
        // The sessions of one path are few, and may all be old.
        let found = Occurrences::of(reads, family, &word, if among.is_some() { i64::MAX } else { MOST_MATCHES })?;
        let (rarity, weights) = (found.rarity(reads, family)?, found.weights);
        let breaks_ties = word.common && !only_common;
        if weights.is_empty() && !breaks_ties {
            unknown.push(word.word);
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
    Ok(Some(Ranking { sessions: best_first(scores), unknown }))
}

/// For an attempt that failed or was reverted, the next session that is about the same goal: likely its fix.
pub fn sequel(reads: &Reads, family: &[Arc<Repo>], repo: &Repo, session: &Session) -> Result<Option<i64>> {
    if matches!(session.outcome, None | Some(Outcome::Worked))
        && reads.reverted_at(repo, session, &reads.turns_of(repo, session, &[])?)?.is_none()
    {
        return Ok(None);
    }
    let alike = rank(reads, family, &session.goal, None)?.map(|ranking| ranking.sessions).unwrap_or_default();
    Ok(alike.into_iter().filter(|other| *other > session.number).take(SEQUEL_CANDIDATES).min())
}

struct Occurrences {
    /// For each session in which the word occurs, how strongly it does.
    weights: HashMap<i64, f64>,
    /// From the session with this number on, none was passed over.
    complete_from: i64,
}

impl Occurrences {
    fn of(reads: &Reads, family: &[Arc<Repo>], word: &QueryWord, most: i64) -> Result<Self> {
        let spellings: Vec<&str> = word.spellings.iter().map(String::as_str).collect();
        let (mut by_place, mut complete_from) = (HashMap::<i64, [f64; PLACE_WEIGHTS.len()]>::new(), 0);
        for (terms, strength) in [(&word.kindred, KINDRED_WEIGHT), (&spellings, 1.0)] {
            if terms.is_empty() {
                continue;
            }
            for (at, (place, weight)) in WordPlace::ALL.into_iter().zip(PLACE_WEIGHTS).enumerate() {
                for repo in family {
                    let sessions = reads.indexes.of(repo).sessions_with_any(terms, place, most)?;
                    if let Some(oldest) = sessions.last().filter(|_| sessions.len() as i64 == most) {
                        complete_from = complete_from.max(*oldest);
                    }
                    for session in sessions {
                        by_place.entry(session).or_default()[at] = weight * strength;
                    }
                }
            }
        }
        let combined = |weights: [f64; PLACE_WEIGHTS.len()]| {
            let best = weights.into_iter().fold(0.0, f64::max);
            best + (weights.iter().sum::<f64>() - best) * FURTHER_PLACE_WEIGHT
        };
        let weights = by_place.into_iter().map(|(session, weights)| (session, combined(weights))).collect();
        Ok(Self { weights, complete_from })
    }

    fn rarity(&self, reads: &Reads, family: &[Arc<Repo>]) -> Result<f64> {
        let counts = family.iter().map(|repo| reads.db.count_sessions_from(repo.id, self.complete_from));
        let all = counts.sum::<Result<u64>>()? as f64;
        let matching = self.weights.keys().filter(|session| **session >= self.complete_from).count();
        Ok((1.0 + all / matching.max(1) as f64).ln())
    }
}
