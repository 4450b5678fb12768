//! The folder that a command runs in, as far as the line tells.

/// Every call carries a copy of its folder. A longer one counts as unknown.
const LONGEST_FOLDER: usize = 1024;

/// Where `cd` has led.
#[derive(Clone, Default)]
pub struct Folder {
    /// The last path that did not depend on where the line started.
    absolute: Option<String>,
    /// The way from there, or from where the line started.
    relative: Vec<String>,
}

impl Folder {
    pub fn enter(&mut self, path: &str) {
        let length: usize = self.relative.iter().map(|name| name.len() + 1).sum();
        if length + path.len() > LONGEST_FOLDER {
            *self = Self { absolute: Some("…".into()), relative: Vec::new() };
        } else if path.starts_with(['/', '\\', '~', '$', '`']) || path.get(1..2) == Some(":") {
            *self = Self { absolute: Some(path.into()), relative: Vec::new() };
        } else {
            for name in path.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")) {
                if name != ".." || self.relative.pop_if(|last| last != "..").is_none() {
                    self.relative.push(name.into());
                }
            }
        }
    }

    /// The way from the project's root. Without a root, an absolute path is taken to be it.
    pub fn way(&self, root: Option<&str>) -> String {
        let from_root = self.absolute.as_ref().zip(root).filter(|(path, _)| !path.starts_with(['$', '`', '~']));
        let start = from_root.map(|(path, root)| {
            let (path, root) = (path.replace('\\', "/") + "/", root.replace('\\', "/"));
            let inside = path.strip_prefix(&format!("{}/", root.trim_end_matches('/')));
            inside.unwrap_or(&path).trim_end_matches('/').to_owned()
        });
        start.iter().chain(&self.relative).filter(|name| !name.is_empty()).cloned().collect::<Vec<_>>().join("/")
    }
}
