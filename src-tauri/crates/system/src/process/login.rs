//! What the person's login shell adds to the environment. A desktop starts programs with a bare one, which lacks what
//! nvm, Homebrew or rustup put on PATH, and such variables as `JAVA_HOME` and `SSH_AUTH_SOCK`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;

use super::{Environment, Process};

/// Stands around each variable. A value may have several lines, and start-up files print greetings.
const MARK: &str = "-belay-variable-";
/// Start-up files may wait for a key, or for the network.
const PATIENCE: Duration = Duration::from_secs(10);
/// These describe the shell that was asked, or the program that printed its variables.
const NOT_PASSED_ON: &[&str] = &["_", "PWD", "OLDPWD", "SHLVL", "PS1", "GPG_TTY", "AWKPATH", "AWKLIBPATH"];

/// None if the shell fails or hangs.
#[expect(clippy::disallowed_methods, reason = "the user's own shell, in no project")]
pub(super) fn variables(inherited: &Environment) -> Option<Environment> {
    // The `env` of older macOS has no `-0`. The mark is put together as it is printed, since a shell may export its script.
    let (start, end) = MARK.split_at(1);
    let print = format!(r#"m = "{start}" "{end}"; for (n in ENVIRON) printf "%s%s=%s", m, n, ENVIRON[n]; print m"#);
    let script = format!("/usr/bin/env awk 'BEGIN {{ {print} }}'");
    // In a project's folder, direnv and the like would add that project's variables.
    let folder = inherited.get("HOME").map(Path::new).filter(|home| home.is_dir()).unwrap_or(Path::new("/"));
    // Interactive too, because version managers install themselves in .bashrc and .zshrc.
    let shell = Process::new(inherited.get("SHELL")?, inherited).args(["-i", "-l", "-c", &script]).cwd(folder);
    let output = shell.timeout(PATIENCE).capture(1 << 20).inspect_err(|error| tracing::warn!(%error, "no login shell"));
    let printed = output.ok()?.stdout;
    let (listed, _) = printed.rsplit_once_str(MARK)?;
    let variables = listed.split_str(MARK).skip(1).filter_map(|variable| variable.split_once_str("="));
    let variables = variables.map(|(name, value)| (OsStr::from_bytes(name), OsStr::from_bytes(value)));
    Some(Environment::from_iter(variables).without(|name| NOT_PASSED_ON.contains(&name)))
}
