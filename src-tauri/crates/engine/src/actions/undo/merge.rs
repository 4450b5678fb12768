//! Takes one change back out of a file that may have changed again since.

use belay_gate::Text;
pub(super) use belay_git::FileState as File;
use belay_history::Mode;

use super::{lines, shares};
use crate::{api::Hunk, sessions::Lines, text};

/// `present` without the change from `before` to `after`, or why that cannot be had. `None` is an absent file.
pub(super) fn revert(before: Option<File>, after: Option<File>, present: Option<File>) -> Result<Option<File>, String> {
    if present == after || present == before {
        return Ok(before);
    }
    let (before, after, present) = match (before, after, present) {
        (Some(before), Some(after), Some(present)) => (before, after, present),
        (None, ..) => return Err("the session created it, and it was changed later".into()),
        (_, None, _) => return Err("the session deleted it, and it was written again later".into()),
        (.., None) => return Err("it was deleted later".into()),
    };
    let mode = if present.mode == after.mode { before.mode } else { present.mode };
    let bytes = if [&before, &after, &present].iter().any(|file| file.mode == Mode::Link) {
        return Err("it is or was a symbolic link, and was changed again later".into());
    } else if present.bytes == after.bytes {
        before.bytes
    } else if before.bytes == after.bytes {
        present.bytes
    } else {
        as_text([&present.bytes, &before.bytes, &after.bytes], |[present, before, after]| {
            lines::revert(before, after, present)
        })?
    };
    Ok(Some(File { mode, bytes }))
}

/// `onto` with the change from `before` to `after`, or none where that change does not fit.
pub fn apply(before: Option<File>, after: Option<File>, onto: Option<File>) -> Option<Option<File>> {
    revert(after, before, onto).ok()
}

/// `after` without these hunks of its diff from `before`, which are in the file's order.
pub(super) fn without_hunks(before: &File, after: &File, hunks: &[&Hunk]) -> Result<File, String> {
    let bytes = as_text([&after.bytes, &before.bytes], |texts| {
        let [new, old] = texts.map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
        let (mut lines, mut next) = (Vec::<&[u8]>::new(), 0);
        for hunk in hunks {
            let range = |start: u64, sign: char| {
                let start = start as usize - 1;
                start..start + hunk.lines.iter().filter(|line| line.starts_with([' ', sign])).count()
            };
            let (removed, added) = (range(hunk.old_start, '-'), range(hunk.new_start, '+'));
            let (Some(kept), Some(removed)) = (new.get(next..added.start), old.get(removed)) else {
                return Err("its lines cannot be told apart".into());
            };
            lines.extend(kept.iter().chain(removed));
            next = added.end;
        }
        lines.extend(new.iter().skip(next));
        Ok(lines.concat())
    })?;
    Ok(File { mode: after.mode, bytes })
}

/// `after` without those of its changes from `before` that are among `own`.
pub(super) fn without_lines(before: Option<File>, after: &Option<File>, own: &Lines) -> Result<Option<File>, String> {
    let Some(after) = after.as_ref().filter(|_| *own != Lines::All) else { return Ok(before) };
    let before = before.map(|before| before.bytes).unwrap_or_default();
    let bytes = as_text([&after.bytes, &before], |[after, before]| Ok(shares::without(before, after, own)))?;
    Ok(Some(File { mode: after.mode, bytes }))
}

/// Lets `edit` work on the lines of some versions of a file, and gives its result in the encoding of the first.
fn as_text<const N: usize>(
    versions: [&[u8]; N],
    edit: impl Fn([&[u8]; N]) -> Result<Vec<u8>, String>,
) -> Result<Vec<u8>, String> {
    if !versions.iter().any(|bytes| bytes.contains(&0)) {
        return edit(versions);
    }
    // UTF-16 has no lines until it is decoded.
    let texts = versions.map(text::decode);
    let (true, Ok(mut file)) = (texts.iter().all(Option::is_some), Text::decode(versions[0])) else {
        return Err("it is a binary file, and was changed again later".into());
    };
    file.rewrite(&String::from_utf8_lossy(&edit(
        texts.each_ref().map(|text| text.as_deref().unwrap_or_default().as_bytes()),
    )?));
    Ok(file.encode())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(bytes: impl Into<Vec<u8>>) -> Option<File> {
        Some(File { mode: Mode::File, bytes: bytes.into() })
    }

    #[test]
    fn later_work_survives_in_any_encoding() {
        let encodings: [fn(&str) -> Vec<u8>; 4] = [
            |text| text.into(),
            |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
            |text| text.chars().map(|letter| letter as u8).collect(),
            |text| [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
        ];
        for encode in encodings {
            let [before, after, present, wanted] =
                ["a\né\nc", "session\né\nc", "session\né\nlater", "a\né\nlater"].map(|text| file(encode(text)));
            assert_eq!(revert(before, after, present), Ok(wanted));
        }
    }

    #[test]
    fn a_mode_is_taken_back_apart_from_the_content() {
        let executable = |text: &str| file(text).map(|file| File { mode: Mode::Executable, ..file });
        assert_eq!(revert(file("a"), executable("a"), executable("later")), Ok(file("later")));
        assert_eq!(revert(file("a"), file("b"), executable("b")), Ok(executable("a")));
    }

    #[test]
    fn what_cannot_be_told_apart_is_a_conflict() {
        assert!(revert(file("a\n1\n"), file("a\n2\n"), file("a\n3\n")).unwrap_err().contains("line 2"));
        assert!(revert(None, file("new"), file("grown")).is_err());
        assert!(revert(file("old"), None, file("another")).is_err());
        assert!(revert(file("\0a\nb\nc"), file("\0A\nb\nc"), file("\0A\nb\nC")).is_err());
    }
}
