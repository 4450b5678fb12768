//! Chooses which state to test next. It knows nothing of files or commands.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Good,
    Bad,
    /// The state cannot be tested.
    Skip,
}

/// A search over states in time order, of which the first is good and the last is bad.
pub(super) struct Search {
    on_main_line: Vec<bool>,
    skipped: Vec<bool>,
    pub last_good: usize,
    pub first_bad: usize,
}

impl Search {
    pub fn new(on_main_line: Vec<bool>) -> Self {
        let count = on_main_line.len();
        Self { on_main_line, skipped: vec![false; count], last_good: 0, first_bad: count - 1 }
    }

    /// The main line goes first: single saves are often half-finished, and fail for that reason alone.
    pub fn next(&self) -> Option<usize> {
        let untried: Vec<_> = (self.last_good + 1..self.first_bad).filter(|at| !self.skipped[*at]).collect();
        let main_line: Vec<_> = untried.iter().copied().filter(|at| self.on_main_line[*at]).collect();
        let choice = if main_line.is_empty() { untried } else { main_line };
        choice.get(choice.len() / 2).copied()
    }

    pub fn record(&mut self, at: usize, verdict: Verdict) {
        match verdict {
            Verdict::Good => self.last_good = at,
            Verdict::Bad => self.first_bad = at,
            Verdict::Skip => self.skipped[at] = true,
        }
    }

    /// How many states may still be the first bad one.
    pub fn suspects(&self) -> usize {
        self.first_bad - self.last_good
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(belay_testkit::seeded(300))]

        #[test]
        fn the_search_closes_in_as_far_as_skips_allow(
            states in prop::collection::vec((any::<bool>(), prop::bool::weighted(0.2)), 2..60),
            culprit in any::<prop::sample::Index>(),
        ) {
            let culprit = 1 + culprit.index(states.len() - 1);
            let mut search = Search::new(states.iter().map(|(on_main_line, _)| *on_main_line).collect());
            let mut tested = Vec::new();
            while let Some(at) = search.next() {
                prop_assert!(!tested.contains(&at));
                tested.push(at);
                let verdict = if at < culprit { Verdict::Good } else { Verdict::Bad };
                search.record(at, if states[at].1 { Verdict::Skip } else { verdict });
            }
            prop_assert!(search.last_good < culprit && culprit <= search.first_bad);
            prop_assert!(states[search.last_good + 1..search.first_bad].iter().all(|(_, skips)| *skips));
            prop_assert!(tested.is_sorted_by_key(|at| !states[*at].0));
        }
    }
}
