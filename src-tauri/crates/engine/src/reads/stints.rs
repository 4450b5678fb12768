//! An interval's changes, gathered by author: a line for each turn, each stretch of the person's, and each git command.

use std::collections::{BTreeMap, BTreeSet};

use belay_history::{RepoPath, Snapshot, SnapshotId};

use super::{Reads, naming::THE_PERSON, view::View};
use crate::{
    Result,
    db::Actor,
    sessions::{Author, Means, Work, changes_in},
    text::{counted, first_paths, one_line},
};

#[derive(PartialEq)]
enum Who {
    Git(SnapshotId),
    Person,
    Client(String),
    /// One session or turn; or several, if it is not known which of them, if any.
    Assistants(BTreeSet<Actor>),
}

/// How the files of a stint changed, in the order in which that is told.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum How {
    Edited,
    ByCommand,
    Swept,
    Meanwhile,
    Saved,
}

impl How {
    fn words(self) -> &'static str {
        match self {
            Self::Edited => "edited",
            Self::ByCommand => "by its command",
            Self::Swept => "its git command swept away uncommitted work in",
            Self::Meanwhile => "during the session",
            Self::Saved => "saved",
        }
    }
}

pub(super) struct Stint<'a> {
    who: Who,
    first: &'a Snapshot,
    last: &'a Snapshot,
    files: BTreeMap<How, BTreeSet<RepoPath>>,
}

/// In the order in which they began.
pub(super) fn of<'a>(
    view: &View<'_>,
    snapshots: &'a [Snapshot],
    wanted: &dyn Fn(&RepoPath) -> bool,
) -> Result<Vec<Stint<'a>>> {
    let (authors, mut stints) = (view.call.reads.sessions.authors(view.call.repo, snapshots)?, Vec::<Stint>::new());
    for snapshot in snapshots {
        let authors = authors.of(snapshot);
        for path in changes_in(&view.store, snapshot)?.into_iter().map(|change| change.path).filter(wanted) {
            for share in authors.shares(&path) {
                let (who, how) = classify(share.author, snapshot);
                // An assistant's changes stay together; others only while nothing comes between them.
                let is_open = |stint: &Stint| matches!(who, Who::Assistants(_)) || stint.last.id == snapshot.id;
                let mut open =
                    stints.iter().enumerate().rev().filter(|(at, stint)| at + 1 == stints.len() || is_open(stint));
                let at = open.find(|(_, stint)| stint.who == who).map_or(stints.len(), |(at, _)| at);
                if at == stints.len() {
                    stints.push(Stint { who, first: snapshot, last: snapshot, files: BTreeMap::new() });
                }
                stints[at].last = snapshot;
                stints[at].files.entry(how).or_default().insert(path.clone());
            }
        }
    }
    Ok(stints)
}

fn classify(author: Author, snapshot: &Snapshot) -> (Who, How) {
    let one = |actor| Who::Assistants([actor].into());
    match author {
        Author::Git => (Who::Git(snapshot.id), How::Saved),
        Author::Person => (Who::Person, How::Saved),
        Author::Client(client) => (Who::Client(client), How::Edited),
        Author::Assistant(actor, Means::Edit) => (one(actor), How::Edited),
        Author::Assistant(actor, Means::Command) => (one(actor), How::ByCommand),
        Author::Assistant(actor, Means::Sweep) => (one(actor), How::Swept),
        Author::Unknown(suspects) => {
            (Who::Assistants(suspects.iter().map(|(actor, _)| *actor).collect()), How::Meanwhile)
        }
    }
}

impl Stint<'_> {
    pub fn is_gits(&self) -> bool {
        matches!(self.who, Who::Git(_))
    }

    pub fn files(&self) -> impl Iterator<Item = &RepoPath> {
        self.files.values().flatten()
    }

    pub fn describe(&self, reads: &Reads) -> Result<String> {
        let [from, to] = [self.first, self.last].map(|snapshot| reads.clock.local(snapshot.taken_at()));
        let when = match (from.split_once(' '), to.split_once(' ')) {
            _ if from == to => from.clone(),
            (Some((day, _)), Some((same, time))) if day == same => format!("{from}-{time}"),
            _ => format!("{from} to {to}"),
        };
        let who = match &self.who {
            Who::Git(_) => {
                let (subject, files) = (one_line(&self.first.subject, 100), counted(self.files().count(), "file"));
                return Ok(format!("- {when} git: {subject} ({files})"));
            }
            Who::Person => THE_PERSON.into(),
            Who::Client(client) => one_line(client, 40),
            Who::Assistants(actors) => {
                let works = actors.iter().filter_map(|actor| reads.sessions.work_of(*actor).transpose());
                let names = works.map(|work| Ok(name(&work?))).collect::<Result<Vec<_>>>()?.join(" or ");
                if actors.len() > 1 { format!("Belay cannot tell who, of {names}") } else { names }
            }
        };
        let parts: Vec<_> =
            self.files.iter().map(|(how, files)| format!("{} {}", how.words(), first_paths(files))).collect();
        Ok(format!("- {when} {who}: {}", parts.join("; ")))
    }
}

fn name(work: &Work) -> String {
    let claim = work.session.outcome.map(|outcome| format!(", says it {}", outcome.as_str()));
    let state = if work.end().is_none() { ", open".into() } else { claim.unwrap_or_default() };
    format!("{}, {} \"{}\"{state}", one_line(&work.session.client, 40), work.id(), one_line(work.asked(), 100))
}
