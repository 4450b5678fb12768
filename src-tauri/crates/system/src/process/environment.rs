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

    /// Puts the login shell's PATH in front of the inherited one. A desktop starts programs with a bare PATH, which
    /// lacks what nvm, Homebrew or rustup add. This starts the shell, so call it once; if the shell fails or hangs,
    /// the inherited PATH stays. Windows has no such difference.
    #[must_use]
    pub fn with_login_path(self) -> Self {
        let Some(login) = self.login_path() else { return self };
        let mut folders: Vec<PathBuf> = Vec::new();
        for folder in std::env::split_paths(&login).chain(self.folders()) {
            if folder.is_absolute() && !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        match std::env::join_paths(folders) {
            Ok(path) => self.with("PATH", path),
            Err(_) => self,
        }
    }

    #[cfg(unix)]
    #[expect(clippy::disallowed_methods, reason = "the user's own shell, in no project")]
    fn login_path(&self) -> Option<OsString> {
        use std::os::unix::ffi::OsStrExt;

        use bstr::ByteSlice;

        /// Start-up files print greetings, which must not be taken for the PATH.
        const MARK: &str = "-belay-path-";
        /// Start-up files may wait for a key, or for the network.
        const PATIENCE: std::time::Duration = std::time::Duration::from_secs(10);

        // Interactive too, because version managers install themselves in .bashrc and .zshrc.
        let script = format!("echo x{MARK}; /usr/bin/printenv PATH; echo x{MARK}");
        let shell = super::Process::new(self.get("SHELL")?, self).args(["-i", "-l", "-c", &script]).timeout(PATIENCE);
        let output = shell.capture(1 << 20).inspect_err(|error| tracing::warn!(%error, "no login PATH")).ok()?;
        let path = output.stdout.split_str(&format!("x{MARK}")).nth(1)?.trim_ascii().to_owned();
        Some(OsStr::from_bytes(&path).to_owned())
    }

    #[cfg(not(unix))]
    fn login_path(&self) -> Option<OsString> {
        None
    }
}

fn same_name(a: &OsStr, b: &OsStr) -> bool {
    if cfg!(windows) { a.eq_ignore_ascii_case(b) } else { a == b }
}

fn lies_outside(path: &Path, project: &Path) -> bool {
    matches!((dunce::canonicalize(path), dunce::canonicalize(project)), (Ok(path), Ok(project)) if !path.starts_with(&project))
}
