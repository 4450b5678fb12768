//! Telling text, which history keeps at every save, from binary content, which it may throttle and thin.

use std::borrow::Cow;

use crate::is_binary;

/// The content with single bytes for line ends, or `None` if it is binary. Git takes UTF-16 for binary, but with a
/// byte-order mark it is text: Visual Studio and PowerShell write it.
pub(crate) fn as_text(content: &[u8]) -> Option<Cow<'_, [u8]>> {
    let unit = match content {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return (!is_binary(content)).then_some(content.into()),
    };
    let units: Vec<_> = content[2..].chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect();
    let text = String::from_utf16_lossy(&units).into_bytes();
    (!is_binary(&text)).then_some(text.into())
}
