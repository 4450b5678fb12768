//! Authors in words, the same in every answer.

use std::collections::BTreeSet;

use belay_history::{RepoPath, Snapshot};

use super::Reads;
use crate::{
    Result,
    db::Actor,
    repos::Repo,
    sessions::{Author, Means, Work, changed_lines, changes_in},
    text::one_line,
};

pub(super) const THE_PERSON: &str = "the person, or a tool outside any session";

impl Reads {
    /// Who made a snapshot, as far as one name can say it.
    pub fn author_of_snapshot(&self, repo: &Repo, snapshot: &Snapshot) -> Result<Author> {
        Ok(self.sessions.authors(repo, std::slice::from_ref(snapshot))?.of(snapshot).main_author())
    }

    /// Who wrote a text that came into a file in one snapshot. What a sweep puts back was committed, by whomever.
    pub fn writer_of_text(&self, repo: &Repo, snapshot: &Snapshot, path: &RepoPath, text: &str) -> Result<Author> {
        let author = self.author_of_text(repo, snapshot, path, text)?;
        Ok(if matches!(author, Author::Assistant(_, Means::Sweep)) { Author::Git } else { author })
    }

    /// Who added this text to a file in one snapshot, or removed it.
    pub fn author_of_text(&self, repo: &Repo, snapshot: &Snapshot, path: &RepoPath, text: &str) -> Result<Author> {
        let mut shares = self.sessions.authors(repo, std::slice::from_ref(snapshot))?.of(snapshot).shares(path);
        if shares.len() > 1 {
            let (store, text) = (repo.store()?, text.to_lowercase());
            let change = changes_in(&store, snapshot)?.into_iter().find(|change| change.path == *path);
            let mut lines = change.map_or(Ok(Vec::new()), |change| changed_lines(&store, change.old, change.new))?;
            lines.retain(|(line, _)| {
                text.lines().any(|part| !part.trim().is_empty() && line.to_lowercase().contains(part))
            });
            // The last share is the one that nobody reported, and takes what is in doubt.
            let own = shares.iter().position(|share| {
                !lines.is_empty() && lines.iter().all(|(line, delta)| share.lines.has(line, *delta > 0))
            });
            return Ok(shares.swap_remove(own.unwrap_or(shares.len() - 1)).author);
        }
        Ok(shares.swap_remove(0).author)
    }

    /// The sessions and turns that an author stands for: one, or those that are suspected, or none.
    pub fn works_of(&self, author: &Author) -> Result<Vec<Work>> {
        let actors: BTreeSet<Actor> = match author {
            Author::Assistant(actor, _) => [*actor].into(),
            Author::Unknown(suspects) => suspects.iter().map(|(actor, _)| *actor).collect(),
            _ => BTreeSet::new(),
        };
        actors.into_iter().filter_map(|actor| self.sessions.work_of(actor).transpose()).collect()
    }

    /// As in `by session-3fa9c01b7e/4 of codex, "Add paging"`. Each prompt is cut to `bytes`.
    pub fn by_whom(&self, author: &Author, snapshot: &Snapshot, bytes: usize) -> Result<String> {
        let name =
            |work: &Work| format!("{} of {}, {:?}", work.id(), work.session.client, one_line(work.asked(), bytes));
        match author {
            Author::Git if snapshot.kind.is_from_git() => Ok(format!("by git: {}", one_line(&snapshot.subject, bytes))),
            _ => self.by(author, name),
        }
    }

    /// As [`Self::by_whom`], without the prompts.
    pub fn by_name(&self, author: &Author) -> Result<String> {
        self.by(author, |work| format!("{} of {}", work.id(), work.session.client))
    }

    fn by(&self, author: &Author, name: impl Fn(&Work) -> String) -> Result<String> {
        let works = self.works_of(author)?.iter().map(name).collect::<Vec<_>>().join(" and ");
        Ok(match author {
            Author::Git => "by git".into(),
            Author::Person => format!("by {THE_PERSON}"),
            Author::Client(client) => format!("by {client}"),
            Author::Assistant(_, Means::Edit) => format!("by {works}"),
            Author::Assistant(_, Means::Command) => format!("by a command of {works}"),
            Author::Assistant(_, Means::Sweep) => format!("by a git command of {works}"),
            Author::Unknown(_) => format!("during {works}"),
        })
    }
}
