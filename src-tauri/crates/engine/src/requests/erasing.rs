//! Deleting what ended requests and the audit log quote, such as prompts and commands' output.

use super::{Requests, StoredRequest};
use crate::{Result, api::Event, db::Session, repos::Repo};

impl<A> Requests<A> {
    pub fn erase_words_of_repo(&self, repo: &Repo) -> Result<()> {
        self.db.erase_audit_text_of_repo(repo.id, &repo.name)?;
        self.delete_ended(|ended| ended.request.repo == repo.name)
    }

    /// An undo's summary quotes a prompt, and each request names the goal of the session that made it.
    pub fn erase_words_of_session(&self, session: &Session) -> Result<()> {
        self.db.erase_audit_text_that_mentions(&session.id)?;
        self.delete_ended(|StoredRequest { request, .. }| {
            request.summary.contains(&session.id) || request.task.as_ref() == Some(&session.goal)
        })
    }

    fn delete_ended(&self, which: impl Fn(&StoredRequest) -> bool) -> Result<()> {
        let stored = self.db.ended_requests()?;
        let ended: Vec<_> = stored.iter().filter_map(|json| serde_json::from_str(json).ok()).filter(&which).collect();
        self.db.delete_requests(&ended.iter().map(StoredRequest::token).collect::<Vec<_>>())?;
        let mut queue = self.queue.lock();
        queue.recent.retain(|ended| !which(ended));
        self.publish(&queue);
        self.events.emit(Event::Audit);
        Ok(())
    }
}
