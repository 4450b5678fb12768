//! Where the work stands, in a few lines, for an assistant that starts blank.

use std::{
    cmp::Reverse,
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    account::{Account, PREAMBLE},
    wording::{name, passed_since, some_files},
};
use crate::{
    Result,
    api::{CommandResult, Moment},
    db::{CommandKind, Session, StoredCommand},
    reads::{Budget, Reads},
    repos::Repo,
    sessions::{current_runs, outside_stashes},
    text::{counted, one_line},
};

const SESSIONS_READ: u32 = 8;
/// Those of this branch are looked for among so many.
const SESSIONS_LISTED: u32 = 40;
/// The snapshot of each is read, to tell on which branch it ran.
const CHECKS_READ: usize = 60;
/// Of failing checks, and of attempts that were taken back.
const MOST_OF_A_KIND: usize = 2;
/// Belay did not see what became of an imported failure, and an older one has most likely been mended.
const IMPORTED_AGE: Duration = Duration::from_secs(14 * 24 * 3600);
/// A conversation waits for its briefing. A project that git cannot read in this time gets no line on that.
const GIT_PATIENCE: Duration = Duration::from_secs(1);
/// For the index to take in the last saves: a person takes an attempt back, and starts a new conversation at once.
const INDEX_PATIENCE: Duration = Duration::from_millis(200);

/// A session, and where its work was done.
struct Recent<'a> {
    session: &'a Session,
    account: Account<'a>,
    /// Another branch or worktree than the present one.
    elsewhere: Option<String>,
}

/// What matters most comes first, since the end is cut.
pub fn briefing(
    reads: &Reads,
    repo: &Repo,
    family: &[Arc<Repo>],
    lost: Option<String>,
    budget: Budget,
) -> Result<String> {
    let mut sessions = Vec::new();
    for member in family.iter().filter(|member| member.store().is_ok()) {
        // A briefing is worth more than the last word from a failing index.
        _ = reads.indexes.of(member).read_until(Instant::now() + INDEX_PATIENCE);
        for session in reads.db.last_active_sessions(member.id, SESSIONS_LISTED)? {
            let last = reads.db.last_turn(session.number, None)?;
            let end = member.store()?.snapshot(session.end_snapshot.unwrap_or(session.start_snapshot));
            let branch = reads.db.branch_of_session(session.number)?.or(end.ok().and_then(|snapshot| snapshot.branch));
            let elsewhere = branch.filter(|it| Some(it) != repo.branch().as_ref()).map(|it| format!("branch {it}"));
            let elsewhere = elsewhere.or_else(|| (member.id != repo.id).then(|| member.name.clone()));
            // A session that was resumed is as recent as its last turn.
            sessions.push((elsewhere, last.map_or(session.started, |turn| turn.started), member, session));
        }
    }
    sessions.sort_by_key(|(elsewhere, began, _, session)| (elsewhere.is_some(), Reverse((*began, session.number))));
    let mut recent = Vec::new();
    for (elsewhere, _, member, session) in sessions.iter().take(SESSIONS_READ as usize) {
        recent.push(Recent { session, account: Account::of(reads, member, session)?, elsewhere: elsewhere.clone() });
    }

    let branch = repo.branch().map(|branch| format!(" (branch {})", one_line(&branch, 60))).unwrap_or_default();
    let opening =
        format!("Belay records {}{branch}. Before fixing something, ask its `recall` what was tried.", repo.name);
    let mut lines = vec![match recent.is_empty() {
        true => format!("{opening}\nNo session has been recorded yet."),
        false => format!("{opening} {PREAMBLE}"),
    }];
    lines.extend(recent.first().map(|it| format!("Last{}: {}", it.place(), it.account.last_turn())));
    lines.extend(still_failing(reads, repo, &recent)?);
    lines.extend(lost.map(|what| format!("Lost, until the person runs `belay rescue`: {}", one_line(&what, 110))));
    lines.extend(recent.iter().filter(|it| it.elsewhere.is_none()).find_map(|it| it.account.last_sweep()));
    lines.extend(uncommitted(reads, repo));
    let mut taken_back = Vec::new();
    for it in &recent {
        let told = it.account.taken_back()?.into_iter();
        taken_back.extend(told.map(|told| format!("Tried and taken back{}: {told}", it.place())));
    }
    lines.extend(taken_back.into_iter().take(MOST_OF_A_KIND));
    let unnamed = recent.iter().filter(|it| !lines.iter().any(|line| line.contains(&it.session.id)));
    let earlier: Vec<_> = unnamed
        .map(|it| format!("Earlier{}: {}", it.place(), it.account.brief(None).trim_start_matches("- ")))
        .collect();
    Ok(budget.list(lines.into_iter().chain(earlier), |_| "`recall` has more".into()))
}

impl Recent<'_> {
    fn place(&self) -> String {
        self.elsewhere.as_ref().map(|place| format!(", on {}", one_line(place, 40))).unwrap_or_default()
    }
}

/// The checks whose last run on this branch failed.
fn still_failing(reads: &Reads, repo: &Repo, recent: &[Recent<'_>]) -> Result<Vec<String>> {
    if recent.is_empty() {
        return Ok(Vec::new());
    }
    // Uncommitted work comes along to a new branch, so what ran on a snapshot is judged by that.
    let may_be_here =
        |it: &Recent<'_>| it.elsewhere.is_none() || (it.session.repo == repo.id && !it.session.is_imported);
    let here = recent.iter().filter(|it| may_be_here(it));
    let mut commands: Vec<_> = here.flat_map(|it| outside_stashes(it.account.commands())).collect();
    let is_stale =
        |it: &StoredCommand| it.run.snapshot.is_empty() && reads.clock.now().since(it.run.time) > IMPORTED_AGE;
    commands.retain(|command| command.kind != CommandKind::Other && !is_stale(command));
    commands.sort_by_key(|command| command.run.time);
    commands.drain(..commands.len().saturating_sub(CHECKS_READ));
    let (store, branch) = (repo.store()?, repo.branch());
    let now = store.snapshot(store.resolve("now")?)?;
    commands.retain(|command| {
        let ran_on = store.resolve(&command.run.snapshot).and_then(|id| store.snapshot(id));
        !ran_on.is_ok_and(|ran_on| ran_on.branch != branch && !ran_on.has_same_files(&now))
    });
    let mut failing = current_runs(commands.iter().copied());
    failing.retain(|command| command.run.result == CommandResult::Failed);
    let mut failing = Vec::from_iter(failing.into_iter().map(|it| (it, passed_since(it, commands.iter().copied()))));
    failing.sort_by_key(|(_, pass)| pass.is_none());
    let last_edit =
        if failing.is_empty() { None } else { reads.indexes.of(repo).last_edit_before(Moment(i64::MAX))? };
    let told = |(StoredCommand { run, failure, .. }, pass): (&StoredCommand, Option<String>)| {
        let why = failure.as_deref().map(|line| format!(" with {:?}", one_line(line, 90))).unwrap_or_default();
        if let Some(pass) = pass {
            return format!("Not run again since it failed: `{}`; {pass}", one_line(name(run), 40));
        }
        let doubt = match last_edit > Some(run.time) {
            // An imported run has no snapshot.
            _ if run.snapshot.is_empty() => format!("; that was on {}", reads.clock.local(run.time)),
            true => "; files have changed since that run".into(),
            false => String::new(),
        };
        format!("Still failing: `{}` failed{why}{doubt}", one_line(name(run), 40))
    };
    Ok(failing.into_iter().rev().take(MOST_OF_A_KIND).map(told).collect())
}

fn uncommitted(reads: &Reads, repo: &Repo) -> Option<String> {
    let (files, hidden) = (reads.git.uncommitted(&repo.root, GIT_PATIENCE).ok()??, reads.settings.hidden());
    let open: Vec<_> = files.iter().filter(|path| hidden.reason(path.as_bytes(), false).is_none()).collect();
    Some(match open.len() {
        0 if files.is_empty() => "Nothing is uncommitted.".into(),
        0 => return None,
        count => format!("Uncommitted, {}: {}", counted(count, "file"), some_files(open, 100)),
    })
}
