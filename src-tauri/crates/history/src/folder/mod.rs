//! The watched folder: which of its files count, and how they differ from the last snapshot.

pub(crate) mod cache;
pub(crate) mod index;
mod listing;
mod placeholder;
pub(crate) mod project;
pub(crate) mod read;
pub(crate) mod rules;
pub(crate) mod scan;
pub(crate) mod spelling;
pub(crate) mod stamp;
mod tracked;
pub(crate) mod walk;
mod without_git;
