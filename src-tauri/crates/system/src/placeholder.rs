//! Files whose content lies only in the cloud, as OneDrive and iCloud leave them.

use std::{fs::Metadata, path::Path};

/// Whether reading this file, or listing this folder, would download it. Looking at its metadata does not.
pub fn is_placeholder(metadata: &Metadata) -> bool {
    #[cfg(windows)]
    {
        // FILE_ATTRIBUTE_OFFLINE, FILE_ATTRIBUTE_RECALL_ON_OPEN and FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS. A folder that
        // has one may still hold files that are here.
        const NOT_HERE: u32 = 0x1000 | 0x4_0000 | 0x40_0000;
        !metadata.is_dir() && std::os::windows::fs::MetadataExt::file_attributes(metadata) & NOT_HERE != 0
    }
    #[cfg(target_os = "macos")]
    {
        const SF_DATALESS: u32 = 0x4000_0000;
        std::os::macos::fs::MetadataExt::st_flags(metadata) & SF_DATALESS != 0
    }
    #[cfg(not(any(windows, target_os = "macos")))]
    {
        let _ = metadata;
        false
    }
}

/// The same for what stands at `path`. Where the system has no placeholders, the disk is not asked.
pub fn is_placeholder_at(path: &Path) -> bool {
    cfg!(any(windows, target_os = "macos")) && path.symlink_metadata().is_ok_and(|it| is_placeholder(&it))
}
