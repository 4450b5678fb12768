//! `list_files`.

use bstr::ByteSlice;

use super::{ReadCall, ReadTool, Reading, view::View};
use crate::{Result, schema::tool, text::counted};

tool! {
    /// List a repository's files, now or at any past time.
    #[tool("list_files", Read)]
    pub struct ListFiles {
        /// Folder
        path: Option<String>,
        /// Such as src/**/*.ts
        glob: Option<String>,
        /// Snapshot id, git revision, session id or time; default now
        at: Option<String>,
    }
}

impl ReadTool for ListFiles {
    fn read(self, call: &ReadCall<'_>) -> Result<Reading> {
        let Self { path, glob, at } = self;
        let view = View::new(call)?;
        let snapshot = view.snapshot(at.as_deref())?;
        let folder = view.path(path.as_deref(), snapshot)?;
        let files = view.files(snapshot, folder.as_ref(), glob.as_deref())?;
        if let Some(folder) = &folder
            && files.is_empty()
            && !view.store.is_folder(snapshot, folder)?
            && view.store.entry(snapshot, folder)?.is_none()
        {
            return Err(view.missing(folder, snapshot)?);
        }
        let paths: Vec<_> = files.iter().map(|entry| entry.path.as_bytes()).collect();
        let heading = format!("{} {}\n", counted(paths.len(), "file"), view.when(snapshot)?);
        let budget = view.budget.after(&heading);
        if paths.iter().map(|path| path.len() + 1).sum::<usize>() <= budget.bytes() {
            return Ok(view.answer(heading + &folded(&paths, usize::MAX).concat(), 0));
        }

        // The shape of the whole tree says more than the first files in the alphabet.
        let note = "[Folders' files are left out; list one with `path`, use `glob`, or raise max_tokens.]\n";
        let top = folder.map_or(0, |folder| folder.as_bytes().find_iter("/").count() + 1);
        let fits = |lines: &Vec<String>| lines.iter().map(String::len).sum::<usize>() <= budget.after(note).bytes();
        let deepest = paths.iter().map(|path| path.find_iter("/").count()).max().unwrap_or(0);
        let body = match (top..deepest).map(|depth| folded(&paths, depth)).take_while(fits).last() {
            Some(lines) if lines.len() > 1 => lines.concat() + note,
            lone => {
                let lines = folded(&paths, if lone.is_some() { usize::MAX } else { top });
                budget.list(&lines, |shown| {
                    format!(
                        "{} more are left out; narrow with `path` or `glob`, or raise max_tokens.",
                        lines.len() - shown
                    )
                })
            }
        };
        Ok(view.answer(heading + &body, 0))
    }
}

/// A line for each file within `depth` folders of the root, and one for each folder at that depth.
fn folded(paths: &[&[u8]], depth: usize) -> Vec<String> {
    let shown = |path: &[u8]| path.find_iter("/").nth(depth).map_or(path.len(), |slash| slash + 1);
    let groups = paths.chunk_by(|a, b| a[..shown(a)] == b[..shown(b)]);
    let line = |group: &[&[u8]]| {
        let name = |path: &[u8]| path.to_str_lossy().replace('\n', "\\n");
        match group {
            [only] => format!("{}\n", name(only)),
            _ => format!("{} ({} files)\n", name(&group[0][..shown(group[0])]), group.len()),
        }
    };
    groups.map(line).collect()
}
