//! Telling what the project's own git wrote from what someone edited.
//!
//! A [`Position`] notices what git has done since the last look. That becomes a list of [`steps::Step`]s, and
//! [`replay`] takes each file through them, from its last recorded version to the one on disk. What the steps
//! account for is git's, and the rest is an edit. [`lock`] tells whether git is still at work.
//!
//! The repository is only read, with commands that run none of its filters or hooks.

mod content;
mod course;
pub(crate) mod lock;
mod position;
mod query;
mod replay;
mod steps;

pub(crate) use position::Position;
pub(crate) use replay::{Folder, Stage, replay};
