//! Allow-listed reads and approved commits, through the system's git.
