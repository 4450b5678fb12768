//! The tests, builds and linters that failed in a day, and whose last run that still is.

use super::{Day, LONGEST_ITEM};
use crate::{
    Result,
    api::{CommandResult, Moment},
    db::StoredCommand,
    memory::wording::{name, passed_since},
    reads::Reads,
    repos::Repo,
    sessions::{current_runs, outside_stashes},
    text::one_line,
};

pub fn of(reads: &Reads, repo: &Repo, day: Day) -> Result<Vec<String>> {
    let commands = reads.db.commands_since(repo.id, day.start)?;
    let on_work = outside_stashes(&commands);
    let last_edit = reads.indexes.of(repo).last_edit_before(Moment(i64::MAX))?;
    let told = |failed @ StoredCommand { run, failure, .. }: &StoredCommand| {
        let why = failure.as_deref().map(|line| format!(": {}", one_line(line, LONGEST_ITEM))).unwrap_or_default();
        // Belay does not see the runs in the person's own terminal.
        let changed = (last_edit > Some(run.time)).then(|| "files have changed since".into());
        let doubt = passed_since(failed, on_work.iter().copied()).or(changed);
        let doubt = doubt.map(|doubt| format!(" (when last seen; {doubt})")).unwrap_or_default();
        format!("`{}`{why}{doubt}", one_line(name(run), LONGEST_ITEM))
    };
    let runs = current_runs(&commands).into_iter();
    Ok(runs.filter(|it| it.run.result == CommandResult::Failed && day.holds(it.run.time)).map(told).collect())
}
