//! Telling the person's words from what an assistant, or a hook, put around them.

/// A prompt without the `<tag>…</tag>` blocks at its start and its end. One in the middle is the person's quotation.
pub(crate) fn without_blocks<'a>(prompt: &'a str, tags: &[&str]) -> &'a str {
    let mut rest = prompt.trim();
    while let Some(shorter) = tags.iter().find_map(|tag| after_first(rest, tag).or_else(|| before_last(rest, tag))) {
        rest = shorter.trim();
    }
    rest
}

fn opens(text: &str, tag: &str) -> bool {
    text.strip_prefix('<').and_then(|text| text.strip_prefix(tag)).is_some_and(|rest| rest.starts_with(['>', ' ']))
}

fn after_first<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    opens(text, tag).then(|| text.split_once(&format!("</{tag}>"))).flatten().map(|(_, rest)| rest)
}

fn before_last<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let inside = text.strip_suffix(&format!("</{tag}>"))?;
    inside.rmatch_indices('<').find(|(at, _)| opens(&inside[*at..], tag)).map(|(at, _)| &text[..at])
}
