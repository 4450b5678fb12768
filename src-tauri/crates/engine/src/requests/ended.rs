//! What the last few requests showed, for as long as the window lists them. It is never written to the disk.

use std::collections::VecDeque;

use belay_gate::TokenState;
use belay_history::RepoPath;

use super::{Answer, AnswerStatus, OpenRequest, Requests, queue::MOST_RECENT};
use crate::{
    Result,
    api::{LeftOut, Preview},
};

/// One preview can take megabytes. Past this the oldest go.
const MOST_BYTES: usize = 8_000_000;

/// Newest first.
#[derive(Default)]
pub(super) struct EndedPreviews(VecDeque<EndedPreview>);

struct EndedPreview {
    token: String,
    repo: Option<i64>,
    preview: Preview,
    bytes: usize,
}

impl EndedPreviews {
    /// The files that the person left out move to those that were left alone.
    pub fn keep<A>(&mut self, token: &str, request: &OpenRequest<A>) {
        let (mut preview, left_out) = (request.shown.preview.clone(), request.left_out());
        let unticked: std::collections::HashSet<_> = left_out.iter().collect();
        preview.files.retain(|file| !unticked.contains(&file.path));
        preview.left_alone.extend(left_out.into_iter().map(|path| LeftOut { path, reason: "you left it out".into() }));
        let lines = preview.files.iter().flat_map(|file| &file.hunks).flat_map(|hunk| &hunk.lines);
        let bytes = lines.map(|line| size_of::<String>() + line.len()).sum();
        let repo = request.shown.repo.as_ref().map(|repo| repo.id);
        self.0.push_front(EndedPreview { token: token.into(), repo, preview, bytes });
        self.0.truncate(MOST_RECENT);
        while self.0.len() > 1 && self.0.iter().map(|ended| ended.bytes).sum::<usize>() > MOST_BYTES {
            self.0.pop_back();
        }
    }

    pub fn forget(&mut self, repos: &[i64]) {
        self.0.retain(|ended| ended.repo.is_none_or(|repo| !repos.contains(&repo)));
    }
}

impl<A> Requests<A> {
    /// Without the files that `exclude` has hidden since.
    pub fn preview_of_ended(&self, token: &str) -> Option<Preview> {
        let mut preview = self.current().previews.0.iter().find(|ended| ended.token == token)?.preview.clone();
        let hidden = self.settings.hidden();
        preview.files.retain(|file| !hidden.is_excluded(file.path.as_bytes(), false));
        Some(preview)
    }

    /// Forgets all that may quote a purged path. An unused request that shows it counted on history holding it, and ends.
    pub fn purge(&self, repos: &[i64], path: &RepoPath) -> Result<()> {
        let (mut queue, text) = (self.current(), path.to_string());
        let is_under = |name: &String| RepoPath::new(name).is_ok_and(|name| name.starts_with(path));
        let answer = Answer::new(AnswerStatus::Stale, "One of its files was purged from history meanwhile.");
        self.withdraw(&mut queue, &answer, |queued| {
            let shown = &queued.action.shown;
            queued.state != TokenState::Running
                && shown.repo.as_ref().is_some_and(|repo| repos.contains(&repo.id))
                && shown.preview.files.iter().any(|file| file.old_path.iter().chain([&file.path]).any(is_under))
        });
        queue.previews.forget(repos);
        queue.recent.retain(|ended| !ended.request.summary.contains(&text) && !ended.answer.text().contains(&text));
        self.publish(&queue);
        drop(queue);
        self.db.delete_requests_that_mention(&text)
    }
}
