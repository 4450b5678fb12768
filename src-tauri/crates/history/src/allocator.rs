//! Makes glibc give freed memory back. Other systems' allocators do so by themselves.
#![cfg_attr(
    all(target_os = "linux", target_env = "gnu"),
    expect(unsafe_code, reason = "the allocator's controls have no safe wrapper")
)]

/// Left to itself, glibc raises its thresholds to the largest file that was read, and every thread's heap then keeps
/// up to 64 MB where [`trim`] does not reach.
pub(crate) fn fix_thresholds() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for threshold in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: `mallopt` sets a number under the allocator's own lock.
        unsafe { libc::mallopt(threshold, 512 << 10) };
    }
}

pub(crate) fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` has no preconditions, and takes the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
