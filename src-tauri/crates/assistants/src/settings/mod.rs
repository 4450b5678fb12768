//! One assistant's settings: read as they are needed, edited in memory, then saved together.

mod file;
mod footprint;
pub(crate) mod hooks;
mod json;
mod rules;
mod toml;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use file::{Format, SettingsFile};
pub(crate) use file::{OwnFile, SIGNATURE, peek};
pub(crate) use footprint::Footprint;
use footprint::Place;
pub(crate) use hooks::{HookList, Hooks, NEVER_FAIL, TIMEOUT_SECONDS};
pub use json::read as read_json;
pub(crate) use rules::Rule;
use rules::Setting;
pub use toml::read as read_toml;

use crate::{Error, GuardLevel, Link, Machine, Notebook, Product, Result};

pub(crate) const ENTRY_NAME: &str = "belay";

/// Keys that say how to reach a server. One left from an earlier entry would contradict ours.
const TRANSPORT_KEYS: [&str; 10] =
    ["type", "url", "httpUrl", "oauth", "headers", "http_headers", "bearer_token_env_var", "command", "args", "env"];

/// After a method has failed, the edits so far are not fit to save. [`Self::allow`] is the exception.
#[derive(Clone)]
pub struct Settings<'a> {
    product: &'a dyn Product,
    machine: &'a Machine,
    notebook: &'a Notebook,
    /// The servers' file comes first.
    files: Vec<SettingsFile>,
    /// Belay's entry as it was found; null if there was none.
    entry: Value,
    footprint: Footprint,
    has_new_hooks: bool,
    guard: GuardLevel,
}

#[derive(Debug, Default)]
pub struct Saved {
    pub written: Vec<PathBuf>,
    pub removed: Vec<PathBuf>,
    pub backups: Vec<PathBuf>,
}

impl<'a> Settings<'a> {
    /// Reads the servers' file alone, so that another file that is broken stops only what needs it.
    pub fn read(product: &'a dyn Product, machine: &'a Machine, notebook: &'a Notebook) -> Result<Self> {
        let file = SettingsFile::read(product.servers_file(machine))?;
        let entry = file.content()?[product.section()][ENTRY_NAME].clone();
        let footprint = match notebook.footprint()? {
            Some(footprint) => footprint,
            None if entry.is_null() => Footprint::default(),
            None => unrecorded_footprint(product, machine),
        };
        Ok(Self {
            product,
            machine,
            notebook,
            files: vec![file],
            entry,
            footprint,
            has_new_hooks: false,
            guard: GuardLevel::Off,
        })
    }

    /// The hooks that it installs are then those for this level.
    pub fn guarded(self, guard: GuardLevel) -> Self {
        Self { guard, ..self }
    }

    fn file(&mut self, path: &Path) -> Result<&mut SettingsFile> {
        let at = self.files.iter().position(|file| file.path == path).unwrap_or(self.files.len());
        if at == self.files.len() {
            self.files.push(SettingsFile::read(path.into())?);
        }
        Ok(&mut self.files[at])
    }

    pub fn has_entry(&self) -> bool {
        !self.entry.is_null()
    }

    /// The token in the entry, whichever assistant's shape it has.
    pub fn token(&self) -> Option<&str> {
        let header = ["headers", "http_headers"].into_iter().find_map(|key| self.entry[key]["Authorization"].as_str());
        header.and_then(|header| header.strip_prefix("Bearer ")).or(self.entry["env"]["BELAY_TOKEN"].as_str())
    }

    /// Whether the entry has the assistant run the `belay` program.
    pub fn entry_runs_belay(&self) -> bool {
        entry_of(self.product, self.machine, Link { url: "", token: "" }).contains_key("command")
    }

    pub fn has_hooks(&mut self) -> Result<bool> {
        let name = self.product.name();
        Ok(match self.product.hooks(self.machine, self.guard) {
            Some(Hooks::Listed(list)) => !hooks::installed(&self.file(&list.file)?.content()?, name).is_empty(),
            Some(Hooks::Own { files, .. }) => {
                files.iter().any(|own| self.file(&own.path).is_ok_and(|file| file.is_belays_own()))
            }
            None => false,
        })
    }

    /// Why what was found would not reach this Belay, the token aside.
    pub fn fault(&mut self, url: &str) -> Result<Option<String>> {
        let wanted = entry_of(self.product, self.machine, Link { url, token: "" });
        for (key, verb) in [("url", "points to"), ("command", "runs")] {
            if let (Some(found), Some(wanted)) = (self.entry[key].as_str(), wanted.get(key).and_then(Value::as_str))
                && found.replace("//localhost:", "//127.0.0.1:") != wanted
            {
                return Ok(Some(format!("its entry {verb} {found}, but Belay is at {wanted}")));
            }
        }
        Ok(match self.product.hooks(self.machine, self.guard) {
            Some(Hooks::Listed(HookList { file, command, .. })) => {
                let content = self.file(&file)?.content()?;
                let stale =
                    hooks::installed(&content, self.product.name()).into_iter().find(|it| it.command != command);
                stale.map(|stale| format!("its hooks run `{}` rather than `{command}`", stale.command))
            }
            Some(Hooks::Own { files, command }) => {
                let is_stale = |file: &mut SettingsFile| file.is_belays_own() && !file.text().contains(&command);
                let stale = files.iter().find(|own| self.file(&own.path).is_ok_and(is_stale));
                stale.map(|own| format!("{} does not run {}", own.path.display(), self.machine.program.display()))
            }
            None => None,
        })
    }

    pub fn set_entry(&mut self, link: Link<'_>) -> Result<()> {
        let (mut entry, section) = (entry_of(self.product, self.machine, link), self.product.section());
        if entry.contains_key("command") {
            self.machine.ensure_installed()?;
        }
        // Any other key is a preference, and the person's own value stays.
        entry.retain(|key, _| TRANSPORT_KEYS.contains(&key.as_str()) || self.entry.get(key).is_none());
        self.files[0].edit(|format, text| (format.set_entry)(text, section, &entry))
    }

    /// Installs the hooks, or brings them up to date.
    pub fn install_hooks(&mut self) -> Result<()> {
        self.machine.ensure_installed()?;
        let name = self.product.name();
        match self.product.hooks(self.machine, self.guard) {
            Some(Hooks::Listed(list)) => {
                if let Some(version) = list.version_setting() {
                    self.footprint.added_version |= version.add_to(self.file(&list.file)?)?;
                }
                let file = self.file(&list.file)?;
                let before = file.text().to_owned();
                file.edit(|_, text| hooks::set(text, name, &list.members))?;
                self.has_new_hooks |= file.text() != before;
            }
            Some(Hooks::Own { files, .. }) => {
                for own in files {
                    self.has_new_hooks |= self.write_own(own)?;
                }
            }
            None => {}
        }
        Ok(())
    }

    /// Answers whether that changed it.
    fn write_own(&mut self, own: OwnFile) -> Result<bool> {
        let file = self.file(&own.path)?;
        if !file.is_belays_own() && file.path.exists() {
            return Err(file.left_alone("Belay needs that name for a file of its own"));
        }
        file.set(Some(own.text))?;
        Ok(file.is_edited())
    }

    fn remove_own(&mut self, own: &OwnFile) -> Result<()> {
        let file = self.file(&own.path)?;
        if file.is_belays_own() { file.set(None) } else { Ok(()) }
    }

    fn rules(&self, tools: &[&str]) -> Vec<Rule> {
        self.product.rules(self.machine, tools).unwrap_or_default()
    }

    /// Takes back each allow rule of Belay's that is not for one of these tools.
    pub fn allow_no_more_than(&mut self, tools: &[&str]) -> Result<()> {
        let mut wanted = Vec::new();
        for rule in self.rules(tools) {
            match rule {
                Rule::Shared(setting) => wanted.push(setting),
                Rule::Own(own) if self.file(&own.path)?.is_belays_own() => drop(self.write_own(own)?),
                Rule::Own(_) => {}
            }
        }
        let (kept, unwanted) = self.footprint.rules.drain(..).partition(|setting| wanted.contains(setting));
        self.footprint.rules = kept;
        self.remove_settings(unwanted)
    }

    fn remove_settings(&mut self, settings: Vec<Setting>) -> Result<()> {
        settings.iter().try_for_each(|setting| setting.remove_from(self.file(&setting.place().file)?))
    }

    /// Lets the assistant call these tools, which are `client`'s, without asking. If this fails it has added nothing.
    pub fn allow(&mut self, client: &str, tools: &[&str]) -> Result<()> {
        self.footprint.client = Some(client.to_owned());
        let mut allowed = self.clone();
        for rule in self.rules(tools) {
            match rule {
                Rule::Own(own) => drop(allowed.write_own(own)?),
                Rule::Shared(setting) => {
                    if setting.add_to(allowed.file(&setting.place().file)?)?
                        && !allowed.footprint.rules.contains(&setting)
                    {
                        allowed.footprint.rules.push(setting);
                    }
                }
            }
        }
        *self = allowed;
        Ok(())
    }

    /// A file with a rule, Belay's or the person's, that lets the assistant call one of these tools without asking.
    pub fn file_allowing(&self, tools: &[&str]) -> Option<PathBuf> {
        self.rules(tools).into_iter().find_map(|rule| match rule {
            Rule::Shared(setting) => Some(setting.place().file.clone()).filter(|file| setting.is_in(&peek(file))),
            Rule::Own(own) => {
                let text = fs::read_to_string(&own.path).ok()?;
                tools.iter().any(|tool| text.contains(tool)).then_some(own.path)
            }
        })
    }

    /// Whether connecting again would change a file, the address and the token aside.
    pub fn is_outdated(&self, client: &str, tools: &[&str]) -> bool {
        let link =
            Link { url: self.entry["url"].as_str().unwrap_or_default(), token: self.token().unwrap_or_default() };
        let mut updated = self.clone();
        let mut update = || {
            updated.set_entry(link)?;
            if updated.has_hooks()? {
                updated.install_hooks()?;
            }
            updated.allow_no_more_than(tools)?;
            // Connecting goes on without rules that it cannot add.
            drop(updated.allow(client, tools));
            Result::<()>::Ok(())
        };
        update().is_ok() && updated.is_edited()
    }

    pub fn is_edited(&self) -> bool {
        self.files.iter().any(SettingsFile::is_edited)
    }

    /// Saves the edits, and keeps a copy of each of the person's files that changes.
    pub fn save(mut self) -> Result<Saved> {
        for file in self.files.iter().filter(|file| file.is_edited()) {
            self.footprint.note(file)?;
        }
        // Should this stop half way, the record must hold both the rules that go and those that come.
        let earlier = self.notebook.footprint()?;
        let mut both = self.footprint.clone();
        both.rules
            .extend(earlier.iter().flat_map(|it| &it.rules).filter(|it| !self.footprint.rules.contains(it)).cloned());
        if earlier.as_ref() != Some(&both) {
            self.notebook.keep_footprint(&both)?;
        }
        let edited = self.files.iter().filter(|file| file.is_edited());
        let backups = edited.filter_map(|file| file.back_up().transpose()).collect::<Result<_>>()?;
        let saved = self.write()?;
        if both != self.footprint {
            self.notebook.keep_footprint(&self.footprint)?;
        }
        if self.has_new_hooks {
            self.notebook.forget_heard();
        }
        Ok(Saved { backups, ..saved })
    }

    fn write(&mut self) -> Result<Saved> {
        for file in self.files.iter_mut().filter(|file| file.is_edited()) {
            self.footprint.tidy(file)?;
        }
        let mut saved = Saved::default();
        for file in self.files.iter().filter(|file| file.is_edited()) {
            file.save()?;
            if file.path.exists() { &mut saved.written } else { &mut saved.removed }.push(file.path.clone());
        }
        Ok(saved)
    }

    /// Takes out all that Belay put in, with the files, the folders and the copies that it made.
    pub fn remove_belay(mut self) -> Result<Saved> {
        self.remove_hooks()?;
        self.remove_settings(self.footprint.rules.clone())?;
        for rule in self.rules(&[]) {
            if let Rule::Own(own) = rule {
                self.remove_own(&own)?;
            }
        }
        let section = [self.product.section().to_owned()];
        for path in [self.files[0].path.clone()].into_iter().chain(self.product.former_servers_files(self.machine)) {
            if !peek(&path)[&section[0]][ENTRY_NAME].is_null() {
                self.file(&path)?.edit(|format, text| (format.remove_key)(text, &section, ENTRY_NAME))?;
            }
        }
        let saved = self.write()?;
        // What cannot be removed here is no longer only Belay's, as a folder that the assistant has filled since.
        self.files.iter().for_each(|file| drop(fs::remove_file(file.backup_path())));
        self.footprint.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
        self.notebook.erase();
        Ok(saved)
    }

    fn remove_hooks(&mut self) -> Result<()> {
        let name = self.product.name();
        match self.product.hooks(self.machine, self.guard) {
            Some(Hooks::Listed(list)) if self.has_hooks()? => {
                let version = list.version_setting().filter(|_| self.footprint.added_version);
                let file = self.file(&list.file)?;
                file.edit(|_, text| hooks::set(text, name, &[]))?;
                // Hooks that the person has added since need the version too.
                let has_others =
                    file.content()?["hooks"].as_object().into_iter().flatten().any(|(_, list)| !list[0].is_null());
                version.filter(|_| !has_others).map_or(Ok(()), |version| version.remove_from(file))
            }
            Some(Hooks::Own { files, .. }) => files.iter().try_for_each(|own| self.remove_own(own)),
            _ => Ok(()),
        }
    }
}

/// For an entry that the person pasted, or that was written by a Belay which kept no record and added no rules.
fn unrecorded_footprint(product: &dyn Product, machine: &Machine) -> Footprint {
    // The file and its section stay: they may be older than the entry, and some assistants reject a file without it.
    let file = product.servers_file(machine);
    let were_empty = [Place::new(&file, &[]), Place::new(&file, &[product.section()])].into();
    let has_hooks = |list: &HookList| !hooks::installed(&peek(&list.file), product.name()).is_empty();
    let added_version =
        matches!(product.hooks(machine, GuardLevel::Off), Some(Hooks::Listed(list)) if has_hooks(&list));
    Footprint { were_empty, added_version, ..Footprint::default() }
}

fn entry_of(product: &dyn Product, machine: &Machine, link: Link<'_>) -> Map<String, Value> {
    product.entry(machine, link).as_object().cloned().unwrap_or_default()
}

/// What to paste into the assistant's servers' file. For one that Belay does not know, the most common shape.
pub fn snippet(product: Option<&dyn Product>, machine: &Machine, link: Link<'_>) -> Result<String> {
    let Some(product) = product else {
        let entry = json!({ "type": "http", "url": link.url, "headers": link.headers() });
        return Ok(format!("{:#}\n", json!({ "mcpServers": { ENTRY_NAME: entry } })));
    };
    let file = product.servers_file(machine);
    let entry = entry_of(product, machine, link);
    if entry.contains_key("command") {
        machine.ensure_installed()?;
    }
    (Format::of(&file).set_entry)("", product.section(), &entry).map_err(Error::file("make an entry for", &file))
}
