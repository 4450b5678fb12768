//! Works out what a command would destroy. It reads the disk, within a time limit, and runs and writes nothing.
//!
//! [`foresee`] follows a line as its shell would, and gives its [`Effect`]s. [`weigh`] looks at what lies at those paths,
//! asks the caller's [`Holdings`] what could come back, and gives the [`Danger`]s that are left.
//!
//! It is made for mistakes. It takes every branch of a line as if it ran, and does not see into scripts or programs.
//!
//! | module | job |
//! |---|---|
//! | `bash`, `powershell` | Follow a line: its pipes, loops, variables and functions |
//! | `words` | Expands a word of bash |
//! | `programs` | What each known program does with its arguments |
//! | `rehearsal` | What the line has done so far |
//! | `danger` | [`weigh`] |
//! | `disk` | Paths, patterns and folders' entries |

mod bash;
mod danger;
mod disk;
mod powershell;
mod programs;
mod rehearsal;
mod words;

use std::{collections::BTreeMap, path::PathBuf, time::Instant};

pub use danger::{Danger, Holding, Holdings, LostFiles, is_disposable, weigh};
pub use disk::real_path;
use rehearsal::Rehearsal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Bash,
    PowerShell,
}

/// Where a command would run. All paths are absolute.
#[derive(Clone, Debug)]
pub struct Surroundings {
    pub cwd: PathBuf,
    pub user_home: PathBuf,
    /// A variable that is not here counts as unknown, and not as empty: the shell may have it.
    pub variables: BTreeMap<String, String>,
    /// Folders for temporary files.
    pub temporary: Vec<PathBuf>,
    /// Belay's own data, settings and hooks.
    pub protected: Vec<PathBuf>,
    /// When to stop looking at the disk. What is not known by then is reported as unclear.
    pub deadline: Instant,
}

/// Each path is absolute, with the links before its last name followed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// With all that is beneath it.
    Delete(PathBuf),
    Overwrite(PathBuf),
    /// It is added to, edited or moved away, and none of it is lost.
    Alter(PathBuf),
    /// `program` destroys something that could not be worked out, perhaps known to lie `within` a folder.
    Unclear {
        program: String,
        within: Option<PathBuf>,
    },
    /// Harm to something other than files, as a sentence.
    Harm(String),
}

/// All that `line` may do to what exists now.
pub fn foresee(line: &str, dialect: Dialect, surroundings: &Surroundings) -> Vec<Effect> {
    let mut rehearsal = Rehearsal::new(surroundings, programs::is_destroyer_named_in(line));
    match dialect {
        Dialect::Bash => rehearsal.bash(line, None),
        Dialect::PowerShell => rehearsal.powershell(line),
    };
    if rehearsal.is_cut_short && rehearsal.may_destroy {
        rehearsal.unclear("this command", None);
    }
    rehearsal.effects.into_iter().collect()
}
