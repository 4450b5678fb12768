//! File systems that accept a watch and then say nothing about changes made from the other side.

use std::path::Path;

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
