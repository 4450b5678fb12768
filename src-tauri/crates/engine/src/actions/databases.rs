//! What a preview says of SQLite databases, whose files make sense only together.

use std::collections::HashSet;

use belay_history::RepoPath;

use super::wording::named;
use crate::{
    api::{FileDiff, Preview},
    repos::Repo,
    requests::{Answer, OrAnswer},
};

pub(super) fn paths_of(files: &[FileDiff]) -> Vec<RepoPath> {
    files.iter().filter_map(|file| RepoPath::new(&file.path).ok()).collect()
}

/// For a restore, which has all of a database's files right. A program that has it open goes on with the old ones.
pub(super) fn may_be_open(repo: &Repo, files: &[FileDiff]) -> Vec<String> {
    let databases = repo.recorder().map(|recorder| recorder.databases_among(&paths_of(files))).unwrap_or_default();
    let warning = |main| format!("{main} is an SQLite database. First stop any program that has it open.");
    databases.into_iter().map(warning).collect()
}

/// For an undo or a rescue, which may write only some of a database's files.
pub(super) fn may_be_split(repo: &Repo, files: &[FileDiff]) -> Vec<String> {
    let (Ok(recorder), written) = (repo.recorder(), paths_of(files)) else { return Vec::new() };
    let warning = |main: RepoPath| {
        let mut staying = recorder.database_files_with_data(&main);
        staying.retain(|file| !written.contains(file));
        (!staying.is_empty()).then(|| {
            format!(
                "{main} is an SQLite database, and {} would stay as it is. With files from two times it shows the \
                 wrong rows, or is damaged. Stop any program that has it open, and move the database's files away first.",
                named(&staying)
            )
        })
    };
    recorder.databases_among(&written).into_iter().filter_map(warning).collect()
}

/// Refuses a choice that takes some of a database's files and leaves out others.
pub(super) fn check_choice(repo: &Repo, preview: &Preview, leave_out: &[String]) -> OrAnswer<()> {
    if leave_out.is_empty() {
        return Ok(());
    }
    let leave_out: HashSet<_> = leave_out.iter().collect();
    let (out, chosen): (Vec<_>, Vec<_>) =
        paths_of(&preview.files).into_iter().partition(|path| leave_out.contains(&path.to_string()));
    for main in repo.recorder()?.databases_among(&out) {
        let with_data = &main.database_files()[..3];
        if [&out, &chosen].iter().all(|paths| with_data.iter().any(|file| paths.contains(file))) {
            return Err(Answer::refused(format!("The files of the SQLite database {main} can only change together."))
                .next("Nothing was changed. Choose all of them, or none."));
        }
    }
    Ok(())
}
