//! Editing settings files of any layout. What `belay connect` does with them is in the repository's tests/clients.

use std::fs;

use belay_assistants::*;
use proptest::prelude::*;
use serde_json::Value;

const TOML_LINES: &str = "((# note||a = 1|b = '''x\ny'''|\\[tui\\]|\\[mcp_servers(\\.other|\\.belay(\\.env|\\.http_headers)?)?\\]|\
    \\[\\[mcp_servers\\]\\]|(mcp_servers\\.)?(other\\.|belay\\.)?url = 'u'|(mcp_servers|belay) = (1|\\{\\}|\\{ c = 2 \\}))\r?\n){0,6}";
const JSON_MEMBERS: &str = "\\{((\"a\": 1|\"mcpServers\": (null|\\{( |\n|// note\n)(\"other\": \\{\\},)?\
    (\"belay\": (7|\\{\\}|\\{\"headers\": 1, \"env\": \\{\\},?\\}))?\\})),( |\r?\n\t| /\\* note \\*/| // note\n)){0,3}\\}";
const HOOKS_AND_RULES: &str = "(// note\n)?(\\{(\"version\": 1,)?(\"hooks\": \\{(\"[Ss]top\": \\[(/\\* note \\*/|\\{\"command\": \"mine\"\\})?\\],?)?\\},)?\r?\n?\
    (\"permissions\": (7|\\{(\"deny\": \\[\\],)?(\"allow\": \\[(\"Bash\",)?(\"mcp__belay__recall\")?\\])?\\}))?\\})?";

const LINK: Link = Link { url: "url", token: "token" };

fn content(product: &str, text: &str) -> Value {
    if product == "codex" { read_toml(text) } else { read_json(text) }.unwrap()
}

/// What a servers' file says, apart from Belay's entry.
fn the_rest(product: &dyn Product, machine: &Machine) -> Value {
    let mut content = content(product.name(), &fs::read_to_string(product.servers_file(machine)).unwrap());
    let servers = content.as_object_mut().unwrap().remove(product.section()).unwrap_or_default();
    let others = servers.as_object().into_iter().flatten().filter(|(name, _)| *name != "belay");
    serde_json::json!([content, others.collect::<std::collections::BTreeMap<_, _>>()])
}

proptest! {
    #![proptest_config(belay_testkit::seeded(100))]

    #[test]
    fn a_file_of_any_layout_gets_the_entry_and_keeps_the_rest_or_is_refused(
        (name, text) in prop_oneof![(Just("codex"), TOML_LINES), (Just("cursor"), JSON_MEMBERS)],
    ) {
        let home = tempfile::tempdir().unwrap();
        let (product, machine) = (named(name).unwrap(), Machine::under(home.path()));
        let notebook = Notebook::of(product, home.path());
        let read = || Settings::read(product, &machine, &notebook);
        fs::create_dir(product.folder(&machine)).unwrap();
        fs::write(product.servers_file(&machine), &text).unwrap();
        let Ok(mut settings) = read() else { return Ok(()) };
        let before = the_rest(product, &machine);
        if settings.set_entry(LINK).is_err() {
            return Ok(());
        }
        settings.allow(name, &["recall"]).unwrap();
        settings.save().unwrap();

        let mut settings = read().unwrap();
        prop_assert_eq!(settings.fault("url"), Ok(None));
        prop_assert_eq!((settings.token(), settings.is_outdated(name, &["recall"])), (Some("token"), false));
        prop_assert_eq!(&the_rest(product, &machine), &before);
        settings.remove_belay().unwrap();
        prop_assert!(!read().unwrap().has_entry());
        prop_assert_eq!(the_rest(product, &machine), before);
    }

    #[test]
    fn hooks_and_rules_come_out_again_and_leave_exactly_what_the_person_had(
        (name, file) in prop_oneof![Just(("claude-code", "settings.json")), Just(("cursor", "hooks.json"))],
        text in HOOKS_AND_RULES,
    ) {
        let home = tempfile::tempdir().unwrap();
        let (product, machine) = (named(name).unwrap(), Machine::under(home.path()));
        let (notebook, file) = (Notebook::of(product, home.path()), product.folder(&machine).join(file));
        let read = || Settings::read(product, &machine, &notebook).unwrap();
        fs::create_dir(product.folder(&machine)).unwrap();
        fs::write(&file, &text).unwrap();
        for tools in [&["recall", "restore"][..], &[], &["recall"]] {
            let mut settings = read();
            settings.set_entry(LINK).unwrap();
            settings.install_hooks().unwrap();
            settings.allow_no_more_than(tools).unwrap();
            prop_assert_eq!(settings.allow(name, tools).is_err(), name == "claude-code" && text.contains('7') && !tools.is_empty());
            settings.save().unwrap();
            prop_assert!(read().has_hooks().unwrap());
        }
        prop_assert_eq!(read().file_allowing(&["restore"]), None);

        read().remove_belay().unwrap();
        let left = fs::read_to_string(&file).unwrap();
        let said = |text| Some(content(name, text)).filter(|content| !content.is_null()).unwrap_or(serde_json::json!({}));
        prop_assert_eq!((said(&left), left.matches("note").count()), (said(&text), text.matches("note").count()), "{}", left);
        prop_assert_eq!(fs::read_dir(product.folder(&machine)).unwrap().count(), 1);
    }
}

#[test]
fn a_client_is_known_by_the_way_people_spell_an_assistants_name() {
    assert!(same_assistant("Claude Code", "claude-code") && same_assistant("copilot-cli", "copilot"));
    assert!(!same_assistant("claude-desktop", "claude-code") && !same_assistant("cline", "claude-code"));
    assert!(same_assistant("voice", "voice") && !same_assistant("voice", "helper"));
}

#[test]
fn a_place_that_will_be_gone_is_written_into_no_settings() {
    let home = tempfile::tempdir().unwrap();
    let [hooked, bridged] = ["claude-code", "claude-desktop"].map(|name| named(name).unwrap());
    for (folder, lasts) in [
        ("/private/var/folders/x1/y2/T/AppTranslocation/0A1B/d", false),
        ("/Volumes/Belay", false),
        ("/Volumes/Belay 1", false),
        ("/Volumes/Work", true),
        ("/Applications", true),
    ] {
        let mut machine = Machine::under(home.path());
        machine.program = format!("{folder}/Belay.app/Contents/MacOS/belay").into();
        let notebook = Notebook::of(hooked, home.path());
        let read = |product| Settings::read(product, &machine, &notebook).unwrap();
        let pasted = snippet(Some(bridged), &machine, LINK).map(drop);
        let outcomes = [read(hooked).install_hooks(), read(bridged).set_entry(LINK), pasted];
        assert_eq!(outcomes.map(|outcome| outcome.is_ok()), [lasts; 3], "{folder}");
        read(hooked).set_entry(LINK).unwrap();
    }
}
