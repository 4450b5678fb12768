use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A temporary folder named `project`, with a user's home of its own beside it.
pub struct Project {
    _temp: TempDir,
    base: PathBuf,
    root: PathBuf,
}

impl Project {
    /// An empty plain folder.
    pub fn empty() -> Self {
        let temp = tempfile::tempdir().unwrap();
        let base = dunce::canonicalize(temp.path()).unwrap();
        let root = base.join("project");
        fs::create_dir(&root).unwrap();
        fs::create_dir(base.join("home")).unwrap();
        let config = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n\
                      [gc]\nauto = 0\n[maintenance]\nauto = false\n";
        fs::write(base.join("home/.gitconfig"), config).unwrap();
        Self { _temp: temp, base, root }
    }

    /// A plain folder holding `files`.
    pub fn with<P: AsRef<Path>, C: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, C)>) -> Self {
        let project = Self::empty();
        for (path, content) in files {
            project.write(path, content);
        }
        project
    }

    /// Makes the folder a git repository on `main`, with its files in a first commit.
    pub fn committed(self) -> Self {
        self.git(&["init", "-q"]);
        self.commit("First commit");
        self
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// A path outside the project that goes away with it. Nothing is created there.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.base.join(name)
    }

    /// The folder that git takes for the user's home.
    pub fn home(&self) -> PathBuf {
        self.beside("home")
    }

    /// Writes a file, creating its folders.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Removes a file, a link or a whole folder.
    pub fn remove(&self, path: impl AsRef<Path>) -> &Self {
        let path = self.path(path);
        let is_dir = path.symlink_metadata().unwrap().is_dir();
        // Under Wine, a deleted file keeps its name for as long as the recorder is reading it.
        crate::wait_for(&format!("{} to be gone", path.display()), || {
            let _ = if is_dir { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
            path.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
        });
        self
    }

    pub fn rename(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> &Self {
        let to = self.path(to);
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::rename(self.path(from), to).unwrap();
        self
    }

    #[cfg(unix)]
    pub fn symlink(&self, path: impl AsRef<Path>, target: impl AsRef<Path>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
        self
    }

    #[cfg(unix)]
    pub fn chmod(&self, path: impl AsRef<Path>, mode: u32) -> &Self {
        fs::set_permissions(self.path(path), std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
        self
    }

    /// Makes a named pipe, which blocks whoever opens it.
    #[cfg(unix)]
    pub fn pipe(&self, path: impl AsRef<Path>) -> &Self {
        assert!(Command::new("mkfifo").arg(self.path(path)).status().unwrap().success());
        self
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    /// The environment that keeps git away from the user's own settings.
    pub fn git_env(&self) -> Vec<(OsString, OsString)> {
        let home = self.home();
        vec![
            ("XDG_CONFIG_HOME".into(), home.join(".config").into()),
            ("GIT_CONFIG_GLOBAL".into(), home.join(".gitconfig").into()),
            ("GIT_CONFIG_NOSYSTEM".into(), "1".into()),
            ("GIT_CEILING_DIRECTORIES".into(), self.base.clone().into()),
            ("HOME".into(), home.into()),
        ]
    }

    /// The system's git, ready to run in the project.
    pub fn git_command(&self) -> Command {
        let mut command = Command::new("git");
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_")) {
            command.env_remove(name);
        }
        command.current_dir(if self.root.is_dir() { &self.root } else { &self.base }).envs(self.git_env());
        command
    }

    /// Runs git in the project and gives its output, without the last line end. Panics if git fails.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let output = self.git_command().args(args).output().unwrap();
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(output.status.success(), "git {args:?} failed: {stdout}{stderr}");
        stdout.trim_end_matches('\n').to_owned()
    }

    /// Like [`Self::git`], on another git directory such as a history.
    #[track_caller]
    pub fn git_in(&self, git_dir: &Path, args: &[&str]) -> String {
        self.git(&[&["--git-dir", git_dir.to_str().unwrap()], args].concat())
    }

    /// Commits everything in the project's own repository.
    #[track_caller]
    pub fn commit(&self, message: &str) -> &Self {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self
    }
}
