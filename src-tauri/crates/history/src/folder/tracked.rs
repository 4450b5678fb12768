//! The paths in the index of the project's git, in a third of the memory that their text would take.

use std::cmp::Ordering;
use std::sync::OnceLock;

use bstr::ByteSlice;

use super::spelling::Spelling;
use crate::path::join;

#[derive(Default)]
pub(crate) struct Tracked {
    /// For each path in order: how many bytes it shares with the one before, the rest of it, and a NUL.
    packed: Vec<u8>,
    spelling: Spelling,
    /// Of each path, and of each folder with a closing `/`, sorted. Only a path that a rule leaves out is looked up.
    digests: OnceLock<Vec<u64>>,
}

/// Goes through the paths in order.
struct Cursor<'a> {
    rest: &'a [u8],
    path: Vec<u8>,
}

impl Cursor<'_> {
    /// Moves to the next path, and gives how many bytes it shares with the one before.
    fn advance(&mut self) -> Option<usize> {
        let (shared, rest) = self.rest.split_first()?;
        let (own, rest) = rest.split_once_str("\0")?;
        self.path.truncate(usize::from(*shared));
        self.path.extend(own);
        self.rest = rest;
        Some(usize::from(*shared))
    }
}

impl Tracked {
    /// `paths` are sorted, as git has them.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<[u8]>>, spelling: Spelling) -> Self {
        let (mut packed, mut previous) = (Vec::new(), Vec::new());
        for path in paths {
            let path = path.as_ref();
            let shared = path.iter().zip(&previous).take(u8::MAX.into()).take_while(|(a, b)| a == b).count();
            packed.push(shared as u8);
            packed.extend(&path[shared..]);
            packed.push(0);
            path.clone_into(&mut previous);
        }
        packed.shrink_to_fit();
        Self::from_packed(packed, spelling)
    }

    /// From what [`Self::packed`] gave.
    pub fn from_packed(packed: Vec<u8>, spelling: Spelling) -> Self {
        Self { packed, spelling, digests: OnceLock::new() }
    }

    pub fn packed(&self) -> &[u8] {
        &self.packed
    }

    fn cursor(&self) -> Cursor<'_> {
        Cursor { rest: &self.packed, path: Vec::new() }
    }

    fn digests(&self) -> Vec<u64> {
        let (mut cursor, mut digests) = (self.cursor(), Vec::new());
        while let Some(shared) = cursor.advance() {
            let new_folders = cursor.path[shared..].find_iter("/").map(|slash| &cursor.path[..=shared + slash]);
            digests.extend(new_folders.chain([&cursor.path[..]]).map(|path| self.spelling.digest(path)));
        }
        digests.sort_unstable();
        digests.shrink_to_fit();
        digests
    }

    /// Does now what the first lookup would, which most scans make at their very start, on one core.
    pub fn prepare_lookups(&self) {
        self.digests.get_or_init(|| self.digests());
    }

    /// True for a file or a submodule.
    pub fn has(&self, path: &[u8]) -> bool {
        self.digests.get_or_init(|| self.digests()).binary_search(&self.spelling.digest(path)).is_ok()
    }

    pub fn has_any_in(&self, folder: &[u8]) -> bool {
        self.has(&join(folder, b""))
    }

    /// The paths that only one of the two has, as git spells them.
    pub fn difference(&self, other: &Self) -> Vec<Vec<u8>> {
        let (mut ours, mut theirs, mut paths) = (self.cursor(), other.cursor(), Vec::new());
        let (mut has_ours, mut has_theirs) = (ours.advance().is_some(), theirs.advance().is_some());
        while has_ours || has_theirs {
            let order = if has_ours && has_theirs { ours.path.cmp(&theirs.path) } else { has_theirs.cmp(&has_ours) };
            match order {
                Ordering::Less => paths.push(ours.path.clone()),
                Ordering::Greater => paths.push(theirs.path.clone()),
                Ordering::Equal => {}
            }
            if order.is_le() {
                has_ours = ours.advance().is_some();
            }
            if order.is_ge() {
                has_theirs = theirs.advance().is_some();
            }
        }
        paths
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    fn paths() -> impl Strategy<Value = BTreeSet<String>> {
        proptest::collection::btree_set("(x{250}/)?[ab]{1,2}(/[ab]{1,2}){0,3}", 0..30)
    }

    proptest! {
        #![proptest_config(belay_testkit::seeded(64))]

        #[test]
        fn it_answers_as_the_plain_list_would(one in paths(), other in paths()) {
            let [first, second] = [&one, &other].map(|paths| Tracked::new(paths, Spelling::EXACT));
            let difference: Vec<_> = one.symmetric_difference(&other).map(|path| path.as_bytes().to_vec()).collect();
            prop_assert_eq!(first.difference(&second), difference);
            for path in one.union(&other).flat_map(|path| crate::path::with_folders(path.as_bytes())) {
                prop_assert_eq!(first.has(path), one.iter().any(|it| it.as_bytes() == path));
                prop_assert_eq!(first.has_any_in(path), one.iter().any(|it| it.as_bytes().starts_with(&join(path, b""))));
            }
        }
    }
}
