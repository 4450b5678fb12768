//! Keeping a history small and sound. The long part of each job runs beside recording, and takes the writer only
//! for a moment at its end.

mod packing;
pub(crate) mod purge;
pub(crate) mod repair;
mod rewrite;
pub(crate) mod thin;
