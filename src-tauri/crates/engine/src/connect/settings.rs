//! One assistant's settings: read together, edited in memory, then saved together.

use serde_json::Value;

use super::hooks::Hooks;
use super::product::{ENTRY_NAME, token_in};
use super::settings_file::SettingsFile;
use super::{Machine, Product, json, toml};
use crate::Result;
use crate::api::Connection;

pub struct Settings<'a> {
    product: Product,
    machine: &'a Machine,
    /// The servers' file, then the hooks' if that is another one.
    files: Vec<SettingsFile>,
    /// Belay's entry as it was found; null if there was none.
    entry: Value,
    hook_commands: Vec<String>,
}

impl<'a> Settings<'a> {
    /// The servers' file alone, so that a broken hooks' file stops only what needs it.
    pub fn read(product: Product, machine: &'a Machine) -> Result<Self> {
        let file = SettingsFile::read(product.servers_file(machine))?;
        let read = if product == Product::Codex { toml::read } else { json::read };
        let entry = read(&file.text).map_err(|reason| file.left_alone(reason))?[product.section()][ENTRY_NAME].clone();
        Ok(Self { product, machine, files: vec![file], entry, hook_commands: Vec::new() })
    }

    pub fn with_hooks(mut self) -> Result<Self> {
        let Some(hooks) = Hooks::of(self.product) else { return Ok(self) };
        let path = hooks.file(self.machine);
        if path != self.files[0].path {
            self.files.push(SettingsFile::read(path)?);
        }
        let file = self.hooks_file();
        let content = json::read(&file.text).map_err(|reason| file.left_alone(reason))?;
        self.hook_commands = hooks.commands_in(&content).into_iter().map(str::to_owned).collect();
        Ok(self)
    }

    pub fn has_entry(&self) -> bool {
        !self.entry.is_null()
    }

    pub fn has_hooks(&self) -> bool {
        !self.hook_commands.is_empty()
    }

    pub fn token(&self) -> Option<&str> {
        token_in(&self.entry)
    }

    /// Why what was found would not reach this Belay, the token aside.
    pub fn fault(&self, url: &str) -> Option<String> {
        let wanted = self.product.entry(self.machine, url, "");
        for (key, verb) in [("url", "points to"), ("command", "runs")] {
            if let (Some(found), Some(wanted)) = (self.entry[key].as_str(), wanted.get(key).and_then(Value::as_str))
                && found.replace("//localhost:", "//127.0.0.1:") != wanted
            {
                return Some(format!("its entry {verb} {found}, but Belay is at {wanted}"));
            }
        }
        let wanted = Hooks::of(self.product)?.command(self.machine);
        let found = self.hook_commands.iter().find(|command| **command != wanted)?;
        Some(format!("its hooks run `{found}` rather than `{wanted}`"))
    }

    pub fn set_entry(&mut self, url: &str, token: &str) -> Result<()> {
        let (entry, section) = (self.product.entry(self.machine, url, token), self.product.section());
        let set = if self.product == Product::Codex { toml::set_entry } else { json::set_entry };
        edit(&mut self.files[0], |text| set(text, section, &entry))
    }

    pub fn install_hooks(&mut self, hooks: &Hooks) -> Result<()> {
        let machine = self.machine;
        edit(self.hooks_file(), |text| hooks.install(text, machine))
    }

    pub fn remove_all(&mut self) -> Result<()> {
        if self.has_entry() {
            let remove = if self.product == Product::Codex { toml::remove_entry } else { json::remove_entry };
            edit(&mut self.files[0], |text| remove(text, self.product.section()))?;
        }
        match Hooks::of(self.product) {
            Some(hooks) if self.has_hooks() => edit(self.hooks_file(), |text| hooks.uninstall(text)),
            _ => Ok(()),
        }
    }

    pub fn save(self) -> Result<Connection> {
        let mut saved = Connection::default();
        for file in self.files.into_iter().filter(SettingsFile::is_edited) {
            saved.backups.extend(file.save()?.map(|path| path.display().to_string()));
            saved.changed_files.push(file.path.display().to_string());
        }
        Ok(saved)
    }

    fn hooks_file(&mut self) -> &mut SettingsFile {
        self.files.last_mut().expect("the servers' file is always there")
    }
}

/// What to paste into the assistant's servers' file.
pub fn snippet(product: Product, machine: &Machine, url: &str, token: &str) -> Result<String> {
    let set = if product == Product::Codex { toml::set_entry } else { json::set_entry };
    set("", product.section(), &product.entry(machine, url, token)).map_err(crate::Error::new)
}

fn edit(file: &mut SettingsFile, change: impl FnOnce(&str) -> Result<String, String>) -> Result<()> {
    file.text = change(&file.text).map_err(|reason| file.left_alone(reason))?;
    file.check_writable()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TOML_LINES: &str = "((# note||a = 1|b = '''x\ny'''|\\[tui\\]|\\[mcp_servers(\\.other|\\.belay(\\.env|\\.http_headers)?)?\\]|\
        \\[\\[mcp_servers\\]\\]|(mcp_servers\\.)?(other\\.|belay\\.)?url = 'u'|(mcp_servers|belay) = (1|\\{\\}|\\{ c = 2 \\}))\r?\n){0,6}";
    const JSON_MEMBERS: &str = "\\{((\"a\": 1|\"mcpServers\": (null|\\{( |\n|// note\n)(\"other\": \\{\\},)?\
        (\"belay\": (7|\\{\\}|\\{\"headers\": 1, \"env\": \\{\\},?\\}))?\\})),( |\r?\n\t| /\\* note \\*/| // note\n)){0,3}\\}";

    /// What the file says, apart from Belay's entry.
    fn the_rest(product: Product, machine: &Machine) -> Value {
        let text = std::fs::read_to_string(product.servers_file(machine)).unwrap();
        let mut content = if product == Product::Codex { toml::read(&text) } else { json::read(&text) }.unwrap();
        let servers = content.as_object_mut().unwrap().remove(product.section()).unwrap_or_default();
        let others = servers.as_object().into_iter().flatten().filter(|(name, _)| *name != ENTRY_NAME);
        serde_json::json!([content, others.collect::<std::collections::BTreeMap<_, _>>()])
    }

    proptest! {
        #![proptest_config(belay_testkit::seeded(200))]

        #[test]
        fn a_file_of_any_layout_gets_the_entry_and_keeps_the_rest_or_is_refused(
            (product, text) in prop_oneof![(Just(Product::Codex), TOML_LINES), (Just(Product::Cursor), JSON_MEMBERS)],
        ) {
            let home = tempfile::tempdir().unwrap();
            let machine = Machine::under(home.path());
            std::fs::create_dir(product.folder(&machine)).unwrap();
            std::fs::write(product.servers_file(&machine), &text).unwrap();
            let Ok(mut settings) = Settings::read(product, &machine) else { return Ok(()) };
            let before = the_rest(product, &machine);
            if settings.set_entry("url", "token").is_err() {
                return Ok(());
            }
            settings.save().unwrap();

            let mut settings = Settings::read(product, &machine).unwrap();
            prop_assert_eq!((settings.token(), settings.fault("url")), (Some("token"), None));
            prop_assert_eq!(&the_rest(product, &machine), &before);
            settings.remove_all().unwrap();
            settings.save().unwrap();
            prop_assert!(!Settings::read(product, &machine).unwrap().has_entry());
            prop_assert_eq!(the_rest(product, &machine), before);
        }
    }
}
