//! Which repositories the indexer has to go through, and whose indexes may stay open afterwards.

use std::{
    collections::VecDeque,
    sync::{Arc, atomic::Ordering},
};

use super::Repo;

/// An open index takes three descriptors and a third of a megabyte, and opening one takes a millisecond or two.
const MOST_OPEN: usize = 8;

/// The ids of the repositories that were indexed last, the newest first.
#[derive(Default)]
pub struct Backlog(VecDeque<i64>);

impl Backlog {
    /// Calls `index` for each repository that has news, and `close` for each that is not among the last few.
    /// `index` answers whether its repository has more to do, and this whether any has.
    pub fn go_through(&mut self, repos: &[Arc<Repo>], index: impl Fn(&Repo) -> bool, close: impl Fn(&Repo)) -> bool {
        let mut has_more = false;
        for repo in repos.iter().filter(|repo| repo.store().is_ok() && repo.has_news.swap(false, Ordering::SeqCst)) {
            if index(repo) {
                repo.note_news();
                has_more = true;
            }
            self.0.retain(|id| *id != repo.id);
            self.0.push_front(repo.id);
            if self.0.len() > MOST_OPEN {
                let oldest = self.0.pop_back();
                repos.iter().filter(|repo| Some(repo.id) == oldest).for_each(|repo| close(repo));
            }
        }
        // A question opens an index too.
        repos.iter().filter(|repo| !self.0.contains(&repo.id)).for_each(|repo| close(repo));
        has_more
    }
}
