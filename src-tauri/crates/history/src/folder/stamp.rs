use std::fs::{File, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime};

/// A write within one tick of the file system's clock leaves the times as they were.
const FINE_TICK: Duration = Duration::from_millis(40);
/// FAT counts in steps of two seconds.
const COARSE_TICK: Duration = Duration::from_millis(2100);

/// A digest of a file's size, times, inode and mode. While it stays the same, so does the content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp(pub u64);

impl Stamp {
    /// Matches no file, so that the file is read again.
    pub const UNKNOWN: Self = Self(0);

    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let times = [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()];
        Self::of_inode(metadata.len(), times, metadata.ino(), metadata.mode())
    }

    #[cfg(windows)]
    pub fn of(metadata: &Metadata) -> Self {
        use std::os::windows::fs::MetadataExt;
        let fields = [metadata.last_write_time(), metadata.creation_time(), metadata.file_attributes().into()];
        Self::of_fields(metadata.len(), fields.into_iter())
    }

    #[cfg(unix)]
    fn of_inode(size: u64, times: [i64; 4], inode: u64, mode: u32) -> Self {
        // This has a private file read once more if it was stamped before permissions were kept.
        let private = crate::store::permissions::is_private(mode).then_some(1);
        Self::of_fields(size, times.map(i64::cast_unsigned).into_iter().chain([inode, mode.into()]).chain(private))
    }

    fn of_fields(size: u64, fields: impl Iterator<Item = u64>) -> Self {
        Self(fields.fold(mix(1, size), mix).max(1))
    }

    /// Of the file or link `name`, without going through the path to its folder again.
    #[cfg(target_os = "linux")]
    pub fn in_folder(folder: &File, name: &[u8]) -> Option<Self> {
        let found = rustix::fs::statat(folder, name, rustix::fs::AtFlags::SYMLINK_NOFOLLOW).ok()?;
        let [modified, changed] = [found.st_mtime_nsec, found.st_ctime_nsec].map(|nanoseconds| nanoseconds as i64);
        let times = [found.st_mtime, modified, found.st_ctime, changed];
        Some(Self::of_inode(found.st_size.cast_unsigned(), times, found.st_ino, found.st_mode))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn in_folder(_: &File, _: &[u8]) -> Option<Self> {
        None
    }

    pub fn at(path: &Path) -> Self {
        path.metadata().map_or(Self::UNKNOWN, |metadata| Self::of(&metadata))
    }

    /// The stamp of a file read at `read_at`, unless it was so fresh that another write could go unseen.
    pub fn if_settled(metadata: &Metadata, read_at: SystemTime) -> Self {
        let changed = changed_at(metadata);
        let tick = if is_coarse(metadata) { COARSE_TICK } else { FINE_TICK };
        // A time far in the future is as safe as one in the past: the next write replaces it.
        if read_at.duration_since(changed).unwrap_or_else(|ahead| ahead.duration()) > tick {
            Self::of(metadata)
        } else {
            Self::UNKNOWN
        }
    }
}

/// Whether its time looks like that of a file system that counts in hundredths of a second or more.
pub(crate) fn is_coarse(metadata: &Metadata) -> bool {
    changed_at(metadata).duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|it| it.subsec_nanos() % 10_000_000 == 0)
}

/// When the file last changed. On Unix this is the time that no program can set.
pub(crate) fn changed_at(metadata: &Metadata) -> SystemTime {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime().max(0).cast_unsigned(), metadata.ctime_nsec() as u32)
    }
    #[cfg(not(unix))]
    metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)
}

/// The device and the inode of a folder, which tell when another one has taken its place.
pub(crate) fn identity(metadata: &Metadata) -> (u64, u64) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        (metadata.dev(), metadata.ino())
    }
    #[cfg(windows)]
    (0, std::os::windows::fs::MetadataExt::creation_time(metadata))
}

/// One round of a hash that is stored on disk, and so must not change with the standard library.
pub(crate) fn mix(state: u64, value: u64) -> u64 {
    let state = (state ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (state ^ (state >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(29)
}

pub(crate) fn mix_bytes(state: u64, bytes: &[u8]) -> u64 {
    mix(mix(state, bytes.len() as u64), crc32fast::hash(bytes).into())
}
