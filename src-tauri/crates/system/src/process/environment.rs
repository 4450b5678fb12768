use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// The variables that programs are run with, and the PATH in which they are found.
#[derive(Clone, Default)]
pub struct Environment(Vec<(OsString, OsString)>);

/// Shows names only, since values may be secrets.
impl std::fmt::Debug for Environment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.iter().map(|(name, _)| name)).finish()
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        variables.into_iter().fold(Self::default(), |all, (name, value)| all.with(name, value))
    }
}

impl Environment {
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.iter().find(|(known, _)| same_name(known, name.as_ref())).map(|(_, value)| value)
    }

    #[must_use]
    pub fn with(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        let name = name.into();
        self.0.retain(|(known, _)| !same_name(known, &name));
        self.0.push((name, value.into()));
        self
    }

    /// A copy without the variables whose names `unwanted` picks.
    #[must_use]
    pub fn without(&self, unwanted: impl Fn(&str) -> bool) -> Self {
        Self(self.0.iter().filter(|(name, _)| !unwanted(&name.to_string_lossy())).cloned().collect())
    }

    /// The full path of the program that PATH gives for a bare name. On Windows `npm` finds `npm.cmd`.
    ///
    /// Relative entries of PATH are skipped: they would find whatever lies in the working folder.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        self.find_all(name).next()
    }

    /// As [`Self::find`], but never a program that lies in `project` or is a link into it.
    pub fn find_outside(&self, name: &str, project: &Path) -> Option<PathBuf> {
        self.with_path_outside(project).find_all(name).find(|program| lies_outside(program, project))
    }

    /// A copy whose PATH has only absolute folders that lie outside `project`.
    #[must_use]
    pub fn with_path_outside(&self, project: &Path) -> Self {
        let folders = self.folders().filter(|folder| lies_outside(folder, project));
        self.clone().with("PATH", std::env::join_paths(folders).unwrap_or_default())
    }

    fn find_all(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        self.folders().filter_map(move |folder| which::which_in(folder.join(name), None::<&OsStr>, &folder).ok())
    }

    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        std::env::split_paths(self.get("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute())
    }

    /// Takes in the login shell's variables, and puts its PATH in front of the inherited one. This starts the shell, so
    /// call it once; if the shell fails or hangs, nothing changes. On Windows the desktop has them all already.
    #[must_use]
    pub fn with_login_shell(self) -> Self {
        #[cfg(unix)]
        if let Some(login) = super::login::variables(&self) {
            let mut folders: Vec<PathBuf> = Vec::new();
            for folder in login.folders().chain(self.folders()) {
                if !folders.contains(&folder) {
                    folders.push(folder);
                }
            }
            let path = std::env::join_paths(folders).unwrap_or_default();
            return Self::from_iter(self.0.into_iter().chain(login.0)).with("PATH", path);
        }
        self
    }

    /// As [`Self::with_login_shell`], but takes in only PATH.
    #[must_use]
    pub fn with_login_path(self) -> Self {
        match self.clone().with_login_shell().get("PATH") {
            Some(path) => self.with("PATH", path),
            None => self,
        }
    }
}

fn same_name(a: &OsStr, b: &OsStr) -> bool {
    if cfg!(windows) { a.eq_ignore_ascii_case(b) } else { a == b }
}

fn lies_outside(path: &Path, project: &Path) -> bool {
    matches!((dunce::canonicalize(path), dunce::canonicalize(project)), (Ok(path), Ok(project)) if !path.starts_with(&project))
}
