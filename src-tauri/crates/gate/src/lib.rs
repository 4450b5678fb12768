//! The path sandbox, approval tokens, journalled writes and the command runner.

pub mod process;

pub use process::{Captured, Ending, Environment, Excerpt, Finished, Process, ProcessError, Stop};
