//! What the project's own git says about a folder: what it tracks, and which ignore files lie outside the folder.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::cache;
use super::rules::IgnoreFile;
use super::spelling::Spelling;
use super::stamp::{Stamp, mix_bytes};
use super::tracked::Tracked;
use super::without_git::{self, Setting};
use crate::error::During;
use crate::path::{join, os_path, with_folders};
use crate::system_git::{Git, answer};
use crate::{Result, Store};

const SETTINGS: &str = r"^core\.(excludesfile|ignorecase|precomposeunicode)$";

pub(crate) type Env = [(OsString, OsString)];

/// Files whose change means that something read from them is out of date.
#[derive(Clone, Default)]
pub(crate) struct Sources(Vec<(PathBuf, Stamp)>);

impl Sources {
    /// Call before reading the file, so that a change during the read is noticed.
    pub fn add(&mut self, path: PathBuf) -> &Path {
        let stamp = Stamp::at(&path);
        &self.0.push_mut((path, stamp)).0
    }

    pub fn have_changed(&self) -> bool {
        self.0.iter().any(|(path, stamp)| Stamp::at(path) != *stamp)
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct GitDirs {
    pub own: PathBuf,
    /// Shared by all worktrees.
    pub common: PathBuf,
}

/// The watched folder's repository, or one nested in it. A plain folder has one with no `dirs`.
#[derive(Default)]
pub(crate) struct Project {
    dirs: Option<GitDirs>,
    /// The way from the repository's top down to the folder, with a closing `/` unless it is empty.
    prefix: Vec<u8>,
    has_dot_git: bool,
    pub spelling: Spelling,
    /// Weakest first: the global ignore file, `info/exclude`, and the ignore files above the folder.
    pub outer_ignores: Vec<IgnoreFile>,
    /// Why git will not work with the repository. Its rules are then read from its files.
    pub refusal: Option<String>,
    tracked: Tracked,
    /// Why these could be read neither by git nor from the files.
    unread_index: Option<String>,
    unread_settings: Option<String>,
    settings: Sources,
    index: Sources,
}

impl Project {
    /// `path` is where `folder` lies within the watched root. It fails if git gives no answer at all.
    pub fn read(folder: &Path, path: &[u8], env: &Env) -> Result<Self> {
        let mut project = Self::without_tracked(folder, path, env)?;
        project.read_tracked(folder, env)?;
        Ok(project)
    }

    /// The root's repository at a start. If git's index is the one that was [saved](Self::save), it is not read.
    pub fn resume(root: &Path, env: &Env, store: &Store) -> Result<Self> {
        let (mut project, mut index) = (Self::without_tracked(root, b"", env)?, Sources::default());
        if let Some(dirs) = &project.dirs {
            index.add(dirs.own.join("index"));
        }
        match project.digest_of(&index).and_then(|digest| cache::load_tracked(store, digest)) {
            Some(packed) => (project.tracked, project.index) = (Tracked::from_packed(packed, project.spelling), index),
            None => drop(project.read_tracked(root, env)?),
        }
        Ok(project)
    }

    /// Keeps the tracked paths for the next start.
    pub fn save(&self, store: &Store) -> Result<()> {
        let digest = self.digest_of(&self.index).filter(|_| self.unread_index.is_none());
        digest.map_or(Ok(()), |digest| cache::save_tracked(store, digest, self.tracked.packed()))
    }

    /// Of all that the tracked paths depend on. There is none if git has no index.
    fn digest_of(&self, index: &Sources) -> Option<u64> {
        let (_, stamp) = index.0.first().filter(|(_, stamp)| *stamp != Stamp::UNKNOWN)?;
        Some(mix_bytes(stamp.0, &self.prefix))
    }

    fn without_tracked(folder: &Path, path: &[u8], env: &Env) -> Result<Self> {
        let mut project = Self { has_dot_git: folder.join(".git").exists(), ..Self::default() };
        project.find_repository(folder, env)?;
        project.read_settings(folder, path, env)?;
        project.read_ignores_above(folder)?;
        Ok(project)
    }

    /// Where the repository's data lies, if git can be asked about it.
    pub fn dirs(&self) -> Option<&GitDirs> {
        self.dirs.as_ref().filter(|_| self.refusal.is_none())
    }

    pub fn tracked(&self) -> &Tracked {
        &self.tracked
    }

    /// Why some of the rules are not known.
    pub fn unread(&self) -> Option<&str> {
        self.unread_index.as_deref().or(self.unread_settings.as_deref())
    }

    fn find_repository(&mut self, folder: &Path, env: &Env) -> Result<()> {
        let query = ["rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-prefix"];
        match answer(Git::in_project(folder, env).run(&query))? {
            Ok(output) => {
                let mut lines = output.lines();
                let mut dir = || folder.join(os_path(lines.next().unwrap_or_default()));
                self.dirs = Some(GitDirs { own: dir(), common: dir() });
                self.prefix = lines.next().unwrap_or_default().to_vec();
            }
            Err(refusal) => {
                // A repository that is still being created or cloned gets these soon.
                for name in [".git", ".git/HEAD", ".git/config"] {
                    self.settings.add(folder.join(name));
                }
                if !refusal.contains("not a git repository")
                    && let Some((dirs, prefix)) = without_git::find_repository(folder)
                {
                    (self.dirs, self.prefix, self.refusal) = (Some(dirs), prefix, Some(refusal));
                }
            }
        }
        Ok(())
    }

    fn read_settings(&mut self, folder: &Path, path: &[u8], env: &Env) -> Result<()> {
        let variable = |name: &str| {
            let given = env.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone());
            given.or_else(|| std::env::var_os(name)).filter(|value| !value.is_empty()).map(PathBuf::from)
        };
        let home = variable("HOME").or_else(std::env::home_dir).unwrap_or_default();
        let user = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("git");
        let common = self.dirs.as_ref().map(|dirs| dirs.common.clone());
        let global = variable("GIT_CONFIG_GLOBAL").unwrap_or_else(|| home.join(".gitconfig"));
        let files = [user.join("config"), global].into_iter().chain(common.iter().map(|dir| dir.join("config")));
        let files: Vec<_> = files.map(|file| self.settings.add(file).to_owned()).collect();
        let mut global_ignore = user.join("ignore");
        for (key, value) in self.ask_for_settings(folder, &files, env)? {
            let is_on = || git2::Config::parse_bool(value.clone()).unwrap_or(false);
            match (&key[..], value.strip_prefix(b"~/")) {
                (b"core.excludesfile", Some(in_home)) => global_ignore = home.join(os_path(in_home)),
                (b"core.excludesfile", None) => global_ignore = folder.join(os_path(&value)),
                (b"core.ignorecase", _) => self.spelling.ignores_case = is_on(),
                _ => self.spelling.precomposes = is_on(),
            }
        }
        for file in [global_ignore].into_iter().chain(common.map(|dir| dir.join("info/exclude"))) {
            let file = self.read_ignore_file(file, path)?;
            self.outer_ignores.push(file);
        }
        Ok(())
    }

    /// Each of the [`SETTINGS`] with its value. A later one wins.
    fn ask_for_settings(&mut self, folder: &Path, files: &[PathBuf], env: &Env) -> Result<Vec<Setting>> {
        let query = ["config", "-z", "--type=path", "--get-regexp", SETTINGS];
        // In a repository that it refuses, git would answer with the user's settings alone.
        if self.refusal.is_none()
            && let Ok(output) = answer(Git::in_project(folder, env).may_say_no().run(&query))?
        {
            let settings = output.split_str("\0").filter_map(|setting| setting.split_once_str("\n"));
            return Ok(settings.map(|(key, value)| (key.to_vec(), value.to_vec())).collect());
        }
        Ok(without_git::settings(files, SETTINGS).unwrap_or_else(|error| {
            self.unread_settings = Some(format!("git's settings cannot be read ({})", error.message()));
            Vec::new()
        }))
    }

    /// As in git, one that is missing or closed to this user is empty.
    fn read_ignore_file(&mut self, file: PathBuf, folder: &[u8]) -> Result<IgnoreFile> {
        use ErrorKind::{IsADirectory, NotADirectory, NotFound, PermissionDenied};
        let file = self.settings.add(file);
        let text = match std::fs::read(file) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | IsADirectory | PermissionDenied) => vec![],
            Err(error) if !belay_system::is_shortage(&error) => {
                self.unread_settings = Some(format!("{} cannot be read ({error})", file.display()));
                Vec::new()
            }
            other => other.during("read", file)?,
        };
        Ok(IgnoreFile::new(text, folder, self.spelling.ignores_case))
    }

    /// For one package of a larger repository.
    fn read_ignores_above(&mut self, folder: &Path) -> Result<()> {
        let prefix = self.prefix.clone();
        let Some(package) = prefix.strip_suffix(b"/") else { return Ok(()) };
        self.outer_ignores.iter_mut().for_each(|file| file.lead_in = prefix.to_vec());
        let starts: Vec<_> = [0].into_iter().chain(package.find_iter("/").map(|slash| slash + 1)).collect();
        let above: Vec<_> = folder.ancestors().skip(1).take(starts.len()).collect();
        for (start, above) in starts.into_iter().zip(above.into_iter().rev()) {
            let mut file = self.read_ignore_file(above.join(".gitignore"), b"")?;
            file.lead_in = prefix[start..].to_vec();
            self.outer_ignores.push(file);
        }
        let is_ignored = |path: &[u8]| {
            let applies = |file: &IgnoreFile| file.verdict_on(path.get(prefix.len() - file.lead_in.len()..)?, true);
            self.outer_ignores.iter().rev().find_map(applies) == Some(true)
        };
        if with_folders(package).any(is_ignored) {
            // The person asked for this folder although the repository around it ignores it, as one that holds
            // a home folder's dotfiles does. That repository's rules would leave nothing to record.
            self.outer_ignores.truncate(1);
            self.outer_ignores[0].lead_in.clear();
            (self.dirs, self.refusal) = (None, None);
        }
        Ok(())
    }

    /// Reads git's index, and gives the paths that git began or ceased to track. After an error it is still due.
    fn read_tracked(&mut self, folder: &Path, env: &Env) -> Result<Vec<Vec<u8>>> {
        let Some(dirs) = &self.dirs else { return Ok(Vec::new()) };
        let mut index = Sources::default();
        let file = index.add(dirs.own.join("index"));
        let listed = match &self.refusal {
            Some(refusal) => Err(refusal.clone()),
            None => answer(Git::in_project(folder, env).run(&["ls-files", "-z"]))?,
        };
        let tracked = match listed {
            Ok(text) => Ok(Tracked::new(text.split_str("\0").filter(|path| !path.is_empty()), self.spelling)),
            Err(_) => without_git::tracked(file, &self.prefix, self.spelling),
        };
        let describe = |error: &git2::Error| format!("{} cannot be read ({})", file.display(), error.message());
        self.unread_index = tracked.as_ref().err().map(describe);
        let is_first = std::mem::replace(&mut self.index, index).0.is_empty();
        let old = tracked.ok().map(|tracked| std::mem::replace(&mut self.tracked, tracked));
        Ok(old.filter(|_| !is_first).map(|old| old.difference(&self.tracked)).unwrap_or_default())
    }

    /// Catches up with git's own files, and gives the paths within the root that must be judged again.
    pub fn refresh(&mut self, folder: &Path, path: &[u8], env: &Env) -> Result<Vec<Vec<u8>>> {
        let must_start_over = self.settings.have_changed()
            || self.has_dot_git != folder.join(".git").exists()
            || (self.unread_index.is_some() && self.index.have_changed());
        if must_start_over {
            *self = Self::read(folder, path, env)?;
            Ok(vec![path.to_vec()])
        } else if self.index.have_changed() {
            Ok(self.read_tracked(folder, env)?.iter().map(|file| join(path, file)).collect())
        } else {
            Ok(Vec::new())
        }
    }
}
