//! Whether git runs at all.

use std::path::Path;
use std::time::Duration;

use crate::Git;
use crate::error::{GitError, Result};

/// It answers at once, unless a virus scanner or a stuck drive holds it up.
const LIMIT: Duration = Duration::from_secs(20);

impl Git {
    /// What git calls itself, as in "git version 2.47.3". It runs in `folder`, which needs no repository.
    pub fn version(&self, folder: &Path) -> Result<String> {
        let version = self.job(folder, LIMIT).runs_no_programs().line(&["version"])?;
        if version.is_empty() {
            return Err(GitError::Failed { subcommand: "version".into(), output: "it gave no answer".into() });
        }
        Ok(version)
    }
}
