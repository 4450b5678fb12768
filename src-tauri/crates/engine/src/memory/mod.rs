//! What was tried, what failed and what fixed it. This room keeps nothing of its own: it asks [`crate::reads::Reads`].

mod account;
mod appearances;
mod briefing;
mod commit_ranking;
mod commits;
mod findings;
mod hints;
mod ranking;
mod recall;
mod scoring;
mod search;
mod stand_up;
mod taken_back;
mod why;
mod wording;

pub use briefing::briefing;
pub use hints::{Occasion, read_unhooked_session};
pub use ranking::index_sessions;
pub use recall::{NEAREST, Recall};
pub use search::{SearchHistory, search};
pub use stand_up::stand_up;
pub use why::{WhyLines, why};
