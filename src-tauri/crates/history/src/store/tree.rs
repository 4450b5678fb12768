//! Git trees: reading them, and making a new one from an old one and a list of edits.

use std::cmp::Ordering;
use std::collections::HashMap;

use bstr::ByteSlice;
use git2::{ObjectType, Oid};
use serde::{Deserialize, Serialize};

use super::Store;
use super::batch::Batch;
use crate::path::{join, split};
use crate::{BlobId, Error, RepoPath, Result, SnapshotId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    File,
    Executable,
    /// The blob holds the link's target.
    Link,
}

/// A file's content and mode at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version {
    pub mode: Mode,
    pub blob: BlobId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub path: RepoPath,
    pub mode: Mode,
    pub blob: BlobId,
}

impl Entry {
    pub fn version(&self) -> Version {
        Version { mode: self.mode, blob: self.blob }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    File(Version),
    Folder(Oid),
}

/// A path and what it shall hold. `None` removes a file or a whole folder.
pub(crate) type Edit<'a> = (&'a [u8], Option<Version>);

/// The entries of a tree, in git's order. Those that no working file can come from (the submodule links and
/// `.git` folders of an imported history) are passed over.
pub(crate) fn parse(mut bytes: &[u8]) -> Result<Vec<(&[u8], Node)>> {
    let malformed = || Error::Damaged("a tree is malformed".to_owned());
    let mut entries = Vec::with_capacity(bytes.len() / 32);
    while !bytes.is_empty() {
        let (label, rest) = bytes.split_at(bytes.find_byte(0).ok_or_else(malformed)?);
        let (mode, name) = label.split_at(label.find_byte(b' ').ok_or_else(malformed)?);
        let (name, id) = (&name[1..], Oid::from_bytes(rest.get(1..21).ok_or_else(malformed)?)?);
        bytes = &rest[21..];
        let file = |mode| Node::File(Version { mode, blob: BlobId(id) });
        let node = match mode {
            b"40000" | b"040000" => Node::Folder(id),
            b"100755" => file(Mode::Executable),
            b"120000" => file(Mode::Link),
            b"160000" => continue,
            _ => file(Mode::File),
        };
        if crate::path::is_plain_name(name) {
            entries.push((name, node));
        }
    }
    Ok(entries)
}

/// Git sorts a folder as if its name ended in `/`.
pub(crate) fn order(a: &(&[u8], Node), b: &(&[u8], Node)) -> Ordering {
    let slash = |node: &Node| matches!(node, Node::Folder(_)).then_some(&b'/');
    a.0.iter().chain(slash(&a.1)).cmp(b.0.iter().chain(slash(&b.1)))
}

fn encode(entries: &[(&[u8], Node)]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(entries.len() * 48);
    for (name, node) in entries {
        let (mode, id) = match node {
            Node::Folder(id) => ("40000 ", id),
            Node::File(Version { mode: Mode::File, blob }) => ("100644 ", &blob.0),
            Node::File(Version { mode: Mode::Executable, blob }) => ("100755 ", &blob.0),
            Node::File(Version { mode: Mode::Link, blob }) => ("120000 ", &blob.0),
        };
        [mode.as_bytes(), name, b"\0", id.as_bytes()].iter().for_each(|part| bytes.extend_from_slice(part));
    }
    bytes
}

impl Store {
    pub(crate) fn tree_bytes(&self, tree: Option<Oid>) -> Result<Vec<u8>> {
        tree.map_or(Ok(Vec::new()), |tree| self.object(tree, ObjectType::Tree))
    }

    /// The tree that `edits` make of `base`. Only the folders on their paths are read and written.
    pub(crate) fn patch(&self, batch: &Batch, base: Option<Oid>, mut edits: Vec<Edit>) -> Result<Oid> {
        // Sorting by parts keeps a file that became a folder next to that folder's files.
        edits.sort_by(|a, b| a.0.split(|byte| *byte == b'/').cmp(b.0.split(|byte| *byte == b'/')));
        self.patch_folder(batch, base, &edits, 0)?.map_or_else(|| batch.put(ObjectType::Tree, b""), Ok)
    }

    fn patch_folder(&self, batch: &Batch, base: Option<Oid>, edits: &[Edit], depth: usize) -> Result<Option<Oid>> {
        let bytes = self.tree_bytes(base)?;
        let mut entries = parse(&bytes)?;
        entries.sort_by_key(|(name, _)| *name);
        let mut patched = Vec::with_capacity(entries.len());
        let mut entries = entries.into_iter().peekable();
        for group in edits.chunk_by(|a, b| name_at(a.0, depth) == name_at(b.0, depth)) {
            let name = name_at(group[0].0, depth);
            patched.extend(std::iter::from_fn(|| entries.next_if(|(other, _)| *other < name)));
            let mut node = entries.next_if(|(other, _)| *other == name).map(|(_, node)| node);
            let (own, inner) = group.split_at(group.partition_point(|(path, _)| path.len() == depth + name.len()));
            if let Some((_, version)) = own.last() {
                node = version.map(Node::File);
            }
            if !inner.is_empty() {
                let folder = if let Some(Node::Folder(id)) = node { Some(id) } else { None };
                let patched = self.patch_folder(batch, folder, inner, depth + name.len() + 1)?;
                node = patched.map(Node::Folder).or(node.filter(|_| folder.is_none()));
            }
            patched.extend(node.map(|node| (name, node)));
        }
        patched.extend(entries);
        if patched.is_empty() {
            return Ok(None);
        }
        patched.sort_by(order);
        let encoded = encode(&patched);
        if encoded == bytes { Ok(base) } else { batch.put(ObjectType::Tree, &encoded).map(Some) }
    }

    pub(crate) fn node(&self, tree: Oid, path: &[u8]) -> Result<Option<Node>> {
        let mut node = Node::Folder(tree);
        for name in path.split_str("/") {
            let Node::Folder(folder) = node else { return Ok(None) };
            match parse(&self.tree_bytes(Some(folder))?)?.iter().find(|(other, _)| *other == name) {
                Some((_, found)) => node = *found,
                None => return Ok(None),
            }
        }
        Ok(Some(node))
    }

    /// The files or folders of a snapshot that `shown` names. A name that is not UTF-8 is named by the text that is
    /// shown for it, which several may share.
    pub fn paths_shown_as(&self, id: SnapshotId, shown: &RepoPath) -> Result<Vec<RepoPath>> {
        let mut found = vec![(Vec::new(), Node::Folder(self.snapshot(id)?.tree))];
        for wanted in shown.as_bytes().split_str("/") {
            for (folder, node) in std::mem::take(&mut found) {
                let Node::Folder(tree) = node else { continue };
                for (name, node) in parse(&self.tree_bytes(Some(tree))?)? {
                    if name == wanted || name.to_str_lossy().as_bytes() == wanted {
                        found.push((join(&folder, name), node));
                    }
                }
            }
        }
        Ok(found.into_iter().map(|(path, _)| RepoPath::trusted(path)).collect())
    }

    /// The file at `path`; `None` if there is nothing, or a folder.
    pub fn entry(&self, id: SnapshotId, path: &RepoPath) -> Result<Option<Entry>> {
        Ok(match self.node(self.snapshot(id)?.tree, path.as_bytes())? {
            Some(Node::File(Version { mode, blob })) => Some(Entry { path: path.clone(), mode, blob }),
            _ => None,
        })
    }

    /// The versions of those of `paths` that are files in a snapshot. Each folder is read once, however many it holds.
    pub fn versions<'a>(
        &self,
        id: SnapshotId,
        paths: impl IntoIterator<Item = &'a RepoPath>,
    ) -> Result<HashMap<RepoPath, Version>> {
        let mut by_folder = HashMap::<_, HashMap<_, _>>::new();
        for path in paths {
            let (folder, name) = split(path.as_bytes());
            by_folder.entry(folder).or_default().insert(name, path);
        }
        let (root, mut versions) = (self.snapshot(id)?.tree, HashMap::new());
        for (folder, wanted) in by_folder {
            let node = if folder.is_empty() { Some(Node::Folder(root)) } else { self.node(root, folder)? };
            let Some(Node::Folder(tree)) = node else { continue };
            for (name, node) in parse(&self.tree_bytes(Some(tree))?)? {
                if let (Some(path), Node::File(version)) = (wanted.get(name), node) {
                    versions.insert((*path).clone(), version);
                }
            }
        }
        Ok(versions)
    }

    pub fn is_folder(&self, id: SnapshotId, path: &RepoPath) -> Result<bool> {
        Ok(matches!(self.node(self.snapshot(id)?.tree, path.as_bytes())?, Some(Node::Folder(_))))
    }

    /// A snapshot's files, sorted by path. `under` may name a folder or a single file.
    pub fn files(&self, id: SnapshotId, under: Option<&RepoPath>) -> Result<Vec<Entry>> {
        let (tree, mut files) = (self.snapshot(id)?.tree, Vec::new());
        let start = under.map_or(Ok(Some(Node::Folder(tree))), |path| self.node(tree, path.as_bytes()))?;
        if let Some(node) = start {
            self.collect(under.map_or(Vec::new(), |path| path.as_bytes().to_vec()), node, &mut files)?;
        }
        Ok(files)
    }

    fn collect(&self, path: Vec<u8>, node: Node, files: &mut Vec<Entry>) -> Result<()> {
        match node {
            Node::File(Version { mode, blob }) => files.push(Entry { path: RepoPath::trusted(path), mode, blob }),
            Node::Folder(id) => {
                for (name, node) in parse(&self.tree_bytes(Some(id))?)? {
                    self.collect(join(&path, name), node, files)?;
                }
            }
        }
        Ok(())
    }
}

/// The part of `path` that starts at byte `start`.
pub(crate) fn name_at(path: &[u8], start: usize) -> &[u8] {
    let rest = &path[start..];
    &rest[..rest.find_byte(b'/').unwrap_or(rest.len())]
}
