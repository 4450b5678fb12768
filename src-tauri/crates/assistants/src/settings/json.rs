//! Edits to JSON settings that keep comments, order and layout.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Map, Value};

use super::{ENTRY_NAME, TRANSPORT_KEYS};

/// Comments and trailing commas, as editors allow. Anything looser is a mistake that the assistant rejects too.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The file's content, which is null if it has none.
pub fn read(text: &str) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(text, &SYNTAX).map_err(|error| error.to_string())
}

/// Applies `change` to the top-level object, which an empty file is given.
pub fn edit(text: &str, change: impl FnOnce(&CstObject) -> Result<(), String>) -> Result<String, String> {
    let root = CstRootNode::parse(text, &SYNTAX).map_err(|error| error.to_string())?;
    change(&root.object_value_or_create().ok_or("it does not hold a JSON object")?)?;
    Ok(root.to_string())
}

pub fn set_entry(text: &str, section: &str, entry: &Map<String, Value>) -> Result<String, String> {
    edit(text, |root| {
        let ours = object(&object(root, section)?, ENTRY_NAME)?;
        for key in TRANSPORT_KEYS.into_iter().filter(|key| !entry.contains_key(*key)) {
            remove(&ours, key);
        }
        merge(&ours, entry);
        Ok(())
    })
}

/// Gives a key that is not there its value.
pub fn insert(text: &str, parents: &[String], key: &str, value: &Value) -> Result<String, String> {
    edit(text, |root| {
        descend(root, parents)?.append(key, input(value));
        Ok(())
    })
}

pub fn remove_key(text: &str, parents: &[String], key: &str) -> Result<String, String> {
    edit(text, |root| {
        remove(&descend(root, parents)?, key);
        Ok(())
    })
}

pub fn add_item(text: &str, parents: &[String], key: &str, item: &str) -> Result<String, String> {
    edit(text, |root| {
        let list = list(&descend(root, parents)?, key)?;
        if list.elements().is_empty() {
            list.ensure_multiline();
        }
        list.append(item.into());
        Ok(())
    })
}

pub fn remove_item(text: &str, parents: &[String], key: &str, item: &str) -> Result<String, String> {
    edit(text, |root| {
        let items = list(&descend(root, parents)?, key)?.elements().into_iter();
        items.filter(|found| found.to_serde_value().is_some_and(|found| found == item)).for_each(CstNode::remove);
        Ok(())
    })
}

/// Removes an empty list or object, unless there is a comment in it.
pub fn remove_empty(text: &str, parents: &[String], key: &str) -> Result<String, String> {
    edit(text, |root| {
        let is_bare = |property: &CstObjectProp| property.value().is_some_and(|value| !value.to_string().contains('/'));
        descend(root, parents)?.get(key).into_iter().filter(is_bare).for_each(CstObjectProp::remove);
        Ok(())
    })
}

fn descend(root: &CstObject, keys: &[String]) -> Result<CstObject, String> {
    keys.iter().try_fold(root.clone(), |parent, key| object(&parent, key))
}

/// The object under `key`, made if it is missing.
pub fn object(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    check_single(parent, key)?;
    parent.object_value_or_create(key).ok_or_else(|| format!("\"{key}\" is not an object"))
}

/// The list under `key`, made if it is missing.
pub fn list(parent: &CstObject, key: &str) -> Result<CstArray, String> {
    check_single(parent, key)?;
    parent.array_value_or_create(key).ok_or_else(|| format!("\"{key}\" is not a list"))
}

/// Readers take the last of two equal keys, and an edit would land in the first.
fn check_single(parent: &CstObject, key: &str) -> Result<(), String> {
    match parent.properties().iter().filter(|property| property.decoded_name().as_deref() == Some(key)).count() {
        0 | 1 => Ok(()),
        _ => Err(format!("\"{key}\" appears twice")),
    }
}

fn remove(parent: &CstObject, key: &str) {
    while let Some(property) = parent.get(key) {
        property.remove();
    }
}

/// Sets these keys only, so that what the person added beside them stays.
fn merge(target: &CstObject, values: &Map<String, Value>) {
    for (key, value) in values {
        match (target.get(key), value) {
            (None, _) => drop(target.append(key, input(value))),
            (Some(property), Value::Object(inner)) => merge(&property.object_value_or_set(), inner),
            (Some(property), _) if property.to_serde_value().as_ref() != Some(value) => {
                property.set_value(input(value))
            }
            (Some(_), _) => {}
        }
    }
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => {
            CstInputValue::Object(map.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
