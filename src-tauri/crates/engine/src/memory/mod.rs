//! What was tried, what failed and what fixed it.

mod briefing;
mod hooks;
mod ranking;
mod recall;
mod record;
mod search;
mod sightings;
mod vocabulary;

pub use hooks::{Hooks, hook};
pub use ranking::{forget_texts, index_sessions};
pub use recall::recall;
pub use search::{search, search_history};
pub use vocabulary::words;
