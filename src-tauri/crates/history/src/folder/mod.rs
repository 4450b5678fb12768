//! The watched folder: which of its files count, and how they differ from the last snapshot.

pub(crate) mod cache;
pub(crate) mod index;
pub(crate) mod project;
pub(crate) mod read;
pub(crate) mod rules;
pub(crate) mod scan;
pub(crate) mod stamp;
pub(crate) mod walk;
