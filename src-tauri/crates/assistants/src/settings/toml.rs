//! Edits to TOML settings that keep comments, order and line ends.

use serde::Serialize;
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::{ENTRY_NAME, TRANSPORT_KEYS};

pub fn read(text: &str) -> Result<Value, String> {
    toml_edit::de::from_str(text).map_err(|error| error.to_string())
}

pub fn set_entry(text: &str, section: &str, entry: &Map<String, Value>) -> Result<String, String> {
    edit(text, |root| {
        let ours = table(table(root, section)?, ENTRY_NAME)?;
        for key in TRANSPORT_KEYS.into_iter().filter(|key| !entry.contains_key(*key)) {
            ours.remove(key);
        }
        merge(ours, entry)
    })
}

/// Gives a key that is not there its value.
pub fn insert(text: &str, parents: &[String], key: &str, value: &Value) -> Result<String, String> {
    edit(text, |root| merge(descend(root, parents)?, &Map::from_iter([(key.to_owned(), value.clone())])))
}

pub fn remove_key(text: &str, parents: &[String], key: &str) -> Result<String, String> {
    edit(text, |root| {
        descend(root, parents)?.remove(key);
        Ok(())
    })
}

fn descend<'a>(root: &'a mut dyn TableLike, keys: &[String]) -> Result<&'a mut dyn TableLike, String> {
    keys.iter().try_fold(root, |parent, key| table(parent, key))
}

fn edit(text: &str, change: impl FnOnce(&mut Table) -> Result<(), String>) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| error.to_string())?;
    let untouched = document.to_string();
    change(document.as_table_mut())?;
    let edited = document.to_string();
    Ok(if edited == untouched { text.to_owned() } else { with_line_ends_of(text, &edited) })
}

/// The library writes LF. Each line that stays gets its own end back, which in a multi-line string is part of the value.
fn with_line_ends_of(original: &str, edited: &str) -> String {
    let usual = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let whole: Vec<_> = original.split_inclusive('\n').collect();
    let (old, new): (Vec<_>, Vec<_>) = (original.lines().collect(), edited.lines().collect());
    let operations = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new);
    let lines = operations.iter().flat_map(|operation| operation.iter_changes(&old, &new));
    let text: String = lines
        .filter(|line| line.new_index().is_some())
        .map(|line| match line.old_index().map(|index| whole[index]) {
            Some(kept) if kept.ends_with('\n') => kept.to_owned(),
            _ => format!("{}{usual}", line.value()),
        })
        .collect();
    let ends_open = !original.is_empty() && !original.ends_with('\n');
    if ends_open { text.trim_end_matches(['\r', '\n']).into() } else { text }
}

/// The table under `key`, made if it is missing.
fn table<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike, String> {
    if !parent.contains_key(key) {
        let mut new = Table::new();
        new.set_implicit(true);
        parent.insert(key, Item::Table(new));
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).ok_or_else(|| format!("`{key}` is not a table"))
}

fn merge(target: &mut dyn TableLike, values: &Map<String, Value>) -> Result<(), String> {
    for (key, value) in values {
        let mut new = value.serialize(toml_edit::ser::ValueSerializer::new()).map_err(|error| error.to_string())?;
        match (target.get_mut(key), value) {
            (Some(_), Value::Object(inner)) => merge(table(target, key)?, inner)?,
            (Some(Item::Value(old)), _) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            _ => drop(target.insert(key, Item::Value(new))),
        }
    }
    Ok(())
}
