//! The settings that let an assistant call Belay's tools without asking.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::{OwnFile, SettingsFile};
use super::footprint::Place;
use super::json;
use crate::Result;

pub enum Rule {
    /// In a file that the person edits too.
    Shared(Setting),
    Own(OwnFile),
}

impl Rule {
    /// A member of the JSON list that `keys` lead to.
    pub fn item(file: &Path, keys: &[&str], item: String) -> Self {
        Self::Shared(Setting::Item { list: Place::new(file, keys), item })
    }

    pub fn key(file: &Path, keys: &[&str], value: Value) -> Self {
        Self::Shared(Setting::Key { place: Place::new(file, keys), value })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    Item { list: Place, item: String },
    Key { place: Place, value: Value },
}

impl Setting {
    pub fn place(&self) -> &Place {
        match self {
            Self::Item { list: place, .. } | Self::Key { place, .. } => place,
        }
    }

    pub fn is_in(&self, content: &Value) -> bool {
        let found = self.place().find(content);
        match self {
            Self::Item { item, .. } => {
                found.and_then(Value::as_array).is_some_and(|all| all.contains(&item.as_str().into()))
            }
            Self::Key { value, .. } => found == Some(value),
        }
    }

    /// Answers whether it added anything. A key that the person gave another value keeps it.
    pub fn add_to(&self, file: &mut SettingsFile) -> Result<bool> {
        let content = file.content()?;
        let Some((key, parents)) = self.place().keys.split_last() else { return Ok(false) };
        match self {
            Self::Item { item, .. } if !self.is_in(&content) => {
                file.edit(|_, text| json::add_item(text, parents, key, item))?
            }
            Self::Key { place, value } if place.find(&content).is_none() => {
                file.edit(|format, text| (format.insert)(text, parents, key, value))?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Leaves a key that the person has given another value since.
    pub fn remove_from(&self, file: &mut SettingsFile) -> Result<()> {
        let Some((key, parents)) = self.place().keys.split_last() else { return Ok(()) };
        match self {
            _ if !self.is_in(&file.content()?) => Ok(()),
            Self::Item { item, .. } => file.edit(|_, text| json::remove_item(text, parents, key, item)),
            Self::Key { .. } => file.edit(|format, text| (format.remove_key)(text, parents, key)),
        }
    }
}
