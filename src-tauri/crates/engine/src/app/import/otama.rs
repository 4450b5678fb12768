//! otama's `[projects]` table, which has the keys of ours. Roots are added to ours; other values replace ours.

use std::path::Path;

use serde_json::Value;

use super::{entry, folder, read};
use crate::api::{Caller, Config, ImportOtama, ImportResult, Imported};
use crate::{Error, Result, app::Engine, app::settings, home};

const ROOTS: &str = "project_roots";

pub fn import(engine: &Engine, ImportOtama { file }: ImportOtama, caller: Caller) -> Result<Imported> {
    let content = belay_assistants::read_toml(&read(&file)?).map_err(|cause| {
        let hint = if cause.contains('\\') { r" A Windows path goes in single quotes: 'C:\code'." } else { "" };
        Error::file("read", &file)(cause.trim_end()).next(format!("Correct that line.{hint}"))
    })?;
    let Some(table) = content["projects"].as_object() else {
        return Err(Error::new(format!("{} has no [projects] table", file.display())).next("Name otama's otama.toml."));
    };
    let mut entries = Vec::new();
    for (key, value) in table {
        match value.as_array() {
            Some(roots) if key == ROOTS => {
                entries.extend(roots.iter().map(|root| entry(ROOTS, add_root(engine, &file, root, caller))));
            }
            _ => entries.push(entry(key, set(engine, key, value, caller))),
        }
    }
    Ok(Imported { entries })
}

fn add_root(engine: &Engine, file: &Path, root: &Value, caller: Caller) -> Result<(ImportResult, String)> {
    let root = folder(engine, file, root.as_str().ok_or_else(|| Error::new(format!("{root} is not a path")))?)?;
    let is_listed = |config: &Config| {
        let listed = config.projects.project_roots.iter();
        let mut listed = listed.map(|listed| home::expand(listed, Some(&engine.options.machine.user_home)));
        listed.any(|listed| dunce::canonicalize(listed).is_ok_and(|listed| listed == root))
    };
    let text = root.display().to_string();
    let result = change(engine, caller, is_listed, |config| config.projects.project_roots.push(text.clone()))?;
    Ok((result, text))
}

fn set(engine: &Engine, key: &str, value: &Value, caller: Caller) -> Result<(ImportResult, String)> {
    let with_value = |config: &Config| {
        let mut changed = serde_json::to_value(config)?;
        changed["projects"][key] = value.clone();
        serde_json::from_value::<Config>(changed)
    };
    with_value(&engine.config()).map_err(|cause| Error::new(cause.to_string()))?;
    let holds = |config: &Config| with_value(config).is_ok_and(|changed| changed == *config);
    let result =
        change(engine, caller, holds, |config| *config = with_value(config).unwrap_or_else(|_| config.clone()))?;
    Ok((result, value.to_string()))
}

/// Edits config.toml unless it `holds` already, and tells whether that is in force yet.
fn change(
    engine: &Engine,
    caller: Caller,
    holds: impl Fn(&Config) -> bool,
    edit: impl FnOnce(&mut Config),
) -> Result<ImportResult> {
    let mut result = ImportResult::Unchanged;
    let after = settings::edit(engine, caller, |config| {
        if !holds(config) {
            edit(config);
            result = ImportResult::Imported;
        }
    })?;
    Ok(if holds(&after.config) { result } else { ImportResult::Waiting })
}
