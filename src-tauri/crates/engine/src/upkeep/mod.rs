//! Keeps histories sound and bounded, and finds new repositories and worktrees.

use crate::{Engine, Error, Result, api::*};

#[derive(Default)]
pub struct State {}

pub fn start(_: &Engine) {}

pub fn settings_changed(_: &Engine) {}

pub fn repos_changed(_: &Engine) {}

pub fn problems(_: &Engine) -> Vec<String> {
    Vec::new()
}

pub fn compact(_: &Engine, _: Compact) -> Result<Compacted> {
    Err(Error::new("this build cannot compact"))
}

pub fn purge(_: &Engine, _: Purge) -> Result<Purged> {
    Err(Error::new("this build cannot purge"))
}

pub fn doctor(_: &Engine, _: Doctor) -> Result<Diagnosis> {
    Err(Error::new("this build has no doctor"))
}
