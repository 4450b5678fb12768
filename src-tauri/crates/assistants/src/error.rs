use std::fmt;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an assistant's settings could not be read or changed, in words for the person.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    pub next_step: Option<&'static str>,
}

impl Error {
    /// For `map_err`: names the step and the path.
    pub(crate) fn file<E: fmt::Display>(step: &str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self { message: format!("could not {step} {}: {cause}", path.display()), next_step: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
