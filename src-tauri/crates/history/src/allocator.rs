//! Makes glibc give freed memory back. Other systems' allocators do so by themselves.
#![cfg_attr(
    all(target_os = "linux", target_env = "gnu"),
    expect(unsafe_code, reason = "the allocator's controls have no safe wrapper")
)]

/// For a program to call before it starts any thread. Left to itself, glibc gives each thread a heap of its own, whose
/// gaps add up over the hours. It also raises its thresholds to the largest file that was read, and every heap then
/// keeps up to 64 MB that trimming does not reach.
pub fn tune_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, value) in
        [(libc::M_ARENA_MAX, 2), (libc::M_MMAP_THRESHOLD, 512 << 10), (libc::M_TRIM_THRESHOLD, 512 << 10)]
    {
        // SAFETY: `mallopt` sets a number under the allocator's own lock.
        unsafe { libc::mallopt(setting, value) };
    }
}

/// For the end of work that has freed much.
pub fn give_back_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` has no preconditions, and takes the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
