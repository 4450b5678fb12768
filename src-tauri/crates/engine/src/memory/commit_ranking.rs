//! How the project's own commits are weighed against a question.
//!
//! The weights were fitted to the tuning questions in `bench/questions/`.

use belay_history::RepoPath;

use super::scoring::{NEAR_SHARE, Records, Tally, Weighting};
use crate::{
    Result,
    index::{Commits, WordMatch, WordPlace},
    vocabulary::QueryWord,
};

/// A commit of nothing but tests and prose tells of a change in the plainest words, and is seldom that change.
const ASIDE_PATH_PARTS: &str = "test tests spec specs doc docs man md rst txt changes changelog news readme authors";
/// How the words begin with which a question asks for just such a commit.
const ASIDE_WORDS: [&str; 7] = ["test", "doc", "readme", "changelog", "manual", "guide", "example"];

impl Records for Commits<'_> {
    const PLACES: [Weighting; WordPlace::ALL.len()] = [
        Weighting { weight: 1.0, usual_words: 12.0, damping: 0.5 },
        Weighting { weight: 0.8, usual_words: 30.0, damping: 0.3 },
        Weighting { weight: 0.5, usual_words: 4.0, damping: 0.5 },
        Weighting { weight: 0.45, usual_words: 20.0, damping: 0.3 },
    ];
    const RELEVANT_SHARE: f64 = 0.6;

    fn with_any(&self, terms: &[&str], place: WordPlace) -> Result<(Vec<WordMatch>, i64)> {
        Ok((self.having_any(terms, place)?, 0))
    }

    fn count_from(&self, _: i64) -> Result<u64> {
        self.count()
    }

    /// A short commit whose subject says little but what was asked is likelier than a long one that has the words too.
    fn merit(&self, number: i64, tally: &Tally, whole: &Tally, asked: &[QueryWord]) -> Result<f64> {
        let [subject, body, _, code] = self.word_counts(number)?.map(f64::from);
        let is_about_asides = asked.iter().any(|word| ASIDE_WORDS.iter().any(|start| word.word.starts_with(start)));
        let is_aside = !is_about_asides && self.paths_of(number)?.iter().all(is_test_or_prose);
        Ok((2.5 * tally.score + 5.0 * tally.breadth) / whole.score.sqrt()
            + 1.5 * (f64::from(tally.words_in_goal) / subject.max(1.0)).min(1.0)
            - 0.35 * body.ln_1p()
            - 0.65 * code.ln_1p()
            - 2.0 * f64::from(is_aside))
    }

    /// The more commits there are, the more one has by chance. A long question is mostly retelling, so each word past
    /// two that a commit has lowers the share that it must cover.
    fn is_answer(best: &Tally, merit: f64, whole: &Tally, commits: f64) -> bool {
        let share = (0.28 + 0.045 * (commits / 30.0).ln()).clamp(if best.words > 1 { 0.28 } else { 0.36 }, 0.47);
        let share = (share - 0.15 * best.words.saturating_sub(2) as f64).max(NEAR_SHARE);
        best.covered >= whole.covered * share && merit >= (2.0 + 0.9 * commits.ln()).min(6.5)
    }
}

pub fn is_test_or_prose(path: &RepoPath) -> bool {
    let path = path.to_string().to_lowercase();
    path.split(['/', '.', '_', '-']).any(|part| ASIDE_PATH_PARTS.split(' ').any(|aside| aside == part))
}
