//! The tools that read files, diffs and git, and what all reads share: points in history and the token budget.

mod budget;
mod git;
mod list;
mod patches;
mod patterns;
mod point;
mod read;
mod search;
mod steps;
mod time;
mod view;
mod what_changed;

pub use budget::{BYTES_PER_TOKEN, Budget};
pub use git::{git_command, owner_git};
pub use list::list_files;
pub use patches::Patches;
pub use point::resolve;
pub use read::read_file;
pub use search::search_files;
pub use steps::{changes_in, snapshots_between};
pub use time::Edge;
pub use what_changed::what_changed;
