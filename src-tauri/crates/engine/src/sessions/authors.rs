//! The one answer to who made a change.
//!
//! A file event has no author, and the hook that explains it comes later. So the answer is derived, from a snapshot
//! and the steps around its time. The first of these rules that fits decides.
//!
//! | a change | is by |
//! |---|---|
//! | that git wrote | git; but uncommitted work that it swept away during one turn's command is that turn's doing |
//! | that a step reported, or that Belay applied | that step's turn, line by line where the step wrote only some |
//! | that the owner restored | the person |
//! | inside one turn's command, while no other assistant's may have been running | that turn |
//! | inside several commands, of which one names the file, and no other that has ended may write it | that one's turn |
//! | inside any other step | unknown |
//! | outside every step | the person |

use std::collections::{HashMap, HashSet};

use belay_history::{Kind, RepoPath, Snapshot};

use super::SessionStore;
use crate::{
    Result,
    api::Moment,
    db::{Actor, Claim, ClaimKind, Step, StepKind},
    repos::Repo,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Author {
    /// The project's own git, in a switch, a stash, a pull or a reset.
    Git,
    Person,
    Assistant(Actor, Means),
    /// Belay applied it for this client, which had no session, or several to choose from.
    Client(String),
    /// The person, or one of these, each with the kind of step that it was in.
    Unknown(Vec<(Actor, StepKind)>),
}

impl Author {
    /// Whether it is the person only because the saves that `snapshot` gathered are gone, and with them the times by
    /// which authors are told.
    pub fn is_thinned_out(&self, snapshot: &Snapshot) -> bool {
        *self == Self::Person && matches!(snapshot.kind, Kind::Group | Kind::Checkpoint)
    }
}

/// How an assistant made a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Means {
    Edit,
    /// It happened while the command ran, when the person may have saved too.
    Command,
    /// Its git command replaced what was not committed.
    Sweep,
}

/// Some of the lines that one change added and removed, by their hashes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lines {
    All,
    /// Each with its number of copies.
    Only(HashMap<u32, usize>),
    AllBut(HashSet<u32>),
}

impl Lines {
    pub fn hash(line: &str, is_added: bool) -> u32 {
        crc32fast::hash(line.trim_end_matches(['\r', '\n']).as_bytes()) ^ u32::from(is_added)
    }

    pub fn has(&self, line: &str, is_added: bool) -> bool {
        match self {
            Self::All => true,
            Self::Only(lines) => lines.contains_key(&Self::hash(line, is_added)),
            Self::AllBut(lines) => !lines.contains(&Self::hash(line, is_added)),
        }
    }
}

/// One author's part of a change to one file. Most changes have one share, of all their lines.
#[derive(Debug, Clone)]
pub struct Share {
    pub author: Author,
    pub lines: Lines,
}

/// Answers for some snapshots of one repository.
pub struct Authors {
    steps: Vec<Step>,
    claims: HashMap<Moment, HashMap<RepoPath, Vec<Claim>>>,
    /// The sessions that have an unwatched step, by id, and the files that their hooks reported under format 1.
    unwatched: HashMap<String, (i64, HashSet<RepoPath>)>,
}

impl SessionStore {
    /// Reads what is known about the time of these snapshots, which are in order.
    pub fn authors(&self, repo: &Repo, snapshots: &[Snapshot]) -> Result<Authors> {
        let [since, until] = [snapshots.first(), snapshots.last()].map(|it| it.map_or(Moment(0), |it| it.time.into()));
        let since = Moment(since.0 - 1);
        let mut authors = Authors {
            steps: self.db.steps_between(repo.id, since, until)?,
            claims: HashMap::new(),
            unwatched: HashMap::new(),
        };
        for claim in self.db.claims_between(repo.id, since, until)? {
            authors.claims.entry(claim.time).or_default().entry(claim.path.clone()).or_default().push(claim);
        }
        for step in authors.steps.iter().filter(|step| is_whole_session(step)) {
            let Some(session) = self.db.session_numbered(step.actor.session)? else { continue };
            let reported = self.db.reported_edits(session.number)?.into_iter().collect();
            authors.unwatched.insert(session.id, (session.number, reported));
        }
        Ok(authors)
    }
}

fn is_whole_session(step: &Step) -> bool {
    step.kind == StepKind::Unwatched && step.actor.turn.is_none()
}

impl Authors {
    pub fn of<'a>(&'a self, snapshot: &'a Snapshot) -> SnapshotAuthors<'a> {
        let time = Moment::from(snapshot.time);
        SnapshotAuthors {
            steps: self.steps.iter().filter(|step| step.since < time && time <= step.until).collect(),
            claims: self.claims.get(&time),
            applied: snapshot.certain.iter().collect(),
            swept: snapshot.swept.iter().collect(),
            all: self,
            snapshot,
        }
    }
}

/// Answers for the changes of one snapshot.
pub struct SnapshotAuthors<'a> {
    all: &'a Authors,
    snapshot: &'a Snapshot,
    steps: Vec<&'a Step>,
    claims: Option<&'a HashMap<RepoPath, Vec<Claim>>>,
    applied: HashSet<&'a RepoPath>,
    swept: HashSet<&'a RepoPath>,
}

impl SnapshotAuthors<'_> {
    /// Who changed this file.
    pub fn shares(&self, path: &RepoPath) -> Vec<Share> {
        let whole = |author| vec![Share { author, lines: Lines::All }];
        if self.snapshot.kind.is_from_git() {
            let mut commands = self.steps.iter().filter(|step| step.kind == StepKind::Command).map(|step| step.actor);
            let sweeper = commands.find(|actor| self.swept.contains(path) && self.may_have_swept(*actor));
            return whole(sweeper.map_or(Author::Git, |actor| Author::Assistant(actor, Means::Sweep)));
        }
        let claims = self.claims.and_then(|claims| claims.get(path)).into_iter().flatten();
        let claims = claims.filter(|claim| claim.kind != ClaimKind::Sweep || self.may_have_swept(claim.actor));
        let (named, claims): (Vec<_>, Vec<_>) = claims.partition(|claim| claim.kind == ClaimKind::Named);
        let (of_all, of_some): (Vec<_>, Vec<_>) = claims.into_iter().partition(|claim| claim.lines.is_none());
        let (mut shares, mut taken) = (Vec::new(), HashSet::<u32>::new());
        for claim in &of_some {
            let mut own = HashMap::new();
            for line in claim.lines.iter().flatten().filter(|line| !taken.contains(*line)) {
                *own.entry(*line).or_default() += 1;
            }
            taken.extend(own.keys());
            shares.extend((!own.is_empty()).then(|| Share { author: claimant(claim), lines: Lines::Only(own) }));
        }
        let suspects = |claims: &[&Claim]| claims.iter().map(|claim| (claim.actor, StepKind::Unclear)).collect();
        let author = match &of_all[..] {
            [first, others @ ..] if others.iter().all(|other| other.actor == first.actor) => claimant(first),
            [_, ..] => Author::Unknown(suspects(&of_all)),
            // Lines that an edit did not report but that came with it are the person's, or a formatter's.
            [] if !of_some.is_empty() => Author::Unknown([suspects(&of_some), self.suspects(None)].concat()),
            [] => match (self.unclaimed(Some(path)), &named[..]) {
                (Author::Unknown(suspects), [only]) if are_others_in_commands(&suspects, only.actor) => {
                    Author::Assistant(only.actor, Means::Command)
                }
                (author, _) => author,
            },
        };
        shares.push(Share { author, lines: if taken.is_empty() { Lines::All } else { Lines::AllBut(taken) } });
        shares
    }

    /// Who made the snapshot, as far as one name can say it: of those who had a hand in it, an assistant comes first.
    pub fn main_author(&self) -> Author {
        let claimed = self.claims.into_iter().flat_map(HashMap::keys).min();
        match claimed.or(self.snapshot.swept.first()).or(self.snapshot.certain.first()) {
            Some(path) => self.shares(path).swap_remove(0).author,
            None if self.snapshot.kind.is_from_git() => Author::Git,
            None => self.unclaimed(None),
        }
    }

    fn unclaimed(&self, path: Option<&RepoPath>) -> Author {
        let credit = &self.snapshot.credit;
        if path.is_some_and(|path| self.applied.contains(path)) {
            // Without hooks there are no claims, and the trailer is Belay's own word that it applied the change.
            let session = credit.session.as_ref().and_then(|id| self.all.unwatched.get(id));
            let step = self
                .steps
                .iter()
                .find(|step| is_whole_session(step) && session.is_some_and(|it| it.0 == step.actor.session));
            match (step, &credit.session, &credit.client) {
                (Some(step), ..) => return Author::Assistant(step.actor, Means::Edit),
                (None, None, Some(client)) => return Author::Client(client.clone()),
                _ => {}
            }
        }
        match self.sole_command() {
            _ if self.snapshot.kind == Kind::Restore => Author::Person,
            Some(actor) => Author::Assistant(actor, Means::Command),
            None if self.steps.is_empty() => Author::Person,
            None => Author::Unknown(self.suspects(path)),
        }
    }

    /// The one actor whose command was running. An assistant with no hooks might always be at work, and is not counted.
    fn sole_command(&self) -> Option<Actor> {
        let actor = self.steps.iter().find(|step| step.kind == StepKind::Command)?.actor;
        self.steps.iter().all(|step| step.actor == actor || is_whole_session(step)).then_some(actor)
    }

    /// A sweep names whole folders, so what another assistant's command wrote at that time would be taken for its work.
    fn may_have_swept(&self, actor: Actor) -> bool {
        self.steps.iter().all(|step| step.actor == actor || step.kind == StepKind::Unended || is_whole_session(step))
    }

    /// Everyone who was in a step. Of format 1's sessions, those whose hooks named the file are likelier than the rest.
    fn suspects(&self, path: Option<&RepoPath>) -> Vec<(Actor, StepKind)> {
        let reporters: Vec<_> =
            self.all.unwatched.values().filter(|(_, files)| path.is_some_and(|path| files.contains(path))).collect();
        let has_reported = |step: &Step| reporters.iter().any(|(session, _)| *session == step.actor.session);
        let is_any_reported = self.steps.iter().any(|step| has_reported(step));
        let steps = self.steps.iter().filter(|step| !is_any_reported || !is_whole_session(step) || has_reported(step));
        steps.map(|step| (step.actor, step.kind)).collect()
    }
}

/// An assistant with no hooks is not counted, as for a sole command.
fn are_others_in_commands(suspects: &[(Actor, StepKind)], actor: Actor) -> bool {
    let is_command = |kind: &StepKind| matches!(kind, StepKind::Command | StepKind::Unended);
    suspects.iter().all(|(other, kind)| *other == actor || is_command(kind) || other.turn.is_none())
}

fn claimant(claim: &Claim) -> Author {
    Author::Assistant(claim.actor, if claim.kind == ClaimKind::Sweep { Means::Sweep } else { Means::Edit })
}
