//! ShadowGit's list of projects. Adding a folder brings in the history that it holds.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{entry, folder, read};
use crate::api::{AddRepo, ImportResult, ImportShadowgit, Imported, RepoState, WaitUntilRead};
use crate::app::connect::Machine;
use crate::{Error, Result, app::Engine, app::repos, repos::check_name};

pub fn import(engine: &Engine, request: ImportShadowgit) -> Result<Imported> {
    let file = request.file.unwrap_or_else(|| usual_file(&engine.options.machine));
    let text = read(&file).map_err(|error| Error {
        next_step: error.next_step.or(Some(
            "ShadowGit's list of projects should be there. Name another with `belay import shadowgit PATH/repos.json`."
                .into(),
        )),
        ..error
    })?;
    let broken =
        |cause: String| Error::file("read", &file)(cause).next(r#"It should hold [{"name": …, "path": …}, …]."#);
    let Value::Array(projects) = belay_assistants::read_json(&text).map_err(broken)? else {
        return Err(broken("it is not a list".into()));
    };
    let entries = (1..).zip(&projects).map(|(number, project)| {
        let name = project["name"].as_str().map(str::trim).filter(|name| !name.is_empty());
        let label = name.map_or_else(|| format!("entry {number}"), String::from);
        entry(label, add(engine, &file, name, project["path"].as_str()))
    });
    Ok(Imported { entries: entries.collect() })
}

fn usual_file(machine: &Machine) -> PathBuf {
    let folder = if cfg!(windows) {
        machine.place("LOCALAPPDATA", "AppData/Local").join("shadowgit")
    } else if cfg!(target_os = "macos") {
        machine.user_home.join(".shadowgit")
    } else {
        machine.place("XDG_DATA_HOME", ".local/share").join("shadowgit")
    };
    folder.join("repos.json")
}

fn add(engine: &Engine, file: &Path, name: Option<&str>, path: Option<&str>) -> Result<(ImportResult, String)> {
    let path = folder(engine, file, path.ok_or_else(|| Error::new("it has no \"path\""))?)?;
    let watched = repos::status(engine).repos;
    if let Some(repo) = watched.iter().find(|repo| Path::new(&repo.path) == path) {
        return Ok((ImportResult::Unchanged, format!("{} is watched already, as {}", repo.path, repo.name)));
    }
    // People's prompts use ShadowGit's name, so it is kept unless it is taken or cannot be one here.
    let name = name.filter(|name| check_name(name).is_ok() && watched.iter().all(|repo| repo.name != *name));
    let added = repos::add(engine, AddRepo { path, name: name.map(String::from) })?;
    let repo = repos::wait_until_read(engine, WaitUntilRead { repo: added.name })?;
    let result = if repo.state == RepoState::Failing { ImportResult::Failed } else { ImportResult::Imported };
    let facts =
        [format!("{} is watched as {}", repo.path, repo.name)].into_iter().chain(repo.problem).chain(repo.warnings);
    Ok((result, facts.collect::<Vec<_>>().join("; ")))
}
