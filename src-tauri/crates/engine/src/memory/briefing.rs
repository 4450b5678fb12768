//! Recent work in a few lines, for an assistant that starts blank.

use std::{sync::Arc, time::Duration};

use super::record::{PREAMBLE, Record};
use crate::{Engine, Result, database::Queries, index, reads::Budget, repos::Repo, sessions, text::counted};

const SESSIONS_TOLD: u32 = 6;
const DAY: Duration = Duration::from_secs(24 * 3600);

pub fn briefing(engine: &Engine, repo: &Repo, family: &[Arc<Repo>], budget: Budget) -> Result<String> {
    let mut recent = Vec::new();
    for member in family {
        for session in sessions::latest(engine, member, SESSIONS_TOLD)? {
            recent.push((session.number, Record::of(engine, member, &session)?.brief()));
        }
    }
    recent.sort_by_key(|(number, _)| -number);
    recent.truncate(SESSIONS_TOLD as usize);
    let sql = "SELECT count(*) FROM snapshots WHERE time > ? AND session IS NULL AND kind = 'save'";
    let own_saves: u64 = index::listed(repo)?.value(sql, [engine.now().minus(DAY)])?.unwrap_or(0);
    let branch = repo.branch().map(|branch| format!(" (branch {branch})")).unwrap_or_default();
    let mut opening =
        format!("Belay records {}{branch}. Before fixing something, ask its `recall` what was tried.", repo.name);
    if own_saves > 0 {
        opening += &format!(" {} outside sessions in the last day: see `what_changed`.", counted(own_saves, "save"));
    }
    opening += &if recent.is_empty() {
        "\nNo session has been recorded yet.".into()
    } else {
        format!("\nRecent sessions. {PREAMBLE}")
    };
    let lines = std::iter::once(opening).chain(recent.into_iter().map(|(_, line)| line));
    Ok(budget.list(lines, |_| "`recall` has more".into()))
}
