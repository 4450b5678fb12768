//! The one file that says what the spares are.

use std::{collections::BTreeMap, fs, io, path::Path, time::SystemTime};

use serde::{Deserialize, Serialize};

use crate::{Loss, Place, Result, Spare, disk::Stamp, error::During, git::Tips};

const FILE: &str = "catalog.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Catalog {
    /// The spares of files that still exist.
    #[serde(with = "pairs")]
    pub live: BTreeMap<Place, Live>,
    pub losses: Vec<Loss>,
    /// The refs of the mirror, if there is one.
    pub tips: Option<Tips>,
    /// The drive that the project was on at the last look. Nothing once it is known to be gone.
    pub device: Option<u64>,
    /// Of the project's folder, when it was last there.
    pub identity: Option<(u64, SystemTime)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Live {
    pub spare: Spare,
    /// Nothing if the file must be read again to know that it is unchanged.
    pub stamp: Option<Stamp>,
    pub taken: i64,
    /// A command wrote this version, and may well write the next.
    pub is_output: bool,
}

impl Catalog {
    /// Also gives what was wrong with a catalog that had to be begun again.
    pub fn load(folder: &Path) -> Result<(Self, Option<String>)> {
        let path = folder.join(FILE);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok((Self::default(), None)),
            read => read.during("read", &path)?,
        };
        let damaged = |error| format!("The list of spares was damaged ({error}), so earlier losses cannot come back.");
        Ok(serde_json::from_slice(&bytes).map_or_else(|error| (Self::default(), Some(damaged(error))), |it| (it, None)))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let path = folder.join(FILE);
        belay_system::make_private_dir(folder).during("create", folder)?;
        let bytes = serde_json::to_vec(self).map_err(io::Error::other);
        bytes.and_then(|bytes| belay_system::replace(&path, &bytes)).during("write", &path)
    }

    /// Each version that the losses hold which are pinned, or which are not.
    pub fn lost_spares(&self, is_pinned: bool) -> impl Iterator<Item = Spare> {
        let losses = self.losses.iter().filter(move |loss| loss.is_pinned == is_pinned);
        losses.flat_map(|loss| &loss.items).filter_map(|item| item.spare())
    }

    pub fn spares(&self) -> impl Iterator<Item = Spare> {
        self.live.values().map(|live| live.spare).chain(self.lost_spares(false)).chain(self.lost_spares(true))
    }
}

/// The room that these take. Equal content is stored once.
pub(crate) fn room_for(spares: impl Iterator<Item = Spare>) -> u64 {
    spares.map(|spare| (spare.digest.0, spare.bytes)).collect::<BTreeMap<_, _>>().values().sum()
}

/// JSON's objects have only strings for keys.
mod pairs {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{BTreeMap, Live, Place};

    pub fn serialize<S: Serializer>(map: &BTreeMap<Place, Live>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<Place, Live>, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().collect())
    }
}
