use std::fs;
use std::io::Read;
use std::path::Path;

use belay_system::{replace, replace_with, temporary_beside};

fn names(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_reader_keeps_the_old_file_whole_while_it_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.toml");
    replace(&path, b"old").unwrap();
    let mut reader = fs::File::open(&path).unwrap();
    replace(&path, b"new").unwrap();
    let mut seen = String::new();
    reader.read_to_string(&mut seen).unwrap();
    assert_eq!((seen.as_str(), fs::read_to_string(&path).unwrap().as_str()), ("old", "new"));
    assert_eq!(names(folder.path()), ["config.toml"]);
}

#[test]
fn a_temporary_file_that_was_written_by_its_path_takes_the_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("backup.db");
    let copy = temporary_beside(&path).unwrap();
    fs::write(copy.path(), "pages").unwrap();
    replace_with(copy, &path).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "pages");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn a_replace_that_fails_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("taken");
    fs::create_dir(&path).unwrap();
    fs::write(path.join("kept"), "work").unwrap();
    replace(&path, b"new").unwrap_err();
    assert_eq!((names(folder.path()), names(&path)), (vec!["taken".to_owned()], vec!["kept".to_owned()]));
}
