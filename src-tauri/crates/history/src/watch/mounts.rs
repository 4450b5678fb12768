//! Where file systems are mounted, and which accept a watch and then say nothing about changes from the other side.

use std::path::Path;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use parking_lot::Mutex;

/// Linux's mount points, read once for all recorders. It is empty on other systems.
#[derive(Default)]
pub(super) struct MountTable(Mutex<(Option<Instant>, Vec<Vec<u8>>)>);

impl MountTable {
    /// Those beneath `root` and relative to it, as of at most `age` ago.
    pub fn inside(&self, root: &Path, age: Duration) -> Vec<Vec<u8>> {
        let (read_at, points) = &mut *self.0.lock();
        let now = Instant::now();
        if cfg!(target_os = "linux")
            && read_at.is_none_or(|read_at| now - read_at >= age)
            && let Ok(text) = std::fs::read("/proc/self/mounts")
        {
            *points = text.lines().filter_map(|line| line.split_str(" ").nth(1)).map(unescaped).collect();
            *read_at = Some(now);
        }
        let root = root.as_os_str().as_encoded_bytes();
        points.iter().filter_map(|point| Some(point.strip_prefix(root)?.strip_prefix(b"/")?.to_vec())).collect()
    }
}

fn unescaped(field: &[u8]) -> Vec<u8> {
    let escapes = [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\134", r"\")];
    escapes.iter().fold(field.to_vec(), |text, (escape, plain)| text.replace(escape, plain))
}

#[cfg(target_os = "linux")]
pub(super) fn is_remote(path: &Path) -> bool {
    const SILENT: [u32; 9] = [
        0x6969,      // NFS
        0x517b,      // SMB
        0xff53_4d42, // CIFS
        0xfe53_4d42, // SMB2
        0x0102_1997, // 9P, which WSL 2 mounts Windows drives with
        0x6573_5546, // FUSE: sshfs, virtiofs, cloud drives
        0x786f_4256, // VirtualBox shared folders
        0x00c3_6400, // Ceph
        0x5346_414f, // AFS
    ];
    rustix::fs::statfs(path).is_ok_and(|stats| SILENT.contains(&(stats.f_type as u32)))
}

#[cfg(target_os = "macos")]
pub(super) fn is_remote(path: &Path) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    rustix::fs::statfs(path).is_ok_and(|stats| stats.f_flags & MNT_LOCAL == 0)
}

/// A mapped drive and `\\wsl$` both resolve to a UNC path.
#[cfg(windows)]
pub(super) fn is_remote(path: &Path) -> bool {
    use std::path::{Component, Prefix};
    let is_share = |prefix: Prefix| matches!(prefix, Prefix::UNC(..) | Prefix::VerbatimUNC(..));
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    matches!(real.components().next(), Some(Component::Prefix(prefix)) if is_share(prefix.kind()))
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
pub(super) fn is_remote(_: &Path) -> bool {
    true
}
