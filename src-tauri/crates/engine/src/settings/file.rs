//! Reading config.toml, and editing it without disturbing what the person wrote.

use std::{fs, io, path::Path};

use toml_edit::{DocumentMut, Item, Table, TomlError};

use super::list;
use crate::{Error, Result, config::Config};

/// A missing file is an empty one.
pub fn read(path: &Path) -> Result<String> {
    match fs::read(path) {
        Ok(bytes) => match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Ok(text.into_owned()),
            // An `exclude` with a mangled letter would silently match nothing.
            _ => Err(Error::new(format!("{} is not UTF-8", path.display())).next("Save it as UTF-8.")),
        },
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(Error::file("read", path)(error)),
    }
}

pub fn parse(path: &Path, text: &str) -> Result<Config> {
    let broken = |offset: usize, message: &str| {
        let line = text[..text.floor_char_boundary(offset)].matches('\n').count() + 1;
        Error::new(format!("{} line {line}: {}", path.display(), message.trim_end())).next("Correct that line.")
    };
    let config: Config =
        toml::from_str(text).map_err(|error| broken(error.span().map_or(0, |span| span.start), error.message()))?;
    let Some(problem) = config.problems().into_iter().next() else { return Ok(config) };
    let (table, key) = problem.key.split_once('.').unwrap_or_default();
    let place = toml_edit::Document::parse(text).ok().and_then(|file| file.get(table)?.get(key)?.span());
    Err(broken(place.map_or(0, |span| span.start), &format!("{} {}", problem.key, problem.message)))
}

/// Writes the keys in which `after` differs from `before`.
pub fn edit(path: &Path, before: &Config, after: &Config) -> Result<()> {
    let text = read(path)?;
    parse(path, &text)?;
    let unwritable = |error: &dyn std::error::Error| Error::file("edit", path)(error);
    let mut file: DocumentMut = text.replace("\r\n", "\n").parse().map_err(|error| unwritable(&error))?;
    let as_toml = |config| toml_edit::ser::to_document(config).map_err(|error| unwritable(&error));
    let (before, after) = (as_toml(before)?, as_toml(after)?);
    for (table, keys) in after.iter().filter_map(|(table, keys)| Some((table, keys.as_table_like()?))) {
        for (key, value) in keys.iter().filter_map(|(key, value)| Some((key, value.as_value()?))) {
            if before[table][key].to_string() != value.to_string() {
                let item = &mut file.entry(table).or_insert(Item::Table(Table::new()))[key];
                set(item, value).map_err(|error| unwritable(&error))?;
            }
        }
    }
    let mut edited = file.to_string();
    if text.contains("\r\n") {
        edited = edited.replace('\n', "\r\n");
    }
    // The file may be a link into the person's dotfiles.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    belay_system::replace(&target, edited.as_bytes()).map_err(Error::file("write", path))
}

/// Keeps the comment after a value, and those inside a list.
fn set(item: &mut Item, value: &toml_edit::Value) -> Result<(), TomlError> {
    let mut value = match (item.as_array(), value.as_array()) {
        (Some(old), Some(new)) => list::rewritten(old, new).parse()?,
        _ => value.clone(),
    };
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
    Ok(())
}
