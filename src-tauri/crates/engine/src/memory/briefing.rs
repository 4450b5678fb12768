//! Recent work in a few lines, for an assistant that starts blank.

use std::{sync::Arc, time::Duration};

use super::account::{Account, PREAMBLE};
use crate::{
    Result,
    reads::{Budget, Reads},
    repos::Repo,
    text::counted,
};

const SESSIONS_TOLD: u32 = 6;
const DAY: Duration = Duration::from_secs(24 * 3600);

pub fn briefing(reads: &Reads, repo: &Repo, family: &[Arc<Repo>], budget: Budget) -> Result<String> {
    let mut recent = Vec::new();
    for member in family {
        for session in reads.db.last_active_sessions(member.id, SESSIONS_TOLD)? {
            // A session that was resumed is as recent as its last turn.
            let began = reads.db.last_turn(session.number, None)?.map_or(session.started, |turn| turn.started);
            recent.push(((began, session.number), Account::of(reads, member, &session)?.brief(None)));
        }
    }
    recent.sort_by_key(|(order, _)| std::cmp::Reverse(*order));
    recent.truncate(SESSIONS_TOLD as usize);
    let own_saves = reads.indexes.of(repo).saves_outside_sessions(reads.clock.now().minus(DAY))?;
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
