//! The system's limits on open files and processes.

use std::io;

/// Lets this process open as many files as a few thousand repositories need, as far as the system allows. A desktop
/// starts programs with 1,024 on Linux and 256 on macOS, where a tenth of the limit is all the folders that can be watched.
pub fn raise_open_files_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        /// macOS refuses more than this, its `OPEN_MAX`, even where the hard limit is infinite.
        const WANTED: u64 = 10_240;
        let limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.map_or(WANTED, |maximum| maximum.min(WANTED));
        if limit.current.is_some_and(|current| current < wanted)
            && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit })
        {
            tracing::warn!(%error, "could not raise the limit on open files");
        }
    }
}

/// Whether the system was out of descriptors, processes or memory. Such an error says nothing about the file or the
/// program that it was for, and a later attempt may succeed.
pub fn is_shortage(error: &io::Error) -> bool {
    #[cfg(unix)]
    let codes = {
        use rustix::io::Errno;
        [Errno::MFILE, Errno::NFILE, Errno::AGAIN].map(Errno::raw_os_error)
    };
    // ERROR_TOO_MANY_OPEN_FILES, ERROR_NO_SYSTEM_RESOURCES and ERROR_COMMITMENT_LIMIT.
    #[cfg(windows)]
    let codes = [4, 1450, 1455];
    error.kind() == io::ErrorKind::OutOfMemory || error.raw_os_error().is_some_and(|code| codes.contains(&code))
}
