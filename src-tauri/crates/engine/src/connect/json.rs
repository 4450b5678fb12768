//! Edits to JSON settings that keep comments, order and layout.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value};

use super::product::{ENTRY_NAME, TRANSPORT_KEYS};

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

/// The section stays even when empty: some assistants reject a file without it.
pub fn remove_entry(text: &str, section: &str) -> Result<String, String> {
    edit(text, |root| {
        if let Some(section) = root.object_value(section) {
            remove(&section, ENTRY_NAME);
        }
        Ok(())
    })
}

/// The object under `key`, made if it is missing.
pub fn object(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    // Readers take the last of two equal keys, and an edit would land in the first.
    if parent.properties().iter().filter(|property| property.decoded_name().as_deref() == Some(key)).count() > 1 {
        return Err(format!("\"{key}\" appears twice"));
    }
    parent.object_value_or_create(key).ok_or_else(|| format!("\"{key}\" is not an object"))
}

pub fn remove(parent: &CstObject, key: &str) {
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
