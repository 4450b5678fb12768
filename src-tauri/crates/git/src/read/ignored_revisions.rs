//! The commits that a project tells `git blame` to look past, such as those that only reformat.

use bstr::ByteSlice;

use crate::error::Result;
use crate::project::Project;

/// The options that make a blame use only those files of `blame.ignoreRevsFile` that are there. People set it once for
/// all their projects, and git gives up in one that has no such file.
pub(super) fn options(project: &Project) -> Result<Vec<String>> {
    let listed = project.plain.output(&["config", "--path", "--get-all", "blame.ignoreRevsFile"])?;
    let files = listed.lines().filter_map(|file| file.to_str().ok()).filter(|file| project.top().join(file).is_file());
    let present = files.map(|file| format!("--ignore-revs-file={file}"));
    Ok(["--no-ignore-revs-file".into()].into_iter().chain(present).collect())
}
