//! The words of sessions, and which sessions and turns a question is about.

use std::{collections::HashMap, sync::Arc};

use super::scoring::{self, KINDRED_WEIGHT, MOST_WORDS, Ranking, Records, Tally, Weighting, best_first};
use crate::{
    Result,
    api::{CommandResult, Outcome},
    db::{Remark, Session, StoredCommand},
    index::{SessionWords, TurnWords, WordMatch, WordPlace},
    reads::{Reads, TurnFacts},
    repos::Repo,
    vocabulary::{query_words, words},
};

/// Among the turns of one session, an everyday word only breaks ties.
const COMMON_WEIGHT: f64 = 0.2;
/// What a word counts for in a turn's work, beside one in its prompt.
const TURN_WORK_WEIGHT: f64 = 0.6;
/// In each place, a word counts for the newest so many sessions only. One that is commoner says little about any, and
/// reading all its matches would make a question slower with every year of history.
const MOST_MATCHES: i64 = 200;
/// Of the sessions most like a failed one, the one that came soonest after it is taken for its sequel.
const SEQUEL_CANDIDATES: usize = 4;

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
                *scores.entry(turn).or_default() += weight * if is_in_prompt { 1.0 } else { TURN_WORK_WEIGHT };
            }
        }
    }
    Ok(best_first(scores, Sessions::RELEVANT_SHARE).into_iter().map(|(turn, _)| turn).collect())
}

/// Ranks all sessions, or only those `among` these. Gives none for a question with no word to go by.
pub fn rank(reads: &Reads, family: &[Arc<Repo>], question: &str, among: Option<&[i64]>) -> Result<Option<Ranking>> {
    if !query_words(question).is_empty() {
        family.iter().try_for_each(|repo| index_sessions(reads, repo))?;
    }
    // The sessions of one path are few, and may all be old.
    // Imported ones have high numbers whatever their age, and must not crowd out today's.
    let imported = family.iter().map(|repo| reads.db.count_imported(repo.id)).sum::<Result<i64>>()?;
    let most = if among.is_some() { i64::MAX } else { MOST_MATCHES + imported };
    let mut ranking = scoring::rank(&Sessions { reads, family, most }, question, among)?;
    let by_score = ranking.iter_mut().flat_map(|it| it.found.chunk_by_mut(|a, b| a.1 == b.1));
    for equals in by_score.filter(|equals| imported > 0 && equals.len() > 1) {
        let numbers = reads.db.newest_sessions_first(&Vec::from_iter(equals.iter().map(|it| it.0)))?;
        equals.iter_mut().zip(numbers).for_each(|(place, number)| place.0 = number);
    }
    Ok(ranking)
}

/// For an attempt that failed or was reverted, the next session that is about the same goal: likely its fix.
pub fn sequel(reads: &Reads, family: &[Arc<Repo>], repo: &Repo, session: &Session) -> Result<Option<i64>> {
    if matches!(session.outcome, None | Some(Outcome::Worked))
        && reads.reverted_at(repo, session, &reads.turns_of(repo, session, &[])?)?.is_none()
    {
        return Ok(None);
    }
    let alike = rank(reads, family, &session.goal, None)?.unwrap_or_default();
    let others = alike.numbers().filter_map(|number| reads.db.session_numbered(number).transpose());
    let order = |it: &Session| (it.started, it.number);
    let later = others.filter(|it| !it.as_ref().is_ok_and(|it| order(it) <= order(session))).take(SEQUEL_CANDIDATES);
    Ok(later.collect::<Result<Vec<_>>>()?.iter().min_by_key(|it| order(it)).map(|it| it.number))
}

/// The sessions of a repository and its worktrees.
struct Sessions<'a> {
    reads: &'a Reads,
    family: &'a [Arc<Repo>],
    /// Of those that have a word in one place.
    most: i64,
}

impl Records for Sessions<'_> {
    const PLACES: [Weighting; WordPlace::ALL.len()] = [
        Weighting { weight: 1.0, usual_words: 60.0, damping: 0.3 },
        Weighting { weight: 0.8, usual_words: 100.0, damping: 0.3 },
        Weighting { weight: 0.6, usual_words: 20.0, damping: 0.3 },
        Weighting { weight: 0.45, usual_words: 100.0, damping: 0.3 },
    ];
    const RELEVANT_SHARE: f64 = 0.3;

    fn with_any(&self, terms: &[&str], place: WordPlace) -> Result<(Vec<WordMatch>, i64)> {
        let (mut matches, mut complete_from) = (Vec::new(), 0);
        for repo in self.family {
            let found = self.reads.indexes.of(repo).sessions_with_any(terms, place, self.most)?;
            if let Some(oldest) = found.last().filter(|_| found.len() as i64 == self.most) {
                complete_from = complete_from.max(oldest.number);
            }
            matches.extend(found);
        }
        Ok((matches, complete_from))
    }

    fn count_from(&self, number: i64) -> Result<u64> {
        self.family.iter().map(|repo| self.reads.db.count_sessions_from(repo.id, number)).sum()
    }

    /// The bar rises with the number of sessions: among thirty, one of two words in a goal is not enough. It was fitted to
    /// the tuning questions in `bench/conversations/`.
    fn is_answer(best: &Tally, _merit: f64, whole: &Tally, sessions: f64) -> bool {
        best.score >= (whole.covered * sessions.ln_1p()).sqrt() * (0.47 + 0.08 * sessions.ln()).clamp(0.57, 0.85)
    }
}
