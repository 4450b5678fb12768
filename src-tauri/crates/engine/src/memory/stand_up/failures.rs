//! The tests, builds and linters that failed in a day, and whose last run that still is.

use super::{Day, LONGEST_ITEM};
use crate::{
    Result,
    api::{CommandResult, Moment},
    db::StoredCommand,
    memory::wording::name,
    reads::Reads,
    repos::Repo,
    sessions::current_runs,
    text::one_line,
};

pub fn of(reads: &Reads, repo: &Repo, day: Day) -> Result<Vec<String>> {
    let commands = reads.db.commands_since(repo.id, day.start)?;
    let last_edit = reads.indexes.of(repo).last_edit_before(Moment(i64::MAX))?;
    let told = |StoredCommand { run, failure, .. }: &StoredCommand| {
        let why = failure.as_deref().map(|line| format!(": {}", one_line(line, LONGEST_ITEM))).unwrap_or_default();
        // Belay does not see the runs in the person's own terminal.
        let doubt = if last_edit > Some(run.time) { " (when last seen; files have changed since)" } else { "" };
        format!("`{}`{why}{doubt}", one_line(name(run), LONGEST_ITEM))
    };
    let runs = current_runs(&commands).into_iter();
    Ok(runs.filter(|it| it.run.result == CommandResult::Failed && day.holds(it.run.time)).map(told).collect())
}
