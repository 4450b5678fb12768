//! Other people's text inside Belay's own sentences.

use std::fmt::Display;

use crate::text::{clip, counted, visible};

/// More names than this in a sentence are not read.
const MOST_NAMED: usize = 5;
/// More entries than this in a list would crowd an answer.
const MOST_LISTED: usize = 30;

/// The one file's name, or how many there are.
pub fn files(paths: &[impl Display]) -> String {
    match paths {
        [only] => only.to_string(),
        _ => counted(paths.len(), "file"),
    }
}

/// As in "a, b and 7 more".
pub fn named(items: &[impl Display]) -> String {
    let names = items.iter().take(MOST_NAMED).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    if items.len() > MOST_NAMED { format!("{names} and {} more", items.len() - MOST_NAMED) } else { names }
}

/// A list for an answer, whose last entry counts what was left out.
pub fn listed(items: &[impl Display]) -> Vec<String> {
    let shown = items.iter().take(MOST_LISTED).map(|item| clip(&visible(&item.to_string()), 400).into_owned());
    shown.chain((items.len() > MOST_LISTED).then(|| format!("… and {} more", items.len() - MOST_LISTED))).collect()
}
