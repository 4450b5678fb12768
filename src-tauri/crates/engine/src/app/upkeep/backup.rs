//! Keeps the database's backup fresh.

use std::time::Duration;

use crate::app::Engine;

/// The most that a damaged database can cost in sessions and audit entries.
const BACKUP_INTERVAL: Duration = Duration::from_secs(10 * 60);

pub fn keep_backing_up(engine: &Engine) {
    let (chore, mut backed_up) = (&engine.chores.backup, None);
    while chore.bell.wait(&engine.threads, BACKUP_INTERVAL).is_some() {
        let changes = Some(engine.db.change_count());
        if changes != backed_up {
            let failure = engine.db.back_up().err();
            backed_up = changes.filter(|_| failure.is_none());
            chore
                .report(engine, failure.map(|error| format!("No backup could be made: {error}")).into_iter().collect());
        }
    }
}
