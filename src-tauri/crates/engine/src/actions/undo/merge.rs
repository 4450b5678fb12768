//! Takes one change back out of a file that may have changed again since.

use belay_gate::Text;
use belay_history::Mode;
use similar::TextMerge;

use crate::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct File {
    pub mode: Mode,
    pub bytes: Vec<u8>,
}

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
        merge_text([&after.bytes, &present.bytes, &before.bytes])?
    };
    Ok(Some(File { mode, bytes }))
}

/// Takes the common ancestor, the present content, and the content to go back to.
fn merge_text(versions: [&[u8]; 3]) -> Result<Vec<u8>, String> {
    if !versions.iter().any(|bytes| bytes.contains(&0)) {
        return merge_lines(versions);
    }
    // UTF-16 has no lines until it is decoded.
    let ([Some(base), Some(present), Some(wanted)], Ok(mut file)) =
        (versions.map(text::decode), Text::decode(versions[1]))
    else {
        return Err("it is a binary file, and was changed again later".into());
    };
    file.rewrite(&String::from_utf8_lossy(&merge_lines([&base, &present, &wanted].map(|text| text.as_bytes()))?));
    Ok(file.encode())
}

fn merge_lines([base, present, wanted]: [&[u8]; 3]) -> Result<Vec<u8>, String> {
    let merge = TextMerge::from_lines(base, present, wanted);
    if let Some(conflict) = merge.conflicts().next() {
        return Err(format!("later work changed the same lines, at line {}", conflict.ours_range().start + 1));
    }
    let mut merged = Vec::new();
    merge.to_writer(&mut merged).map_err(|error| error.to_string())?;
    Ok(merged)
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
