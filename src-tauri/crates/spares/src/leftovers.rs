//! What a rescue leaves in the project when Belay is killed in the middle of a file.

use std::{collections::HashMap, ffi::OsStr, fs, path::PathBuf};

use crate::{Spare, Spares, disk, files::beginning};

impl Spares {
    /// Deletes the half-written copies of lost files. No ignore rule covers their names, so `git add` would take a
    /// secret in. A rescue that was cut short has not struck off its losses, which therefore say where to look.
    pub(crate) fn without_leftovers(self) -> Self {
        let mut lost_in = HashMap::<PathBuf, Vec<Spare>>::new();
        for item in self.losses().iter().flat_map(|loss| &loss.items) {
            if let Some((mut path, spare)) = item.place().map(|place| place.on_disk(&self.root)).zip(item.spare()) {
                path.pop();
                lost_in.entry(path).or_default().push(spare);
            }
        }
        for (folder, spares) in lost_in.into_iter().filter(|(folder, _)| folder.is_absolute()) {
            for staged in disk::entries(&folder).filter(|entry| is_staged(&entry.file_name())).map(|entry| entry.path())
            {
                let written = beginning(&staged);
                if spares.iter().any(|spare| beginning(&self.content_of(spare)).starts_with(&written)) {
                    // It is tried again at the next start.
                    fs::remove_file(staged).ok();
                }
            }
        }
        self
    }
}

/// As [`belay_system::temporary_beside`] names them. The names of a journalled write have more dashes.
fn is_staged(name: &OsStr) -> bool {
    let random = name.to_str().and_then(|name| name.strip_prefix(".belay-")?.strip_suffix(".tmp"));
    random.is_some_and(|random| random.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}
