//! Checking and repairing Belay's own data.

use crate::{
    Engine, Result,
    api::*,
    connect,
    repos::{self, Repo},
    text::counted,
};

pub fn doctor(engine: &Engine, request: Doctor) -> Result<Diagnosis> {
    let check = |subject: String, outcome: Result<(Health, String)>| {
        let (health, detail) = outcome.unwrap_or_else(|error| (Health::Broken, error.to_string()));
        Check { subject, health, detail }
    };
    let settings = engine.settings.problem().map_or((Health::Sound, "in force".to_owned()), |it| (Health::Broken, it));
    let mut checks = vec![check("Settings".to_owned(), Ok(settings)), check("Database".to_owned(), database(engine))];
    for repo in engine.all_repos() {
        checks.push(check(format!("History of {}", repo.name), history(&repo)));
        checks.push(check(format!("Search index of {}", repo.name), index(engine, &repo)));
        checks.push(check(format!("Recording of {}", repo.name), Ok(recording(engine, &repo))));
    }
    checks.extend(super::problems(engine).into_iter().map(|it| check("Upkeep".to_owned(), Ok((Health::Broken, it)))));
    checks.extend(connect::checks(engine, request.fix_assistants));
    engine.emit(Event::Status);
    Ok(Diagnosis { checks })
}

fn database(engine: &Engine) -> Result<(Health, String)> {
    let account = engine.db.check_and_repair(engine.now())?;
    if account.is_some() {
        repos::reconcile(engine)?;
    }
    engine.db.back_up()?;
    engine.upkeep.backup.report(engine, Vec::new());
    Ok(account.map_or((Health::Sound, "sound, and backed up".to_owned()), |account| (Health::Repaired, account)))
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
    if repo.index.is_sound() {
        return Ok((Health::Sound, "sound".to_owned()));
    }
    repo.index.discard()?;
    engine.indexer.ring();
    Ok((Health::Repaired, "it was damaged, and is being built again from history".to_owned()))
}

fn recording(engine: &Engine, repo: &Repo) -> (Health, String) {
    // The status tells the outcome.
    repo.present().ok();
    let status = repo.status(engine);
    match status.problem.filter(|_| !status.archived) {
        Some(problem) => (Health::Broken, problem),
        None => {
            let state = if status.archived { "archived" } else { status.state.as_str() };
            (Health::Sound, [state.to_owned()].into_iter().chain(status.warnings).collect::<Vec<_>>().join(". "))
        }
    }
}
