//! Every form of `at`, `since`, `until`, `good` and `bad`.

use belay_history::{Error as HistoryError, SnapshotId};

use super::{
    Reads, project_point,
    time::{self, Edge, Unclear},
};
use crate::{
    Error, Result,
    api::{CommandRun, Moment},
    repos::Repo,
    text::one_line,
};

const LAST_PASS: &str = "last-pass";
const EXAMPLES: &str = "Give a time (`2 hours ago`, `yesterday 14:00`, `2026-03-14 09:26`, `2026-03-14T09:26:00Z`), \
                        a snapshot id, a git revision (`HEAD~3`), a session id, `last-pass` or `project:REV`.";

/// A place in a history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    /// It has the files. For a project's commit it is no snapshot of the history, and has no neighbours there.
    pub snapshot: SnapshotId,
    /// Its place in the history: `snapshot` itself, or for a commit the snapshot of its time.
    pub recorded: SnapshotId,
    /// The time that was asked for, or else the snapshot's own.
    pub time: Moment,
}

impl Point {
    fn at(snapshot: SnapshotId, time: Moment) -> Self {
        Self { snapshot, recorded: snapshot, time }
    }
}

impl Reads {
    /// Takes in pending saves first, unless `text` is a whole id, which they cannot affect.
    /// A time before history begins is the first snapshot as a [`Edge::Start`], and an error otherwise.
    pub fn resolve(&self, repo: &Repo, text: &str, edge: Edge) -> Result<Point> {
        if text.parse::<SnapshotId>().is_err() {
            repo.present()?;
        }
        self.resolve_stored(repo, text, edge)
    }

    /// As [`Self::resolve`], for a caller that has taken in pending saves already.
    pub(super) fn resolve_stored(&self, repo: &Repo, text: &str, edge: Edge) -> Result<Point> {
        let (store, text) = (repo.store()?, text.trim());
        let point = |id| store.snapshot(id).map(|snapshot| Point::at(snapshot.id, snapshot.taken_at().into()));
        if text.starts_with("session-") {
            let work = self.sessions.work_named(text)?;
            if work.session.repo != repo.id {
                return Err(Error::new(format!("session {text} belongs to another repository than {}", repo.name)));
            }
            let (snapshot, time) = match (edge, work.end()) {
                (Edge::Start, _) => work.start(),
                (Edge::End, Some(end)) => end,
                (Edge::End, None) => (store.resolve("now")?, self.clock.now()),
            };
            return Ok(Point::at(store.follow(snapshot)?, time));
        }
        if let Some(revision) = text.strip_prefix(project_point::PREFIX) {
            return self.project_point(repo, revision.trim());
        }
        if text == LAST_PASS {
            let never = || Error::new(format!("Belay has not seen the tests of {} pass", repo.name)).next(EXAMPLES);
            return Ok(point(store.resolve(&self.sessions.last_passed_test(repo)?.ok_or_else(never)?.snapshot)?)?);
        }

        let now = self.clock.in_zone(self.clock.now());
        let shown = one_line(text, 100);
        let dated = time_in_braces(text);
        // `100d` could be a time or the start of an id; an id that exists is the likelier.
        if dated.is_none() {
            match store.resolve(if text.eq_ignore_ascii_case("now") { "now" } else { text }) {
                Err(HistoryError::UnknownRevision(_)) => {}
                found => return Ok(point(found?)?),
            }
        }
        let time = Moment::from(time::parse(dated.unwrap_or(text), &now, edge).map_err(|why| match why {
            Unclear::NotATime if self.is_project_revision(repo, text) => {
                explain(why, &shown).next(format!("For the project's own commit of that name, give `project:{shown}`."))
            }
            _ => explain(why, &shown),
        })?);
        if time > self.clock.now() && edge == Edge::Start {
            let now = self.clock.local(self.clock.now());
            return Err(Error::new(format!("\"{shown}\" is in the future; it is now {now}")).next(EXAMPLES));
        }
        if let Some(place) = self.indexes.of(repo).place_at(time)? {
            return Ok(Point::at(place.id, time.min(self.clock.now())));
        }
        let first = self.indexes.of(repo).place(1)?;
        if edge == Edge::Start {
            return Ok(Point::at(first.id, time));
        }
        // To the second, or the two could read the same.
        let [asked, began] =
            [time, first.taken_at].map(|moment| self.clock.in_zone(moment).strftime("%F %T").to_string());
        Err(Error::new(format!(
            "nothing is recorded as early as {asked}: the history of {} begins at {began}",
            repo.name
        ))
        .next(format!("Its first snapshot is {}.", first.id.short())))
    }

    /// What the person should know if `text` may name another state than they mean.
    pub fn note_on_point(&self, repo: &Repo, text: &str) -> Result<Option<String>> {
        if text.trim() == LAST_PASS {
            let told = |run: CommandRun| {
                format!("`{}` passed on those files at {}.", one_line(&run.command, 100), self.clock.local(run.time))
            };
            return Ok(self.sessions.last_passed_test(repo)?.map(told));
        }
        Ok(self.note_on_clock(repo, text)?.or_else(|| self.note_on_main(repo, text)))
    }

    fn note_on_clock(&self, repo: &Repo, text: &str) -> Result<Option<String>> {
        let (text, now) = (text.trim(), self.clock.in_zone(self.clock.now()));
        let time = time::parse(time_in_braces(text).unwrap_or(text), &now, Edge::End);
        let Ok(time) = time else { return Ok(None) };
        Ok(self.indexes.of(repo).is_in_doubt(time.into())?.then(|| {
            "The computer's clock was wrong around that time, so this may not be the state that you mean. Check the \
             files, or give a snapshot's id."
                .into()
        }))
    }
}

/// A history has no reflog, so `HEAD@{1 hour ago}` stands for its time.
fn time_in_braces(text: &str) -> Option<&str> {
    Some(text.strip_suffix('}')?.split_once("@{")?.1)
}

fn explain(why: Unclear, text: &str) -> Error {
    match why {
        Unclear::NotATime if text.starts_with("HEAD~") => {
            Error::new(format!("the main line does not go back as far as {text}"))
                .next("`git_command` with `log --oneline` lists it.")
        }
        Unclear::NotATime => Error::new(format!("\"{text}\" is not a time, a snapshot or a session")).next(EXAMPLES),
        Unclear::WhichDay => Error::new(format!("\"{text}\" is still to come today")).next(EXAMPLES),
        Unclear::ClockChange => {
            Error::new(format!("the clocks were changed around \"{text}\", so it names no single time"))
                .next("Give it with its offset, as in 2026-10-25T02:30:00+02:00.")
        }
    }
}
