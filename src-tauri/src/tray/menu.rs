//! The tray's menu, and what its items do.

use belay_engine::{
    Error, Result,
    api::{AddRepo, GetStatus, RepoState, SetPaused},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tauri::{
    AppHandle, Wry,
    menu::{CheckMenuItem, Menu, MenuBuilder, MenuItem, SubmenuBuilder},
};
use tauri_plugin_clipboard_manager::ClipboardExt;
use tauri_plugin_dialog::DialogExt;

use super::view::View;
use crate::{
    backend,
    windows::{self, Place},
};

/// An item's id is its choice as JSON, so a click does what the label said when it was shown.
#[derive(Serialize, Deserialize)]
pub enum Choice {
    Review,
    Open,
    Show(String),
    Add,
    SetPaused { repo: Option<String>, paused: bool },
    CopyAddress,
    StartAtLogin(bool),
    Quit,
}

pub fn build(app: &AppHandle, view: &View) -> tauri::Result<Menu<Wry>> {
    let item = |choice: Choice, label: &str, enabled| {
        MenuItem::with_id(app, json!(choice).to_string(), label, enabled, None::<&str>)
    };
    let repos = view.repos.as_deref().unwrap_or_default();

    let mut each_repo = SubmenuBuilder::new(app, "Repositories").enabled(!repos.is_empty());
    for (name, state) in repos {
        let paused = *state == RepoState::Paused;
        // A single & would mark the next letter as a shortcut.
        let label = format!("{} ({})", name.replace('&', "&&"), state.as_str());
        let toggle = Choice::SetPaused { repo: Some(name.clone()), paused: !paused };
        let actions = SubmenuBuilder::new(app, label)
            .item(&item(Choice::Show(name.clone()), "Show timeline", true)?)
            .item(&item(toggle, if paused { "Resume" } else { "Pause" }, true)?);
        each_repo = each_repo.item(&actions.build()?);
    }

    let mut menu = MenuBuilder::new(app).item(&MenuItem::new(app, view.headline(), false, None::<&str>)?);
    if view.waiting > 0 {
        let plural = if view.waiting == 1 { "" } else { "s" };
        menu = menu.item(&item(Choice::Review, &format!("Review {} request{plural}…", view.waiting), true)?);
    }
    let pause_all = Choice::SetPaused { repo: None, paused: !view.all_paused() };
    let at_login = json!(Choice::StartAtLogin(!view.starts_at_login)).to_string();
    menu.separator()
        .item(&item(Choice::Open, "Open Belay", true)?)
        .item(&item(Choice::Add, "Add repository…", view.repos.is_some())?)
        .item(&each_repo.build()?)
        .item(&item(
            pause_all,
            if view.all_paused() { "Resume watching" } else { "Pause watching" },
            !repos.is_empty(),
        )?)
        .separator()
        .item(&item(Choice::CopyAddress, "Copy MCP address", view.serving)?)
        .item(&CheckMenuItem::with_id(app, at_login, "Start at login", true, view.starts_at_login, None::<&str>)?)
        .separator()
        .item(&item(Choice::Quit, "Quit", true)?)
        .build()
}

/// Blocks, so it is not for the main thread.
pub fn perform(app: &AppHandle, choice: Choice) -> Result<()> {
    match choice {
        Choice::Review => windows::focus_prompt_or_approvals(app),
        Choice::Open => windows::open_main(app, Place::Unchanged),
        Choice::Show(repo) => windows::open_main(app, Place::Repo(repo)),
        Choice::Add => {
            let picked = app.dialog().file().set_title("Add a repository").blocking_pick_folder();
            if let Some(path) = picked.and_then(|path| path.into_path().ok()) {
                let added = backend::call(app, AddRepo { path, name: None })?;
                windows::open_main(app, Place::Repo(added.name));
            }
        }
        Choice::SetPaused { repo, paused } => {
            backend::call(app, SetPaused { repo, paused })?;
        }
        Choice::CopyAddress => {
            let address = backend::call(app, GetStatus {})?.url;
            app.clipboard().write_text(address).map_err(|error| Error::caused_by(&error))?;
        }
        Choice::StartAtLogin(enabled) => super::set_start_at_login(app, enabled)?,
        Choice::Quit => backend::quit(app),
    }
    Ok(())
}
