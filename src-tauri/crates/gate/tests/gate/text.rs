use belay_gate::{EditError, Text};
use belay_testkit::{seeded, utf16};
use proptest::prelude::*;

fn edit(file: impl AsRef<[u8]>, old: &str, new: &str, all: bool) -> Result<Vec<u8>, EditError> {
    let mut text = Text::decode(file.as_ref())?;
    text.replace(old, new, all)?;
    Ok(text.encode())
}

/// The ways in which a text gets saved: three line ends in each of four encodings.
fn saved(text: &str, way: usize) -> Vec<u8> {
    let text = text.replace('\n', ["\n", "\r\n", "\r"][way % 3]);
    let marked = format!("\u{feff}{text}");
    match way / 3 {
        0 => text.into_bytes(),
        1 => marked.into_bytes(),
        2 => utf16(&marked),
        _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

#[test]
fn the_new_text_is_taken_literally() {
    assert_eq!(edit("a = 1", "1", r"$& $1 \n \1", false).unwrap(), br"a = $& $1 \n \1");
}

#[test]
fn lines_of_a_file_that_mixes_line_ends_keep_their_own() {
    assert_eq!(edit("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nC\nd", false).unwrap(), b"A\r\nb\nC\r\nd\n");
    assert_eq!(edit("a\nb\r\n", "b", "b\r\nc", false).unwrap(), b"a\nb\r\nc\r\n");
}

#[test]
fn a_legacy_encoding_takes_ascii_edits_only() {
    assert_eq!(edit(b"caf\xe9 = 1\r\n", "= 1\n", "= 2\n", false).unwrap(), b"caf\xe9 = 2\r\n");
    assert_eq!(edit(b"caf\xe9 = 1", "1", "é", false), Err(EditError::UnknownEncoding));
}

#[test]
fn a_byte_that_may_be_part_of_another_character_is_not_edited() {
    // 表 in Shift JIS, 功 in Big5, 丂 in GBK, ¥ in GB18030, and 亜 in ISO-2022-JP.
    let characters: [(&[u8], &str); 5] =
        [(b"\x95\\", "\\"), (b"\xa5\\", "\\"), (b"\x81@", "@"), (b"\x810\x846", "6"), (b"\x1b$B0!\x1b(B", "!")];
    for (character, old) in characters {
        let file = [b"first\n", character, b" = 1\n"].concat();
        for new in ["", "x", &old.repeat(2), &format!("x{old}")] {
            assert_eq!(edit(&file, old, new, true), Err(EditError::InsideCharacter(2)), "{old} to {new}");
        }
        assert_eq!(edit(&file, " = 1", "=2", false).unwrap(), [b"first\n", character, b"=2\n"].concat());
    }
    assert_eq!(edit("表\\", "\\", "/", false).unwrap(), "表/".as_bytes());
}

#[test]
fn a_spelt_out_byte_is_said_to_match_nothing() {
    let error = edit(b"gr\xf6\xdfe = 1\n", r"gr\xF6\xDFe = 1", "", false).unwrap_err().to_string();
    assert!(error.contains("not UTF-8") && error.ends_with(r"1: gr\xF6\xDFe = 1"), "{error}");
}

#[test]
fn a_missing_text_is_answered_with_the_nearest_lines() {
    let error = edit("use a;\n\nfn main() {\n\tlet timeout = 30;\n}\n", "fn main() {\n  let timeout = 30;", "", false);
    let expected = "old_text was not found. The file has it with other spaces or tabs, perhaps at the ends of lines. \
        The nearest lines are:\n3: fn main() {\n4: \tlet timeout = 30;";
    assert_eq!(error.unwrap_err().to_string(), expected);
}

#[test]
fn an_ambiguous_text_is_answered_with_the_competing_lines() {
    let lines = "1: x = 1\n3: y = x".into();
    assert_eq!(edit("x = 1\n\ny = x\n", "x", "z", false), Err(EditError::Ambiguous { count: 2, lines }));
    assert!(matches!(edit("aaa", "aa", "b", false), Err(EditError::Ambiguous { .. })));
}

#[test]
fn edits_that_make_no_sense_are_refused() {
    assert_eq!(edit("a", "", "b", true), Err(EditError::Empty));
    assert_eq!(edit("a", "a", "a", true), Err(EditError::Same));
    assert_eq!(edit("a\0", "a", "b", true), Err(EditError::Binary));
    assert_eq!(edit(b"\xff\xfea", "a", "b", true), Err(EditError::Binary));
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn an_edit_gives_the_same_text_however_the_file_was_saved(
        around in ("[aé😀 \n]{0,8}", "[aè\n]{0,8}"), old in "[aé\n]{1,4}", new in "[abè\n]{0,5}", way in 0..12_usize,
    ) {
        prop_assume!(old != new);
        let file = format!("{}{old}{}\n", around.0, around.1);
        prop_assert_eq!(edit(saved(&file, way), &old, &new, true).unwrap(), saved(&file.replace(&old, &new), way));
    }

    #[test]
    fn a_rewrite_keeps_the_way_the_file_was_saved(content in "[aé\n]{0,8}", way in 0..12_usize) {
        let mut text = Text::decode(&saved("one\ntwo\n", way)).unwrap();
        text.rewrite(&content);
        prop_assert_eq!(text.encode(), saved(&content, way));
    }
}
