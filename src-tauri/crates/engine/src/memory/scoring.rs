//! Which sessions or commits a question is about, and whether it is about any.
//!
//! A record scores, for each word of the question, the word's rarity times the weight of the best place where it occurs.
//! FTS5's own ranking cannot count a word and its other spellings as one, nor compare across worktrees.
//!
//! Some record always scores best. It is an answer only if it has enough of what the question is about: of its words,
//! counted by their rarity, and with those that occur nowhere as the rarest.

use std::collections::HashMap;

use crate::{
    Result,
    index::{WordMatch, WordPlace},
    vocabulary::{QueryWord, query_words},
};

/// A word that runs through a record's goal, notes and code is more its subject than one that occurs once.
const FURTHER_PLACE_WEIGHT: f64 = 0.25;
pub const KINDRED_WEIGHT: f64 = 0.7;
const COMMON_WEIGHT: f64 = 0.5;
/// A question has no more words that matter; a pasted log would only be slow.
pub const MOST_WORDS: usize = 40;
/// From this weight on, a record has a word in full.
const FULL_WEIGHT: f64 = 0.7;
/// A word that occurs nowhere may be a paraphrase, but a name seldom is.
const UNKNOWN_NAME_WEIGHT: f64 = 2.0;
/// One that is no answer still comes near, if it covers this share of the question.
pub const NEAR_SHARE: f64 = 0.2;
/// So many of the best are ordered again, by their [`Records::merit`].
const MOST_WEIGHED: usize = 50;

/// How much a word counts in one place.
#[derive(Clone, Copy)]
pub struct Weighting {
    pub weight: f64,
    /// Among more words than these it counts less, by this power of the excess.
    pub usual_words: f64,
    pub damping: f64,
}

/// Sessions, or commits. Each has a number, which is higher for a newer one.
pub trait Records {
    /// In the order of [`WordPlace::ALL`].
    const PLACES: [Weighting; WordPlace::ALL.len()];
    /// One that scores less than this share of the best one is about something else.
    const RELEVANT_SHARE: f64;

    /// Those that have any of these words in one place, and the number from which on none was passed over.
    fn with_any(&self, terms: &[&str], place: WordPlace) -> Result<(Vec<WordMatch>, i64)>;
    fn count_from(&self, number: i64) -> Result<u64>;

    /// What orders the best few, where more than their words is known. `whole` is a record that has every word.
    fn merit(&self, _number: i64, tally: &Tally, _whole: &Tally, _asked: &[QueryWord]) -> Result<f64> {
        Ok(tally.score)
    }

    /// Whether the `best` of so many `records`, which lacks some of the words, has more of them than chance would give it.
    fn is_answer(best: &Tally, merit: f64, whole: &Tally, records: f64) -> bool;
}

#[derive(Default)]
pub struct Ranking {
    /// Numbers and scores, best first. A record that has each word of the question once in its goal scores about 1.
    pub found: Vec<(i64, f64)>,
    /// Whether the best of them is an answer.
    pub fits: bool,
    /// Whether it has enough of the words to be worth a look.
    pub is_near: bool,
    /// Words of the question that occur in none.
    pub unknown: Vec<String>,
}

impl Ranking {
    pub fn numbers(&self) -> impl Iterator<Item = i64> {
        self.found.iter().map(|(number, _)| *number)
    }
}

/// What one record has of a question.
#[derive(Default)]
pub struct Tally {
    pub score: f64,
    /// How many of its words, with everyday ones counting less.
    pub breadth: f64,
    pub words_in_goal: u32,
    /// How many that say what it is about, and their rarity as far as the record has them.
    pub words: usize,
    pub covered: f64,
}

/// Ranks all records, or only those `among` these. Gives none for a question with no word to go by.
pub fn rank<R: Records>(records: &R, question: &str, among: Option<&[i64]>) -> Result<Option<Ranking>> {
    let mut asked = query_words(question);
    asked.truncate(MOST_WORDS);
    if asked.is_empty() {
        return Ok(None);
    }
    let only_common = asked.iter().all(|word| word.common);
    let (mut tallies, mut unknown) = (HashMap::<i64, Tally>::new(), Vec::new());
    let mut whole = Tally::default();
    for word in &asked {
        let (weights, rarity) = occurrences(records, word)?;
        let tells = only_common || !word.common;
        let importance = if tells { 1.0 } else { COMMON_WEIGHT };
        whole.score += rarity * importance;
        if tells {
            whole.covered += rarity * if word.is_name && weights.is_empty() { UNKNOWN_NAME_WEIGHT } else { 1.0 };
            whole.words += 1;
            unknown.extend(weights.is_empty().then(|| word.word.clone()));
        }
        for (number, Occurrence { weight, is_in_goal }) in weights {
            let tally = tallies.entry(number).or_default();
            tally.score += rarity * weight * importance;
            tally.breadth += importance;
            tally.words_in_goal += u32::from(is_in_goal);
            if tells {
                tally.covered += rarity * (weight / FULL_WEIGHT).min(1.0);
                tally.words += 1;
            }
        }
    }
    tallies.retain(|number, tally| tally.words > 0 && among.is_none_or(|among| among.contains(number)));
    let found = best_first(tallies.iter().map(|(number, it)| (*number, it.score / whole.covered)), R::RELEVANT_SHARE);
    let merit = |number| records.merit(number, &tallies[&number], &whole, &asked);
    let found = by_merit(found, merit)?;
    let Some(&(number, _)) = found.first() else { return Ok(Some(Ranking { unknown, ..Ranking::default() })) };
    let (best, count) = (&tallies[&number], records.count_from(0)?);
    // An identifier may stand once in a long change, where it weighs little.
    let fits = best.words == whole.words || R::is_answer(best, merit(number)?, &whole, count.max(1) as f64);
    Ok(Some(Ranking { found, fits, is_near: best.covered >= whole.covered * NEAR_SHARE, unknown }))
}

/// Orders the first of `found` again. The scores stay in their places, since they compare sessions with commits.
fn by_merit(mut found: Vec<(i64, f64)>, merit: impl Fn(i64) -> Result<f64>) -> Result<Vec<(i64, f64)>> {
    let weighed = found.iter().take(MOST_WEIGHED).map(|(number, _)| Ok((*number, merit(*number)?)));
    let mut weighed = weighed.collect::<Result<Vec<_>>>()?;
    weighed.sort_by(|a, b| b.1.total_cmp(&a.1));
    found.iter_mut().zip(weighed).for_each(|(place, (number, _))| place.0 = number);
    Ok(found)
}

/// Those that score at least `share` of the best. Of equals, the newer comes first.
pub fn best_first(scores: impl IntoIterator<Item = (i64, f64)>, share: f64) -> Vec<(i64, f64)> {
    let mut ranked = Vec::from_iter(scores);
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    let least = ranked.first().map_or(0.0, |(_, best)| best * share);
    ranked.retain(|(_, score)| *score >= least);
    ranked
}

struct Occurrence {
    weight: f64,
    is_in_goal: bool,
}

/// How strongly a word occurs in each record that has it, and how rare it is.
fn occurrences<R: Records>(records: &R, word: &QueryWord) -> Result<(HashMap<i64, Occurrence>, f64)> {
    let spellings: Vec<&str> = word.spellings.iter().map(String::as_str).collect();
    let (mut by_place, mut complete_from) = (HashMap::<i64, [f64; WordPlace::ALL.len()]>::new(), 0);
    for (terms, strength) in [(&word.kindred, KINDRED_WEIGHT), (&spellings, 1.0)].iter().filter(|it| !it.0.is_empty()) {
        for (place, Weighting { weight, usual_words, damping }) in WordPlace::ALL.into_iter().zip(R::PLACES) {
            let (matches, from) = records.with_any(terms, place)?;
            complete_from = complete_from.max(from);
            for WordMatch { number, among } in matches {
                let dilution = (f64::from(among) / usual_words).max(1.0).powf(damping);
                by_place.entry(number).or_default()[place as usize] = weight * strength / dilution;
            }
        }
    }
    let combined = |weights: [f64; WordPlace::ALL.len()]| {
        let best = weights.into_iter().fold(0.0, f64::max);
        let weight = best + (weights.iter().sum::<f64>() - best) * FURTHER_PLACE_WEIGHT;
        Occurrence { weight, is_in_goal: weights[WordPlace::Goal as usize] > 0.0 }
    };
    let weights: HashMap<_, _> = by_place.into_iter().map(|(number, weights)| (number, combined(weights))).collect();
    // A word that is only ever mentioned in passing stays rare.
    let having: f64 = weights.iter().filter(|it| *it.0 >= complete_from).map(|it| it.1.weight.min(1.0)).sum();
    let all = records.count_from(complete_from)?.max(1) as f64;
    Ok((weights, (1.0 + all / having.max(1.0)).ln()))
}
