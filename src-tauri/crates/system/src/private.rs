//! Files and folders that only this user can open.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Creates the folder if need be, and closes it to other users.
/// On Windows, folders inherit the access list of the user's profile, which is private already.
pub fn make_private_dir(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// Options that create a file which only this user can open.
pub fn private_file() -> fs::OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}
