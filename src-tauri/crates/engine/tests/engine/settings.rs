use std::fs;

use belay_engine::{Engine, api::*};
use belay_testkit::{Project, utf16};
use serde_json::json;

use crate::world::{World, assert_has};

impl World {
    fn write_settings(&self, text: impl AsRef<[u8]>) -> Settings {
        fs::write(self.engine.home().config_file(), text).unwrap();
        self.owner(GetSettings {})
    }

    fn only_request(&self) -> Request {
        let [request] = self.owner(GetPending {}).pending.try_into().unwrap();
        request
    }
}

fn desktop() -> World {
    World::unwatched(Project::with([("a.txt", "a"), ("private/b.txt", "b")]), Front::Desktop).watching()
}

fn approval(request: Request) -> Approve {
    Approve { confirm_token: request.confirm_token, ..Approve::default() }
}

#[test]
fn a_broken_file_is_reported_with_its_line_and_the_last_good_settings_stay() {
    let mut world = World::with(&[]);
    world.configure("[history]\nsettle_ms = 40");
    for (text, cause) in [
        ("[history]\n\nsettle_ms = = 1", "line 3"),
        ("# mine\n[history]\nsettle = 1", "line 3: unknown field `settle`"),
        ("[histroy]", "line 1: unknown field `histroy`"),
        ("[server]\nport = 70000", "line 2"),
        ("[history]\n\npoll_seconds = 0", "line 3: history.poll_seconds must be from 1"),
        ("[projects]\nallowed_commands = [\"npm 'test\"]", "line 2: projects.allowed_commands"),
    ] {
        let settings = world.write_settings(text);
        assert_has(&settings.problem.unwrap(), &["config.toml", cause]);
        assert_eq!(settings.config.history.settle_ms, 40);
    }
    world.restart(|_| {});
    assert_eq!(world.engine.config().history.settle_ms, 40);
    assert_has(&world.text("list_repos", json!({})), &["line 2"]);
}

#[test]
fn with_no_good_settings_a_broken_file_stops_the_start() {
    let world = World::with(&[]);
    let mut options = world.options.clone();
    options.home = belay_engine::Home::at(world.project.beside("fresh"));
    fs::create_dir(options.home.config_dir()).unwrap();
    fs::write(options.home.config_file(), "\n[history\n").unwrap();
    assert_has(&Engine::open(options).err().unwrap().message, &["config.toml line 2"]);
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let world = World::with(&[]);
    let text = "\u{feff}[history]\r\nexclude = [\"é\"]\r\n";
    for bytes in [text.as_bytes(), &utf16(text)] {
        world.configure("");
        assert_eq!(world.write_settings(bytes).config.history.exclude, ["é"]);
    }
    assert_has(&world.write_settings(b"[history]\nexclude = [\"\xe9\"]").problem.unwrap(), &["not UTF-8"]);
}

#[test]
fn the_window_edits_the_file_and_keeps_its_comments() {
    let world = desktop();
    let text = "# Mine\n[history]\nsettle_ms = 100  # quick\nexclude = [\n  # big\n  \"data\",\n]\n";
    let mut config = world.write_settings(text).config;
    config.history.settle_ms = 50;
    config.history.exclude.push("tmp".into());
    config.projects.allowed_commands.push("make".into());
    let saved = world.owner(SaveSettings { config: config.clone() });
    assert_eq!((saved.config, saved.waiting), (config.clone(), vec![]));
    let file = fs::read_to_string(&saved.file).unwrap();
    assert_has(&file, &["# Mine\n[history]\nsettle_ms = 50  # quick\n", "# big\n  \"data\",", "[projects]"]);
    assert!(!file.contains("max_file_mb"));
    config.history.poll_seconds = 0;
    assert_eq!(world.owner(CheckSettings { config: config.clone() }).problems[0].key, "history.poll_seconds");
    assert_has(&world.refused(SaveSettings { config }).message, &["poll_seconds"]);
}

#[test]
fn under_the_desktop_app_a_wider_setting_waits_for_a_click_and_a_narrower_one_does_not() {
    let mut world = desktop();
    let settings = world.write_settings("[projects]\nallowed_commands = [\"npm test\", \"make\", \"git clean -x\"]");
    assert_eq!(settings.config.projects.allowed_commands, ["npm test"]);
    assert_has(&world.only_request().summary, &["allow the command 'make'", "'git clean -x'"]);
    assert_has(&world.refused(approval(world.only_request())).message, &["approval is a click"]);
    world.restart(|_| {});
    assert_eq!(world.engine.config().projects.allowed_commands, ["npm test"]);
    world.owner(approval(world.only_request()));
    assert_eq!(world.engine.config().projects.allowed_commands, ["npm test", "make", "git clean -x"]);
    assert!(world.owner(GetPending {}).pending.is_empty());
}

#[test]
fn no_way_of_lifting_an_exclusion_skips_the_click() {
    let world = desktop();
    world.configure("[history]\nexclude = [\"private/*\"]");
    for lifted in ["", "[history]\nexclude = [\"private/*\", \"!private/b.txt\"]"] {
        assert_eq!(world.write_settings(lifted).waiting.len(), 1);
        world.failure("read_file", json!({ "path": "private/b.txt" }));
    }
    let mut config = world.owner(GetSettings {}).config;
    config.history.exclude = vec!["!private/b.txt".into(), "private/*".into()];
    world.owner(SaveSettings { config });
    let reordered = world.write_settings("[history]\nexclude = [\"private/*\", \"!private/b.txt\"]");
    assert_eq!(reordered.waiting.len(), 1);
    world.failure("read_file", json!({ "path": "private/b.txt" }));
}

#[test]
fn a_click_approves_only_the_text_that_was_shown() {
    let world = desktop();
    world.write_settings("[history]\ninclude = [\"dist\"]");
    let shown = world.only_request();
    world.write_settings("[history]\ninclude = [\"dist\", \".env\"]");
    assert!(world.engine.call(Caller::Window, approval(shown)).is_err());
    world.owner(Deny { confirm_token: world.only_request().confirm_token, reason: None });
    assert!(world.engine.config().history.include.is_empty());
}

#[test]
fn under_the_desktop_app_a_chat_client_from_the_command_line_waits_for_a_click() {
    let world = desktop();
    let access = Access { mode: Mode::Chat, ..Access::default() };
    let made = world.engine.call(Caller::CommandLine, AddClient { name: "voice".into(), access }).unwrap();
    let mode = || world.engine.authenticate(&made.token).unwrap().unwrap().mode;
    assert_eq!((mode(), made.waiting.is_some()), (Mode::Click, true));
    world.owner(approval(world.only_request()));
    assert_eq!(mode(), Mode::Chat);
    let update = |mode| UpdateClient { name: "voice".into(), access: Access { mode, ..Access::default() } };
    for (wanted, in_force) in [(Mode::ReadOnly, Mode::ReadOnly), (Mode::Click, Mode::ReadOnly)] {
        world.engine.call(Caller::CommandLine, update(wanted)).unwrap();
        assert_eq!(mode(), in_force);
    }
    world.owner(RemoveClient { name: "voice".into() });
    assert!(world.engine.authenticate(&made.token).unwrap().is_none());
    assert!(world.owner(GetPending {}).pending.is_empty());
}

#[test]
fn a_lower_guard_and_a_wider_mode_each_wait_for_a_click_of_their_own() {
    let (world, name) = (desktop(), || String::from("claude-code"));
    std::fs::write(belay_engine::connect::Machine::under(&world.project.home()).program, "").unwrap();
    world.engine.listening_on("http://127.0.0.1:1/mcp".into());
    let connect = Connect { assistant: name(), hooks: true, ..Connect::default() };
    world.owner(ConnectWithGuard { connect, guard: Some(GuardLevel::Loss) });
    let set = |level| world.engine.call(Caller::CommandLine, SetGuard { name: name(), level }).unwrap();
    let guard = || world.owner(GetClients {}).clients.into_iter().find(|client| client.name == name()).unwrap().guard;

    let access = Access { mode: Mode::Chat, ..Access::default() };
    world.engine.call(Caller::CommandLine, UpdateClient { name: name(), access }).unwrap();
    set(GuardLevel::All);
    set(GuardLevel::Off);
    let [_, lowering] = world.owner(GetPending {}).pending.try_into().unwrap();
    assert_eq!(guard(), GuardLevel::All);
    world.owner(approval(lowering));
    assert_eq!(guard(), GuardLevel::Off);
    assert!(world.only_request().summary.contains("without your click"));
}
