//! The manual's reference tables, checked against the code.

use std::{fs, path::Path};

use belay_engine::{api::Config, tools::TOOLS};

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs").join(name)).unwrap()
}

#[test]
fn the_settings_page_shows_every_key_with_its_default() {
    let page = page("settings.md");
    let shown: toml::Table = page.split("```toml").nth(1).unwrap().split("```").next().unwrap().parse().unwrap();
    assert_eq!(shown, toml::Table::try_from(Config::default()).unwrap());
}

#[test]
fn the_tools_page_shows_every_tool_with_its_arguments() {
    let page = page("tools.md");
    for tool in TOOLS {
        let row = format!("| `{}` | `{}` |", tool.name, tool.signature());
        assert!(page.contains(&row), "docs/tools.md lacks {row}");
    }
}
