//! Spares of files: which files get one, where their content lies, and which changes are losses.

mod content;
mod find;
mod generated;
mod judge;
mod risk;
mod update;

pub use find::{Candidates, Lack};
pub use generated::is_generated;
pub use risk::AtRisk;
pub(crate) use {content::beginning, judge::lines};
