//! Checking and repairing Belay's own data.

use crate::{Error, Result, api::*, app::Engine, app::connect, repos::Repo, text::counted};

pub fn doctor(engine: &Engine, request: Doctor, caller: Caller) -> Result<Diagnosis> {
    let check = |subject: String, outcome: Result<(Health, String)>| {
        let (health, detail) = outcome.unwrap_or_else(|error| (Health::Broken, error.to_string()));
        Check { subject, health, detail }
    };
    let settings = engine.settings.problem().map_or((Health::Sound, "in force".to_owned()), |it| (Health::Broken, it));
    let mut checks = vec![check("Settings".to_owned(), Ok(settings)), check("Database".to_owned(), database(engine))];
    checks.push(check("Git".to_owned(), git(engine)));
    for repo in engine.repos.all() {
        checks.push(check(format!("History of {}", repo.name), history(&repo)));
        checks.push(check(format!("Search index of {}", repo.name), index(engine, &repo)));
        checks.push(check(format!("Recording of {}", repo.name), Ok(recording(engine, &repo))));
    }
    checks.extend(engine.chores.problems().into_iter().map(|it| check("Upkeep".to_owned(), Ok((Health::Broken, it)))));
    checks.extend(connect::checks_for(engine, request.fix_assistants, caller));
    engine.events.emit(Event::Status);
    Ok(Diagnosis { checks })
}

fn database(engine: &Engine) -> Result<(Health, String)> {
    let account = engine.db.check_and_repair(engine.clock.now())?;
    if account.is_some() {
        reconcile(engine)?;
    }
    engine.db.back_up()?;
    engine.chores.backup.report(engine, Vec::new());
    Ok(account.map_or((Health::Sound, "sound, and backed up".to_owned()), |account| (Health::Repaired, account)))
}

/// Being on PATH is not enough: without the developer tools, macOS has a `git` there that only offers to install them.
fn git(engine: &Engine) -> Result<(Health, String)> {
    let version = engine.reads.git.version(engine.home().data_dir()).map_err(|error| {
        let cause = Error::caused_by(&error).message;
        Error::new(format!("git does not run, so nothing can be packed and no project's git can be read: {cause}"))
            .next("Install git (https://git-scm.com/downloads; on a Mac, `xcode-select --install`), and start Belay again.")
    })?;
    Ok((Health::Sound, version))
}

/// After the database went back to its backup: what is being watched is the truth, and the indexes may name
/// sessions that the database no longer has.
fn reconcile(engine: &Engine) -> Result<()> {
    engine.repos.store_list()?;
    engine.sessions.judge_old_commands()?;
    for repo in engine.repos.all() {
        repo.stop("the database is being repaired");
        let discarded = engine.reads.indexes.of(&repo).discard();
        engine.repos.start(&repo);
        discarded?;
    }
    Ok(())
}

fn history(repo: &Repo) -> Result<(Health, String)> {
    let recorder = repo.recorder()?;
    // Looking holds up no save, while repairing does.
    if !recorder.find_damage()?.is_empty() {
        recorder.repair()?;
        if let Some(left) = recorder.find_damage()?.into_iter().next() {
            return Ok((Health::Broken, left));
        }
    }
    Ok(match recorder.take_notices() {
        notices if notices.is_empty() => {
            (Health::Sound, format!("{} checked", counted(recorder.store().ids_since(None)?.ids.len(), "snapshot")))
        }
        notices => (Health::Repaired, notices.join(" ")),
    })
}

fn index(engine: &Engine, repo: &Repo) -> Result<(Health, String)> {
    let index = engine.reads.indexes.of(repo);
    let is_sound = index.is_sound();
    if !is_sound {
        index.start_again()?;
    }
    let had_damaged_commits = engine.reads.commits(repo)?.mend()?;
    engine.chores.indexer.ring();
    Ok(match is_sound && !had_damaged_commits {
        true => (Health::Sound, "sound".to_owned()),
        false => (Health::Repaired, "it was damaged or deleted, and is being built again".to_owned()),
    })
}

fn recording(engine: &Engine, repo: &Repo) -> (Health, String) {
    // The status tells the outcome.
    repo.present().ok();
    let status = engine.repos.status(repo);
    match status.problem.filter(|_| !status.archived) {
        Some(problem) => (Health::Broken, problem),
        None => {
            let state = if status.archived { "archived" } else { status.state.as_str() };
            (Health::Sound, [state.to_owned()].into_iter().chain(status.warnings).collect::<Vec<_>>().join(". "))
        }
    }
}
