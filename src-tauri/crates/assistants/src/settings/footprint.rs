//! Telling what Belay added from what the person had, so that the one can go and the other stays.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::SettingsFile;
use super::rules::Setting;
use crate::Result;

/// A value in a settings file, by the keys that lead to it. No keys is the whole file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub file: PathBuf,
    pub keys: Vec<String>,
}

impl Place {
    pub fn new(file: &Path, keys: &[&str]) -> Self {
        Self { file: file.into(), keys: keys.iter().map(|key| (*key).to_owned()).collect() }
    }

    pub fn find<'a>(&self, content: &'a Value) -> Option<&'a Value> {
        self.keys.iter().try_fold(content, |parent, key| parent.get(key))
    }
}

/// Belay's entry, its hooks and its own files can be recognised. This is the rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Footprint {
    /// Whose rights `rules` were written for.
    pub client: Option<String>,
    /// The allow rules that were not there until Belay added them.
    pub rules: Vec<Setting>,
    /// Whether the `"version"` beside the hooks is Belay's.
    pub added_version: bool,
    /// The person's empty lists, objects and files that Belay wrote into. They stay when they are empty again.
    pub were_empty: BTreeSet<Place>,
    /// Folders that Belay made.
    pub folders: BTreeSet<PathBuf>,
}

impl Footprint {
    /// Notes what an edit is about to fill or to make.
    pub fn note(&mut self, file: &SettingsFile) -> Result<()> {
        self.folders.extend(file.path.ancestors().skip(1).take_while(|folder| !folder.exists()).map(PathBuf::from));
        if let Some(before) = file.content_found().filter(|_| !file.is_belays_own()) {
            let after = file.content()?;
            let filled = |place: &Place| place.find(&after).is_some_and(|value| !is_empty(value));
            self.were_empty.extend(empty_places(Place::new(&file.path, &[]), &before).into_iter().filter(filled));
        }
        Ok(())
    }

    /// Removes each list, object and file that an edit left empty, unless it was the person's.
    pub fn tidy(&self, file: &mut SettingsFile) -> Result<()> {
        let Some(before) = file.content_found().filter(|_| !file.is_belays_own()) else { return Ok(()) };
        let whole = Place::new(&file.path, &[]);
        let mut tried = self.were_empty.clone();
        loop {
            let emptied = |place: &Place| place.find(&before).is_some_and(|value| !is_empty(value));
            let places = empty_places(whole.clone(), &file.content()?);
            let Some(place) = places.into_iter().find(|place| emptied(place) && !tried.contains(place)) else {
                return Ok(());
            };
            match place.keys.split_last() {
                Some((key, parents)) => file.edit(|format, text| (format.remove_empty)(text, parents, key))?,
                None if !file.path.is_symlink() && !file.text().contains(['/', '#']) => file.set(None)?,
                // A link or a comment is the person's.
                None => {}
            }
            tried.insert(place);
        }
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}

fn empty_places(place: Place, value: &Value) -> Vec<Place> {
    if is_empty(value) {
        return vec![place];
    }
    let inner = |(key, value): (&String, &Value)| {
        let keys = place.keys.iter().chain([key]).cloned().collect();
        empty_places(Place { file: place.file.clone(), keys }, value)
    };
    value.as_object().into_iter().flatten().flat_map(inner).collect()
}
