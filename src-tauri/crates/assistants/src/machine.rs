//! Where the person's other programs keep their settings, and how they can run Belay.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Variables by which assistants and ShadowGit let a person move their settings.
const MOVING_VARIABLES: [&str; 11] = [
    "CLAUDE_CONFIG_DIR",
    "CLINE_DATA_DIR",
    "CLINE_DIR",
    "CLINE_MCP_SETTINGS_PATH",
    "CLINE_SESSION_DATA_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "LOCALAPPDATA",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];

#[derive(Clone, Debug)]
pub struct Machine {
    /// The person's home folder.
    pub user_home: PathBuf,
    /// `~/.config`, `~/Library/Application Support` or `%APPDATA%`.
    pub app_settings: PathBuf,
    /// The `belay` program. Assistants run it by its full path, since a desktop app's PATH is short.
    pub program: PathBuf,
    /// Belay's home when it is not the usual one: assistants do not inherit `BELAY_HOME`.
    pub belay_home: Option<PathBuf>,
    moved: BTreeMap<&'static str, PathBuf>,
}

impl Machine {
    pub fn from_environment() -> Result<Self> {
        let folders = directories::BaseDirs::new()
            .ok_or_else(|| Error { message: "this user has no home folder".into(), next_step: Some("Set HOME.") })?;
        let variable = |name| {
            env::var_os(name).filter(|value| !value.is_empty()).and_then(|value| std::path::absolute(value).ok())
        };
        let running =
            env::current_exe().and_then(dunce::canonicalize).map_err(Error::file("find", "this program".as_ref()))?;
        Ok(Self {
            user_home: folders.home_dir().into(),
            app_settings: folders.config_dir().into(),
            // Both programs are installed side by side.
            program: running.with_file_name(program_name()),
            belay_home: variable("BELAY_HOME"),
            moved: MOVING_VARIABLES.into_iter().filter_map(|name| Some((name, variable(name)?))).collect(),
        })
    }

    /// A machine whose every folder is inside `user_home`.
    pub fn under(user_home: &Path) -> Self {
        Self {
            user_home: user_home.into(),
            app_settings: user_home.join(".config"),
            program: user_home.join(program_name()),
            belay_home: None,
            moved: BTreeMap::new(),
        }
    }

    /// Takes in the places that the variables of another environment name.
    pub fn follow_moves<'a>(&mut self, variable: impl Fn(&str) -> Option<&'a OsStr>) {
        let place = |name| Some((name, variable(name).map(PathBuf::from).filter(|path| path.is_absolute())?));
        self.moved.extend(MOVING_VARIABLES.into_iter().filter_map(place));
    }

    /// Fails while Belay runs from a place that will be gone, and so must not be written into any settings. macOS runs
    /// a downloaded app from a temporary copy until the person has moved it, and a disk image gets ejected.
    pub fn ensure_installed(&self) -> Result<()> {
        let is_image = |folder: &Path| {
            folder.parent() == Some(Path::new("/Volumes"))
                && folder.file_name().is_some_and(|name| name.to_string_lossy().split(' ').next() == Some("Belay"))
                && self.program.starts_with(folder.join("Belay.app"))
        };
        if self.program.ancestors().any(|folder| folder.ends_with("AppTranslocation") || is_image(folder)) {
            return Err(Error {
                message: format!("Belay is running from a temporary place, {}", self.program.display()),
                next_step: Some("Quit Belay, drag it to Applications in the Finder, and start it from there."),
            });
        }
        Ok(())
    }

    pub(crate) fn moved(&self, variable: &str) -> Option<PathBuf> {
        self.moved.get(variable).cloned()
    }

    /// What `variable` names, or else `usual` under the person's home.
    pub fn place(&self, variable: &str, usual: &str) -> PathBuf {
        self.moved(variable).unwrap_or_else(|| self.user_home.join(usual))
    }

    /// The program and the arguments with which a hook of `assistant` runs Belay.
    pub(crate) fn hook_words(&self, assistant: &str) -> Vec<String> {
        let mut words = vec![self.program.to_string_lossy().into_owned()];
        if let Some(home) = &self.belay_home {
            words.extend(["--home".into(), home.to_string_lossy().into_owned()]);
        }
        words.extend(["hook".into(), assistant.into()]);
        words
    }

    /// The same, as a line for `sh`, Git Bash or cmd.
    pub(crate) fn hook_line(&self, assistant: &str) -> String {
        self.hook_words(assistant).iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
    }

    /// The same, for an assistant that on Windows hands it to PowerShell, where a quoted program needs the call operator.
    pub(crate) fn hook_line_for_powershell(&self, assistant: &str) -> String {
        let line = self.hook_line(assistant);
        if cfg!(windows) && line.starts_with('"') { format!("& {line}") } else { line }
    }
}

fn program_name() -> String {
    format!("belay{}", env::consts::EXE_SUFFIX)
}

fn quote(word: &str) -> String {
    if !cfg!(windows) {
        return shell_words::quote(word).into_owned();
    }
    // Git Bash, PowerShell and cmd all take forward slashes and double quotes.
    let word = word.replace('\\', "/");
    if word.chars().all(|c| c.is_alphanumeric() || "/:._-".contains(c)) { word } else { format!("\"{word}\"") }
}
