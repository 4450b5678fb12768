//! An account of the last working day, for a person to paste into a stand-up.
//!
//! That is the latest day before today with a save, a prompt or a commit. Today follows it if it has any, so work past
//! midnight is not left out.

mod conversations;
mod failures;
mod own_work;

use std::sync::Arc;

use belay_git::OwnCommit;
use jiff::{ZonedDateTime, civil::Date};

use crate::{
    Error, Result,
    api::{GetStandUp, Moment, StandUp, WorkingDay},
    masking::mask,
    reads::Reads,
    repos::Repo,
    text::one_line,
};

/// A list that is longer than this is not read out. The JSON has all of it.
const MOST_ITEMS: usize = 12;
const LONGEST_ITEM: usize = 140;

/// From one local midnight up to the next.
#[derive(Clone, Copy)]
struct Day {
    date: Date,
    start: Moment,
    end: Moment,
}

impl Day {
    fn of(time: &ZonedDateTime) -> Result<Self> {
        let edges = time.start_of_day().and_then(|start| Ok((start.timestamp(), time.end_of_day()?.timestamp())));
        let (start, last) = edges.map_err(|error| Error::caused_by(&error))?;
        Ok(Self { date: time.date(), start: start.into(), end: Moment(Moment::from(last).0 + 1) })
    }

    fn holds(self, time: Moment) -> bool {
        (self.start..self.end).contains(&time)
    }
}

/// A repository with its worktrees, which share their branches.
struct Family {
    name: String,
    members: Vec<Arc<Repo>>,
    commits: Vec<OwnCommit>,
}

fn authored(commit: &OwnCommit) -> Moment {
    Moment(commit.authored.saturating_mul(1000))
}

pub fn stand_up(reads: &Reads, request: GetStandUp) -> Result<StandUp> {
    let (mut families, mut notes) = (Vec::new(), Vec::new());
    let mut repos = reads.repos.named_or_all(request.repo.as_deref())?;
    repos.retain(|repo| request.repo.is_some() || repo.worktree_of.is_none());
    for repo in repos {
        families.push(family(reads, &repo, &mut notes)?);
    }
    let today = Day::of(&reads.clock.in_zone(reads.clock.now()))?;
    let last =
        families.iter().map(|family| last_work_before(reads, family, today.start)).collect::<Result<Vec<_>>>()?;
    let earlier = last.into_iter().flatten().max().map(|time| Day::of(&reads.clock.in_zone(time))).transpose()?;

    let (mut days, mut paragraphs) = (Vec::<WorkingDay>::new(), Vec::new());
    for day in earlier.into_iter().chain([today]) {
        for family in &families {
            let mut account = account(reads, family, day)?;
            // What was done on one day and taken back on the next is told under the first.
            for earlier in days.iter().filter(|earlier| earlier.repo == family.name) {
                account.taken_back.retain(|item| !earlier.taken_back.contains(item));
            }
            let lists = lists(&account);
            if !lists.is_empty() {
                let when =
                    if day.date == today.date { "today".into() } else { day.date.strftime("%A %-d %B %Y").to_string() };
                paragraphs.push(format!("{}, {when}\n{lists}", family.name));
                days.push(account);
            }
        }
    }
    if days.is_empty() {
        paragraphs.push("Belay knows of no work yet.\n".into());
    }
    paragraphs.extend((!notes.is_empty()).then(|| notes.join("\n") + "\n"));
    Ok(StandUp { days, text: paragraphs.join("\n") })
}

/// Brings its members up to date, and adds to `notes` why an account of it may be incomplete.
fn family(reads: &Reads, repo: &Repo, notes: &mut Vec<String>) -> Result<Family> {
    let mut members = Vec::new();
    for member in reads.repos.family_of(repo) {
        match member.present() {
            Ok(present) => {
                // A worktree that is gone has nothing newer than its last snapshot.
                notes.extend(present.note.filter(|_| member.id == repo.id));
                notes.extend(reads.indexes.of(&member).read_on()?);
                members.push(member);
            }
            Err(error) => notes.push(format!("Note: {} is left out: {}", member.name, error.message)),
        }
    }
    let commits = reads.git.own_commits(&repo.root).unwrap_or_else(|error| {
        notes.push(format!("Note: the commits of {} are left out: {}", repo.name, one_line(&error.to_string(), 200)));
        Vec::new()
    });
    Ok(Family { name: repo.name.clone(), members, commits })
}

fn last_work_before(reads: &Reads, family: &Family, time: Moment) -> Result<Option<Moment>> {
    let mut last = family.commits.iter().map(authored).filter(|authored| *authored < time).max();
    for repo in &family.members {
        last =
            last.max(reads.indexes.of(repo).last_edit_before(time)?).max(reads.db.last_prompt_before(repo.id, time)?);
    }
    Ok(last)
}

fn account(reads: &Reads, family: &Family, day: Day) -> Result<WorkingDay> {
    let mut account = WorkingDay { date: day.date.to_string(), repo: family.name.clone(), ..WorkingDay::default() };
    for repo in &family.members {
        let imported = conversations::add(reads, repo, day, &mut account)?;
        own_work::add(reads, repo, day, &imported, &mut account)?;
        account.still_failing.extend(failures::of(reads, repo, day)?);
    }
    let commits = family.commits.iter().rev().filter(|commit| day.holds(authored(commit)));
    account.committed =
        commits.map(|it| format!("{} ({})", one_line(&mask(&it.subject), LONGEST_ITEM), it.id)).collect();
    Ok(account)
}

fn lists(day: &WorkingDay) -> String {
    let lists = [
        ("Done", &day.done),
        ("Looked into", &day.looked_into),
        ("Committed", &day.committed),
        ("Still failing", &day.still_failing),
        ("Taken back", &day.taken_back),
    ];
    let mut text = String::new();
    for (heading, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        // The last are kept: the person's own work is among them, and so is how the day ended.
        let left_out = items.len().saturating_sub(MOST_ITEMS);
        text += &format!("{heading}:\n");
        text.extend((left_out > 0).then(|| format!("- ({left_out} earlier)\n")));
        text.extend(items[left_out..].iter().map(|item| format!("- {item}\n")));
    }
    text
}

fn is_open(reads: &Reads, path: &str) -> bool {
    reads.settings.hidden().reason(path.as_bytes(), false).is_none()
}
