//! The window's files that are made from the engine's code.

use std::{collections::BTreeSet, fs, path::Path};

use belay_engine::tools::TOOLS;

fn assert_is_current(name: &str, wanted: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src/api").join(name);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&file, wanted).unwrap();
    }
    let found = fs::read_to_string(&file).unwrap().replace("\r\n", "\n");
    assert!(found == wanted, "{name} is out of date: run this test with UPDATE_GENERATED=1");
}

#[test]
fn the_windows_types_are_those_of_the_api() {
    assert_is_current("types.ts", &belay_engine::api::typescript());
}

#[test]
fn the_window_knows_the_names_that_only_an_assistant_can_use() {
    fn add_names(schema: &serde_json::Value, names: &mut BTreeSet<String>) {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            names.insert(name.clone());
            add_names(&property["items"], names);
        }
    }
    let mut names = TOOLS.iter().map(|tool| tool.name.to_owned()).collect();
    TOOLS.iter().for_each(|tool| add_names(&tool.input_schema(), &mut names));
    let list: String = names.iter().filter(|name| name.contains('_')).map(|name| format!("  {name:?},\n")).collect();
    let heading = "// Generated from the engine's tools. To update: UPDATE_GENERATED=1 cargo test -p belay-engine\n\n\
                   /** The names of tools and arguments, but for those that are ordinary words too. */";
    assert_is_current("toolNames.ts", &format!("{heading}\nexport const TOOLS_AND_ARGUMENTS = [\n{list}];\n"));
}
