//! Ending the sessions whose assistants have fallen silent.
//!
//! Ending one waits for its repository's recorder, so no caller ever does it for another repository than its own.

use std::{sync::Arc, time::Duration};

use super::{SessionStore, last_stored};
use crate::{Result, db::Session, repos::Repo, threads::Threads};

impl SessionStore {
    fn lifetime(&self) -> Duration {
        Duration::from_secs(self.settings.config().history.session_expiry_seconds)
    }

    fn expired_in(&self, repo: &Repo) -> Result<Vec<Session>> {
        let mut open = self.db.open_sessions(repo.id)?;
        let idle_since = self.clock.now().minus(self.lifetime());
        open.retain(|session| session.active <= idle_since);
        Ok(open)
    }

    pub fn expire_in(&self, repo: &Repo) -> Result<()> {
        self.expired_in(repo)?.iter().try_for_each(|session| self.end(repo, session))
    }

    /// Returns at once. Each repository that has expired sessions gets a thread to end them, and only one.
    pub fn expire_in_background(self: &Arc<Self>, threads: &Arc<Threads>) -> Result<()> {
        let ids = self.db.repos_with_sessions_idle_since(self.clock.now().minus(self.lifetime()))?;
        for repo in ids.into_iter().filter_map(|id| self.repos.by_id(id)) {
            if !self.expiring.lock().insert(repo.id) {
                continue;
            }
            let (sessions, its_threads) = (self.clone(), threads.clone());
            threads.spawn("expiry", move || {
                if let Some(Err(error)) = its_threads.catch_panic(|| sessions.expire_in(&repo)) {
                    tracing::debug!(repo.name, %error, "could not expire sessions");
                }
                sessions.expiring.lock().remove(&repo.id);
            });
        }
        Ok(())
    }

    /// Runs before recording starts, so that what changed while Belay was stopped is not put down to these sessions.
    pub fn expire_while_stopped(&self, repo: &Repo) -> Result<()> {
        let close = |session: &Session| {
            self.close(repo, session, session.active.plus(self.lifetime()), last_stored(repo, session))
        };
        self.expired_in(repo)?.iter().try_for_each(close)
    }
}
