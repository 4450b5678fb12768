//! Comparing versions of one file: with git's ids, with each other, and by merging them.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use bstr::ByteSlice;
use git2::MergeFileInput;
use sha2::{Digest, Sha256};

use super::query::Conversion;
use crate::{BlobId, Mode, Store, Version, is_binary};

/// A file's version, or `None` where there is no file.
pub(super) type Held = Option<Version>;

/// The bytes of versions: those in the history, and those worked out from the project's commits.
pub(super) struct Contents<'a> {
    store: &'a Store,
    made: RefCell<HashMap<BlobId, Rc<Vec<u8>>>>,
}

impl<'a> Contents<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, made: RefCell::default() }
    }

    /// Takes in content as git stores it, and gives the version that git would write into the folder.
    pub fn checked_out(&self, bytes: &[u8], mode: Mode, conversion: Conversion) -> Version {
        let is_converted =
            conversion == Conversion::Crlf && mode != Mode::Link && !is_binary(bytes) && !bytes.contains(&b'\r');
        let bytes = if is_converted { bytes.replace("\n", "\r\n") } else { bytes.to_vec() };
        let blob = BlobId::of(&bytes);
        self.made.borrow_mut().insert(blob, bytes.into());
        Version { mode, blob }
    }

    /// The bytes of a version that the history may not have yet.
    pub fn made(&self, blob: BlobId) -> Option<Rc<Vec<u8>>> {
        self.made.borrow().get(&blob).cloned()
    }

    fn bytes(&self, version: Version) -> Option<Rc<Vec<u8>>> {
        self.made(version.blob).or_else(|| self.store.blob(version.blob).ok().map(Rc::new))
    }

    fn text(&self, held: Held) -> Option<Rc<Vec<u8>>> {
        self.bytes(held?).filter(|bytes| !is_binary(bytes))
    }

    /// The ids that git could give `version` once it has converted it. `is_sha256` is the repository's kind of id.
    pub fn ids_in_git(&self, version: Version, conversion: Conversion, is_sha256: bool) -> Vec<String> {
        let Some(bytes) = self.bytes(version) else { return Vec::new() };
        let id = |bytes: &[u8]| match is_sha256 {
            true => hex::encode(
                Sha256::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize(),
            ),
            false => BlobId::of(bytes).to_string(),
        };
        let converted = if conversion == Conversion::Lfs {
            let (hash, size) = (hex::encode(Sha256::digest(&*bytes)), bytes.len());
            format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize {size}\n").into_bytes()
        } else {
            bytes.replace("\r\n", "\n")
        };
        vec![id(&bytes), id(&converted)]
    }

    /// `version` as git would write it again.
    pub fn rewritten(&self, version: Version, conversion: Conversion) -> Option<Version> {
        let text = self.text(Some(version))?;
        Some(self.checked_out(&as_stored(&text, conversion), version.mode, conversion))
    }

    /// What a three-way merge gives.
    pub fn merge(&self, [base, ours, theirs]: [Held; 3], conversion: Conversion) -> Merged {
        if ours == base || ours == theirs {
            return Merged::Clean(theirs);
        }
        if theirs == base {
            return Merged::Clean(ours);
        }
        let merge = || {
            let texts = [self.text(base)?, self.text(ours)?, self.text(theirs)?];
            let texts = texts.each_ref().map(|text| as_stored(text, conversion));
            let [base_text, our_text, their_text] = texts.each_ref().map(|text| {
                let mut input = MergeFileInput::new();
                input.content(text);
                input
            });
            let merged = git2::merge_file(&base_text, &our_text, &their_text, None).ok()?;
            let mode = if ours?.mode == base?.mode { theirs?.mode } else { ours?.mode };
            merged.is_automergeable().then(|| self.checked_out(merged.content(), mode, conversion))
        };
        merge().map_or(Merged::Conflict, |version| Merged::Clean(Some(version)))
    }

    pub fn has_conflict_markers(&self, held: Held) -> bool {
        let has_line = |text: &[u8], start: &str| text.lines().any(|line| line.starts_with(start.as_bytes()));
        self.text(held).is_some_and(|text| has_line(&text, "<<<<<<< ") && has_line(&text, ">>>>>>> "))
    }

    /// How many lines one has and the other lacks, in any order. Only texts have a distance short of the largest.
    pub fn distance(&self, a: Held, b: Held) -> u64 {
        if a == b {
            return 0;
        }
        let (Some(a), Some(b)) = (self.text(a), self.text(b)) else { return u64::MAX };
        let mut balance = HashMap::<&[u8], i64>::new();
        a.lines().for_each(|line| *balance.entry(line).or_default() += 1);
        b.lines().for_each(|line| *balance.entry(line).or_default() -= 1);
        1 + balance.values().map(|count| count.unsigned_abs()).sum::<u64>()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Merged {
    Clean(Held),
    /// Also where the versions are not all texts that can be read.
    Conflict,
}

fn as_stored(text: &[u8], conversion: Conversion) -> Cow<'_, [u8]> {
    if conversion == Conversion::Crlf { text.replace("\r\n", "\n").into() } else { text.into() }
}
