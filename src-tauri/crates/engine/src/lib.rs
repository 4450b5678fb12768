//! Repositories, sessions, memory, actions and settings behind one API.

pub mod api;
mod config;
pub mod connect;
mod error;
pub mod home;

pub use error::{Error, Result};
pub use home::Home;
