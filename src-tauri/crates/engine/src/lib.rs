//! Repositories, sessions, memory, actions and settings behind one API.

pub mod api;
mod config;
mod error;
pub mod home;

pub use error::{Error, Result};
pub use home::Home;
