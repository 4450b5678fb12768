use std::{
    io,
    path::{Path, PathBuf},
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not {step} {}", path.display())]
    File { step: &'static str, path: PathBuf, source: io::Error },
    #[error("git failed")]
    Git(#[from] belay_system::GitFailure),
    #[error("there is no loss {0}")]
    NoSuchLoss(String),
    #[error("{0} changed since the preview")]
    Stale(String),
    #[error("the spare of {0} is damaged")]
    Damaged(String),
}

pub(crate) trait During<T> {
    /// Names the step and the path.
    fn during(self, step: &'static str, path: &Path) -> Result<T>;
}

impl<T> During<T> for io::Result<T> {
    fn during(self, step: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { step, path: path.to_owned(), source })
    }
}
