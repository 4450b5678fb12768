//! Turns each line's trail into its part of the answer.

use std::{collections::BTreeSet, ops::Range, rc::Rc};

use belay_git::Blamed;
use belay_history::{RepoPath, Snapshot};

use super::{
    commits::{Commits, Committed},
    lines::Text,
    past::{Memo, Past, Spot},
    trace::{Arrival, Passage, Tracer, Trail},
};
use crate::{
    Error, Result,
    api::{LaterChange, Moment, WhyCommit, WhyPart, WhyTurn, Writer},
    masking::mask,
    sessions::{Author, Work, as_stored, standing},
    text::{clip, one_line},
};

/// The snapshot or the commit shows the rest.
const MOST_BEFORE: usize = 8;
/// Enough to know a line by, and not a notebook's picture.
pub const LONGEST_LINE: usize = 300;

/// A part, and the lines that it replaced.
type Found = (WhyPart, Option<(Rc<Text>, Range<usize>)>);

pub struct Parts<'a> {
    past: &'a Past<'a>,
    tracer: Tracer<'a>,
    commits: Commits<'a>,
    turns: Memo<String, WhyTurn>,
    parts: Vec<WhyPart>,
    /// The lines that the last part replaced, by their place in their file.
    replaced: BTreeSet<usize>,
    notes: BTreeSet<String>,
}

impl<'a> Parts<'a> {
    /// `count` lines will be added.
    pub fn new(past: &'a Past<'a>, count: usize) -> Self {
        let (turns, parts, replaced, notes) = Default::default();
        Self { past, tracer: Tracer::new(past), commits: Commits::new(past, count), turns, parts, replaced, notes }
    }

    /// Adds the next line.
    pub fn add(&mut self, spot: Spot) -> Result<()> {
        let Trail { origin, passages } = self.tracer.trail(spot.clone())?;
        let snapshot = self.past.snapshot(origin.seq)?;
        let arrival = Arrival::of(&snapshot, &origin.path);
        let committed = if arrival == Arrival::Edited { None } else { self.committed(&snapshot, &origin) };
        let (mut part, before) = match committed {
            Some(committed) => self.of_commit(committed, &origin.path),
            None => self.of_snapshot(&snapshot, &origin, arrival)?,
        };
        for (passage, spot) in passages.iter().rev() {
            let what = match passage {
                Passage::Reformatted => "reformatted".into(),
                Passage::PutBack => "put back".into(),
                Passage::MovedFrom(path) => format!("moved from {}", one_line(&path.to_string(), LONGEST_LINE)),
            };
            let (snapshot, author) = (self.past.snapshot(spot.seq)?, self.author(spot)?);
            part.later.push(LaterChange {
                what,
                by: self.past.reads.by_name(&author)?,
                time: snapshot.taken_at().into(),
            });
        }
        self.push(&spot, (part, before));
        Ok(())
    }

    /// Adds the next line of a file as the project's `commit` has it, where no snapshot has the same.
    pub fn add_from_commit(&mut self, commit: &str, spot: Spot) -> Result<()> {
        let unknown = || Error::new(format!("the project's commit {commit:.10} has no such line in {}", spot.path));
        let committed = self.commits.origin(Some(commit), &spot.path, &spot.text, spot.index)?.ok_or_else(unknown)?;
        let found = self.of_commit(committed, &spot.path);
        self.push(&spot, found);
        Ok(())
    }

    pub fn finish(self) -> (Vec<WhyPart>, Vec<String>) {
        (self.parts, self.notes.into_iter().collect())
    }

    fn author(&self, spot: &Spot) -> Result<Author> {
        self.past.author(spot.seq, &spot.path, spot.line(), true)
    }

    /// What history knows is still told when git fails.
    fn committed(&mut self, snapshot: &Snapshot, spot: &Spot) -> Option<Committed> {
        let found = self.commits.origin(snapshot.project_commit.as_deref(), &spot.path, &spot.text, spot.index);
        found.unwrap_or_else(|error| {
            self.notes.insert(format!("The project's commits could not be read: {}.", one_line(&error.message, 200)));
            None
        })
    }

    fn of_commit(&mut self, committed: Committed, path: &RepoPath) -> Found {
        let Committed { blamed, body, before, reformats, may_be_older } = committed;
        if may_be_older {
            let oldest = &blamed.commit;
            self.notes.insert(format!("This clone is shallow, so the lines of {oldest:.10} may be older than that."));
        }
        let by = |it: &Blamed| format!("by commit {:.10} of {}", it.commit, one_line(&it.author, 60));
        let time = |it: &Blamed| Moment(it.time.saturating_mul(1000));
        let reformat = |it: &Blamed| LaterChange { what: "reformatted".into(), by: by(it), time: time(it) };
        let first_path = blamed.path.as_ref().filter(|path| self.past.is_open(path)).unwrap_or(path);
        let part = WhyPart {
            later: reformats.iter().rev().map(reformat).collect(),
            commit: Some(WhyCommit {
                id: blamed.commit.clone(),
                author: blamed.author.clone(),
                subject: as_stored(&blamed.subject),
                body: as_stored(&body),
            }),
            ..bare(Writer::Commit, by(&blamed), time(&blamed), first_path)
        };
        (part, before)
    }

    fn of_snapshot(&mut self, snapshot: &Snapshot, spot: &Spot, arrival: Arrival) -> Result<Found> {
        let (author, reads) = (self.author(spot)?, self.past.reads);
        let unknown = |by: String| (Writer::Unknown, by, Vec::new());
        let (writer, by, works) = match (arrival, &author) {
            (Arrival::Unseen, _) => unknown("before Belay recorded the file".into()),
            (Arrival::Restored, _) => {
                unknown(format!("elsewhere, and restored ({})", one_line(&snapshot.subject, 100)))
            }
            (Arrival::ByGit, _) => unknown(format!("by git ({}), in no commit", one_line(&snapshot.subject, 100))),
            _ if author.is_thinned_out(snapshot) => unknown("in saves that have been thinned out".into()),
            (_, Author::Person) => (Writer::Person, reads.by_name(&author)?, Vec::new()),
            (_, Author::Git | Author::Unknown(_)) => {
                (Writer::Unknown, reads.by_name(&author)?, reads.works_of(&author)?)
            }
            _ => (Writer::Assistant, reads.by_name(&author)?, reads.works_of(&author)?),
        };
        let part = WhyPart {
            snapshot: Some(snapshot.id.to_string()),
            turns: works.iter().map(|work| self.turn(work)).collect::<Result<_>>()?,
            ..bare(writer, by, snapshot.taken_at().into(), &spot.path)
        };
        let old = self.past.text(spot.seq - 1, &spot.path)?;
        Ok((part, Some((old.clone(), spot.text.replaced(spot.index, &old)))))
    }

    fn turn(&self, work: &Work) -> Result<WhyTurn> {
        self.turns.get(work.id(), || {
            let commands = self.past.reads.db.commands_of_session(work.session.number)?;
            let own = commands.iter().filter(|it| work.turn.as_ref().is_none_or(|turn| it.turn == Some(turn.number)));
            Ok(WhyTurn {
                id: work.id(),
                client: work.session.client.clone(),
                prompt: work.asked().into(),
                closing_words: work.turn.as_ref().map_or(&work.session.notes, |turn| &turn.closing_words).clone(),
                result: standing(own).map(|command| command.run.clone()),
            })
        })
    }

    /// Joins a line to the part before it, if the two have one story.
    fn push(&mut self, spot: &Spot, (mut part, before): Found) {
        part.first_path.take_if(|path| *path == spot.path.to_string());
        let story = |it: &WhyPart| (it.snapshot.clone(), it.by.clone(), it.first_path.clone(), it.later.clone());
        if self.parts.last().is_none_or(|last| story(last) != story(&part)) {
            self.parts.push(WhyPart { line: spot.index as u32 + 1, ..part });
            self.replaced.clear();
        }
        let part = self.parts.last_mut().expect("there is one now");
        part.lines.push(clip(&spot.text.shown()[spot.index], LONGEST_LINE).into_owned());
        let Some((old, lines)) = before else { return };
        // An assistant has not asked for these lines, and one is often replaced because it held a key.
        let lines: String =
            lines.filter(|line| self.replaced.insert(*line)).map(|at| old.shown()[at].clone() + "\n").collect();
        let lines = if self.past.is_for_owner() { lines } else { mask(&lines).to_string() };
        for line in lines.lines() {
            match part.before.len() < MOST_BEFORE {
                true => part.before.push(clip(line, LONGEST_LINE).into_owned()),
                false => part.more_before += 1,
            }
        }
    }
}

fn bare(writer: Writer, by: String, time: Moment, path: &RepoPath) -> WhyPart {
    WhyPart {
        line: 0,
        lines: Vec::new(),
        writer,
        by,
        time,
        snapshot: None,
        first_path: Some(path.to_string()),
        turns: Vec::new(),
        commit: None,
        before: Vec::new(),
        more_before: 0,
        later: Vec::new(),
    }
}
