//! Ways in which a command in the copy would still use the live folder, and so test the present at every step.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use belay_gate::{AllowedCommand, Environment};
use bstr::ByteSlice;

use crate::{Error, Result};

/// Editable installs and launcher scripts are a few lines long.
const LARGEST_POINTER: u64 = 256 << 10;

/// Refuses a command that names the live folder, or whose Python has it installed from outside the project.
pub(super) fn check(command: &AllowedCommand, live: &Path, environment: &Environment) -> Result<()> {
    if let Some(word) = command.words().iter().find(|word| names(word.as_bytes(), live)) {
        return Err(Error::new(format!(
            "{word} leads into the live folder, so every step would test the present files"
        ))
        .next("Give paths relative to the repository."));
    }
    let name = command.program().file_stem().unwrap_or_default().to_string_lossy();
    if !name.starts_with("py") || command.program().starts_with(live) {
        return Ok(());
    }
    let prefixes = command.program().ancestors().skip(1).take(2).map(Path::to_owned);
    let prefixes = prefixes.flat_map(|prefix| [prefix.join("local"), prefix]);
    let user = environment.get("HOME").map(|home| Path::new(home).join(".local"));
    let mut pointers = prefixes.chain(user).flat_map(|prefix| site_folders(&prefix)).flat_map(|site| inside(&site));
    match pointers.find(|file| is_editable_install(file) && fs::read(file).is_ok_and(|text| names(&text, live))) {
        Some(file) => Err(Error::new(format!(
            "the editable install {} leads back into the live folder, so every step would test the present code",
            file.display()
        ))
        .next("Use an environment inside the project, as `uv run` does, or one where the project is not installed.")),
        None => Ok(()),
    }
}

/// The environment with the copy in place of the live folder, in `PYTHONPATH` and its like.
pub(super) fn environment(environment: &Environment, live: &Path, copy: &Path) -> Environment {
    let moved = environment.iter().map(|(name, value)| {
        let text = value.as_encoded_bytes();
        let is_moved = names(text, live) && !name.eq_ignore_ascii_case("PATH");
        (name, if is_moved { OsString::from(&*replace(text, live, copy).to_os_str_lossy()) } else { value.into() })
    });
    // The copy has no `.git`, and must not be taken for a part of some repository above it.
    moved.collect::<Environment>().with("PWD", copy).with("GIT_CEILING_DIRECTORIES", copy.parent().unwrap_or(copy))
}

/// Points a copied editable install, or a launcher such as `.venv/bin/pytest`, at the copy.
/// Says whether it was an install that led into the live folder.
pub(super) fn redirect(file: &Path, live: &Path, copy: &Path) -> io::Result<bool> {
    let is_launcher = file.parent().and_then(Path::file_name).is_some_and(|name| name == "bin" || name == ".bin");
    if !(is_launcher || is_editable_install(file)) || file.metadata()?.len() > LARGEST_POINTER {
        return Ok(false);
    }
    let text = fs::read(file)?;
    let leads_back = names(&text, live) && !text.contains(&0);
    if leads_back {
        fs::write(file, replace(&text, live, copy))?;
    }
    Ok(leads_back && !is_launcher)
}

fn is_editable_install(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".pth")
        || name.ends_with(".egg-link")
        || name.starts_with("__editable__")
        || name.starts_with("_editable_")
}

fn site_folders(prefix: &Path) -> Vec<PathBuf> {
    let versions = inside(&prefix.join("lib")).into_iter().filter(|folder| folder.to_string_lossy().contains("python"));
    let libraries = versions.chain([prefix.join("Lib")]);
    libraries.flat_map(|library| ["site-packages", "dist-packages"].map(|name| library.join(name))).collect()
}

fn inside(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn names(text: &[u8], folder: &Path) -> bool {
    replace(text, folder, Path::new("")) != text
}

/// Replaces the path `from`, but not where it is only the start of a longer name.
fn replace(text: &[u8], from: &Path, to: &Path) -> Vec<u8> {
    let [from, to] = [from, to].map(|path| path.as_os_str().as_encoded_bytes());
    let swap = |text: &[u8], from: &[u8], to: &[u8]| {
        let mut pieces = text.split_str(from);
        let start = pieces.next().unwrap_or_default().to_vec();
        pieces.fold(start, |done, piece| {
            let goes_on = piece.first().is_some_and(|next| next.is_ascii_alphanumeric() || b"-_.".contains(next));
            [&done[..], if goes_on { from } else { to }, piece].concat()
        })
    };
    let text = swap(text, from, to);
    // In Python's source, a Windows path has its backslashes doubled.
    if cfg!(windows) { swap(&text, &from.replace("\\", "\\\\"), &to.replace("\\", "\\\\")) } else { text }
}
