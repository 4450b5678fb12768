//! When two spellings are one name, as they are on the file systems of macOS and Windows.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};

use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Spelling {
    /// Git's `core.ignoreCase`, which covers ASCII letters only.
    pub ignores_case: bool,
    /// Git's `core.precomposeUnicode`: `e` followed by an accent is `é`.
    pub precomposes: bool,
}

impl Spelling {
    pub const EXACT: Self = Self { ignores_case: false, precomposes: false };
    pub const LOOSE: Self = Self { ignores_case: true, precomposes: true };

    /// The same for all spellings of one path. It is for memory, and never stored.
    pub fn digest(self, path: &[u8]) -> u64 {
        let mut path = match str::from_utf8(path) {
            Ok(text) if self.precomposes && !text.is_ascii() => Cow::Owned(text.nfc().collect::<String>().into_bytes()),
            _ => Cow::Borrowed(path),
        };
        if self.ignores_case && path.iter().any(u8::is_ascii_uppercase) {
            path.to_mut().make_ascii_lowercase();
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(&path);
        hasher.finish()
    }
}
