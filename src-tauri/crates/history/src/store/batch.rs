use std::collections::HashSet;
use std::path::PathBuf;

use git2::{ObjectType, OdbLookupFlags, Oid};
use parking_lot::Mutex;

use super::Store;
use super::objects::hash;
use super::pack::{PackWriter, Packed};
use crate::Result;

/// Past either limit one pack is cheaper than a flush for each object.
const MOST_LOOSE: usize = 48;
const MOST_LOOSE_BYTES: usize = 1 << 20;

/// New objects on their way into a store, from any number of threads. Dropping it stores nothing.
pub(crate) struct Batch<'a> {
    store: &'a Store,
    state: Mutex<Gathered>,
}

#[derive(Default)]
struct Gathered {
    seen: HashSet<Oid>,
    held: Vec<(Oid, ObjectType, Vec<u8>)>,
    held_bytes: usize,
    is_large: bool,
    stays_in_memory: bool,
    pack: Option<PackWriter>,
}

impl<'a> Batch<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, state: Mutex::default() }
    }

    /// A batch that becomes a pack however small it is.
    pub fn packed(store: &'a Store) -> Self {
        Self { store, state: Mutex::new(Gathered { is_large: true, ..Gathered::default() }) }
    }

    /// A batch that is never written, however large it is.
    pub fn in_memory(store: &'a Store) -> Self {
        Self { store, state: Mutex::new(Gathered { stays_in_memory: true, ..Gathered::default() }) }
    }

    pub fn into_held(self) -> Vec<(Oid, ObjectType, Vec<u8>)> {
        self.state.into_inner().held
    }

    pub fn put(&self, kind: ObjectType, content: &[u8]) -> Result<Oid> {
        let id = hash(kind, content);
        self.put_hashed(id, kind, content)?;
        Ok(id)
    }

    pub fn put_hashed(&self, id: Oid, kind: ObjectType, content: &[u8]) -> Result<()> {
        let mut state = self.state.lock();
        if !state.seen.insert(id) {
            return Ok(());
        }
        state.is_large |= state.held.len() >= MOST_LOOSE || state.held_bytes + content.len() > MOST_LOOSE_BYTES;
        if !state.is_large || state.stays_in_memory {
            state.held_bytes += content.len();
            state.held.push((id, kind, content.to_vec()));
            return Ok(());
        }
        let held = std::mem::take(&mut state.held);
        drop(state);
        held.iter().try_for_each(|(id, kind, content)| self.pack(*id, *kind, content))?;
        self.pack(id, kind, content)
    }

    fn pack(&self, id: Oid, kind: ObjectType, content: &[u8]) -> Result<()> {
        // A loose copy may never have been flushed, so only a packed one counts.
        let exists = self.store.with_repository(|git| Ok(git.odb()?.exists_ext(id, OdbLookupFlags::NO_REFRESH)))?;
        if exists && !self.store.loose_path(id).exists() {
            return Ok(());
        }
        self.append(&Packed::new(id, kind, content))
    }

    /// Adds an object to the pack even if the store has it.
    pub fn append(&self, object: &Packed) -> Result<()> {
        match &mut self.state.lock().pack {
            Some(pack) => pack.append(object),
            none => none.insert(PackWriter::create(self.store.pack_folder())?).append(object),
        }
    }

    /// Makes the objects readable. Gives the files and folders to flush before any ref may name them.
    pub fn write(self) -> Result<Vec<PathBuf>> {
        let Gathered { held, pack, .. } = self.state.into_inner();
        self.store.step("write objects")?;
        if let Some(pack) = pack {
            pack.finish()?;
            self.store.close_files();
        }
        let mut unflushed = Vec::new();
        for (id, kind, content) in held {
            let path = self.store.loose_path(id);
            let folder = path.parent().expect("an object has a folder").to_owned();
            if !folder.exists() {
                unflushed.push(self.store.git_dir().join("objects"));
            } else if path.exists() && self.store.any_object(id).is_err() {
                // What a power cut left of an earlier attempt must not pass for the object.
                self.store.set_aside(&path)?;
            }
            self.store.with_repository(|git| Ok(git.odb()?.write(kind, &content)?))?;
            if path.exists() {
                unflushed.extend([path, folder]);
            }
        }
        Ok(unflushed)
    }
}
