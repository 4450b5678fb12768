//! What the project's own git says about a folder: what it tracks, and which ignore files lie outside the folder.

use std::cmp::Ordering;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::rules::IgnoreFile;
use super::stamp::Stamp;
use crate::path::{join, os_path, with_folders};
use crate::system_git::Git;
use crate::{Error, Result};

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
    pub dirs: Option<GitDirs>,
    pub has_dot_git: bool,
    pub ignores_case: bool,
    /// Weakest first: the global ignore file, `info/exclude`, and the ignore files above the folder.
    pub outer_ignores: Vec<IgnoreFile>,
    /// Why git could not be asked, if there is a repository that it should have read.
    pub problem: Option<String>,
    pub tracked: Tracked,
    settings: Sources,
    index: Sources,
}

impl Project {
    /// `path` is where `folder` lies within the watched root.
    pub fn read(folder: &Path, path: &[u8], env: &Env) -> Self {
        let mut project = Self { has_dot_git: folder.join(".git").exists(), ..Self::default() };
        let git = || Git::in_project(folder, env);
        let mut prefix = Vec::new();
        match git().run(&["rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-prefix"]) {
            Ok(output) => {
                let mut lines = output.lines();
                let mut dir = || folder.join(os_path(lines.next().unwrap_or_default()));
                project.dirs = Some(GitDirs { own: dir(), common: dir() });
                prefix = lines.next().unwrap_or_default().to_vec();
            }
            Err(error) => {
                // A repository that is still being created or cloned gets these soon.
                for name in [".git", ".git/HEAD", ".git/config"] {
                    project.settings.add(folder.join(name));
                }
                let is_plain = matches!(&error, Error::Git { message, .. } if message.contains("not a git repository"));
                project.problem = (!is_plain).then(|| error.to_string());
            }
        }
        project.read_settings(folder, path, env);
        project.read_ignores_above(folder, &prefix);
        project.read_tracked(folder, env);
        project
    }

    fn read_settings(&mut self, folder: &Path, path: &[u8], env: &Env) {
        let variable = |name: &str| {
            let given = env.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone());
            given.or_else(|| std::env::var_os(name)).filter(|value| !value.is_empty()).map(PathBuf::from)
        };
        let home = variable("HOME").or_else(std::env::home_dir).unwrap_or_default();
        let user = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("git");
        let common = self.dirs.as_ref().map(|dirs| dirs.common.clone());
        let global = variable("GIT_CONFIG_GLOBAL").unwrap_or_else(|| home.join(".gitconfig"));
        for config in [global, user.join("config")].into_iter().chain(common.iter().map(|dir| dir.join("config"))) {
            self.settings.add(config);
        }
        let mut global_ignore = user.join("ignore");
        let query = ["config", "-z", "--type=path", "--get-regexp", r"^core\.(excludesfile|ignorecase)$"];
        // Git fails when neither is set.
        for setting in Git::in_project(folder, env).run(&query).unwrap_or_default().split_str("\0") {
            match setting.split_once_str("\n") {
                Some((b"core.excludesfile", file)) => global_ignore = folder.join(os_path(file)),
                Some((_, value)) => {
                    self.ignores_case = matches!(&value.to_ascii_lowercase()[..], b"true" | b"yes" | b"on" | b"1")
                }
                None => {}
            }
        }
        for file in [global_ignore].into_iter().chain(common.map(|dir| dir.join("info/exclude"))) {
            let text = std::fs::read(self.settings.add(file)).unwrap_or_default();
            self.outer_ignores.push(IgnoreFile::new(text, path, self.ignores_case));
        }
    }

    /// For one package of a larger repository; `prefix` leads from that repository's top to `folder`.
    fn read_ignores_above(&mut self, folder: &Path, prefix: &[u8]) {
        let Some(package) = prefix.strip_suffix(b"/") else { return };
        self.outer_ignores.iter_mut().for_each(|file| file.lead_in = prefix.to_vec());
        let starts: Vec<_> = [0].into_iter().chain(package.find_iter("/").map(|slash| slash + 1)).collect();
        let above: Vec<_> = folder.ancestors().skip(1).take(starts.len()).collect();
        for (start, above) in starts.into_iter().zip(above.into_iter().rev()) {
            let text = std::fs::read(self.settings.add(above.join(".gitignore"))).unwrap_or_default();
            let mut file = IgnoreFile::new(text, b"", self.ignores_case);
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
            self.dirs = None;
        }
    }

    /// Reads git's index, and gives the paths that git began or ceased to track.
    fn read_tracked(&mut self, folder: &Path, env: &Env) -> Vec<Vec<u8>> {
        let Some(dirs) = &self.dirs else { return Vec::new() };
        self.index = Sources::default();
        self.index.add(dirs.own.join("index"));
        match Tracked::read(folder, env) {
            Ok(tracked) => {
                self.problem = None;
                std::mem::replace(&mut self.tracked, tracked).difference(&self.tracked)
            }
            Err(error) => {
                self.problem = Some(error.to_string());
                Vec::new()
            }
        }
    }

    /// Catches up with git's own files, and gives the paths within the root that must be judged again.
    pub fn refresh(&mut self, folder: &Path, path: &[u8], env: &Env) -> Vec<Vec<u8>> {
        if self.settings.have_changed() || self.has_dot_git != folder.join(".git").exists() {
            *self = Self::read(folder, path, env);
            vec![path.to_vec()]
        } else if self.index.have_changed() {
            self.read_tracked(folder, env).iter().map(|file| join(path, file)).collect()
        } else {
            Vec::new()
        }
    }
}

/// The paths in git's index, sorted, in one allocation.
#[derive(Default)]
pub(crate) struct Tracked {
    text: Vec<u8>,
    spans: Vec<(u32, u32)>,
}

impl Tracked {
    fn read(folder: &Path, env: &Env) -> Result<Self> {
        let mut text = Git::in_project(folder, env).run(&["ls-files", "-z"])?;
        text.shrink_to_fit();
        let mut start = 0;
        let mut spans: Vec<_> =
            text.find_iter("\0").map(|end| (std::mem::replace(&mut start, end as u32 + 1), end as u32)).collect();
        spans.shrink_to_fit();
        Ok(Self { text, spans })
    }

    fn path(&self, (start, end): (u32, u32)) -> &[u8] {
        &self.text[start as usize..end as usize]
    }

    fn first_from(&self, path: &[u8]) -> Option<&[u8]> {
        self.spans.get(self.spans.partition_point(|span| self.path(*span) < path)).map(|span| self.path(*span))
    }

    /// True for a file or a submodule.
    pub fn has(&self, path: &[u8]) -> bool {
        self.first_from(path) == Some(path)
    }

    pub fn has_any_in(&self, folder: &[u8]) -> bool {
        let prefix = join(folder, b"");
        self.first_from(&prefix).is_some_and(|path| path.starts_with(&prefix))
    }

    fn difference(&self, other: &Self) -> Vec<Vec<u8>> {
        let [mut ours, mut theirs] =
            [self, other].map(|list| list.spans.iter().map(|span| list.path(*span)).peekable());
        let mut paths = Vec::new();
        while let (Some(a), Some(b)) = (ours.peek(), theirs.peek()) {
            match a.cmp(b) {
                Ordering::Less => paths.extend(ours.next()),
                Ordering::Greater => paths.extend(theirs.next()),
                Ordering::Equal => drop((ours.next(), theirs.next())),
            }
        }
        paths.into_iter().chain(ours).chain(theirs).map(<[u8]>::to_vec).collect()
    }
}
