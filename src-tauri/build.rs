//! Builds the window's pages and Tauri's glue. Without the `desktop` feature there is nothing to do, and no need of Node.

fn main() {
    println!("cargo:rerun-if-changed=src-tauri/build.rs");
    #[cfg(feature = "desktop")]
    if let Err(error) = desktop::build() {
        println!("cargo::error={}", error.to_string().replace('\n', " "));
    }
}

#[cfg(feature = "desktop")]
mod desktop {
    use std::{env, error::Error, fs, io, path::Path, process::Command, time::SystemTime};

    /// Naming the shell's commands closes each to every window whose capability does not list it.
    const COMMANDS: &[&str] = &[
        "call",
        "call_about_requests",
        "start_engine",
        "start_server",
        "has_tray",
        "starts_at_login",
        "pick_path",
        "copy_text",
        "set_start_at_login",
        "fit_prompt",
        "close_prompt",
        "review_in_window",
        "quit",
    ];

    const UI_SOURCES: &[&str] =
        &["ui/src", "ui/index.html", "ui/prompt.html", "ui/vite.config.ts", "icons/belay.svg", "package-lock.json"];

    pub fn build() -> Result<(), Box<dyn Error>> {
        build_pages()?;
        println!("cargo:rerun-if-changed=src-tauri/capabilities");
        // By default Tauri writes the commands' permissions into `permissions/` and has cargo watch that folder, so
        // the build after the first finds it changed and links again. Given a pattern, it watches nothing.
        let manifest =
            tauri_build::AppManifest::new().commands(COMMANDS).permissions_path_pattern("src-tauri/permissions/*");
        let attributes = tauri_build::Attributes::new()
            .capabilities_path_pattern("src-tauri/capabilities/*.json")
            .app_manifest(manifest);
        tauri_build::try_build(attributes).map_err(|error| format!("{error:#}").into())
    }

    /// The pages are compiled into the program, so plain `cargo install` has to build them too.
    fn build_pages() -> Result<(), Box<dyn Error>> {
        println!("cargo:rerun-if-env-changed=BELAY_SKIP_UI");
        if env::var_os("BELAY_SKIP_UI").is_some() {
            return Ok(fs::create_dir_all("ui/dist")?);
        }
        let mut changed = SystemTime::UNIX_EPOCH;
        for source in UI_SOURCES {
            println!("cargo:rerun-if-changed={source}");
            changed = changed.max(last_change(Path::new(source))?);
        }
        if older_than("node_modules/.package-lock.json", last_change(Path::new("package-lock.json"))?) {
            // An install needs none of the test tools, but whoever has them must not lose them.
            let tools = if Path::new("node_modules/vitest").exists() { "--include=dev" } else { "--omit=dev" };
            npm(&["ci", tools, "--ignore-scripts", "--no-audit", "--no-fund"])?;
        }
        if older_than("ui/dist/index.html", changed) {
            npm(&["run", "build"])?;
        }
        Ok(())
    }

    fn older_than(product: &str, source: SystemTime) -> bool {
        !last_change(Path::new(product)).is_ok_and(|made| made >= source)
    }

    fn last_change(path: &Path) -> io::Result<SystemTime> {
        let own = fs::metadata(path)?.modified()?;
        if !path.is_dir() {
            return Ok(own);
        }
        fs::read_dir(path)?.try_fold(own, |newest, entry| Ok(newest.max(last_change(&entry?.path())?)))
    }

    fn npm(args: &[&str]) -> Result<(), String> {
        let status =
            Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" }).args(args).status().map_err(|error| {
                format!(
                    "could not run npm, which builds the window: {error}. \
                 Install Node 20 or later, or build only the command line with --no-default-features"
                )
            })?;
        if status.success() { Ok(()) } else { Err(format!("`npm {}` failed ({status})", args.join(" "))) }
    }
}
