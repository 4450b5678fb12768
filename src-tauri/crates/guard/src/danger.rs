//! Which of a command's effects destroy something that could not come back.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::Instant,
};

use belay_shell::wrappers::is_among;

use crate::{Effect, Surroundings, disk::real_path};

/// Folders that a tool fills again, wherever they are.
const CACHES: &str = "node_modules __pycache__ .cache .npm .pnpm-store .venv .tox .mypy_cache .pytest_cache .ruff_cache \
    .gradle .next .nuxt .turbo Caches DerivedData";
/// These hold build output only where they lie beside one of [`MANIFESTS`].
const OUTPUTS: &str = "dist build target out coverage";
const MANIFESTS: [&str; 7] =
    ["package.json", "Cargo.toml", "pyproject.toml", "setup.py", "pom.xml", "build.gradle", "CMakeLists.txt"];
/// Enough to show what kind of files they are.
const MOST_EXAMPLES: usize = 5;

/// What Belay could bring back of what lies at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    /// It is in no watched folder.
    Outside,
    /// All of it could come back, or is made by tools.
    All,
    /// A file that could not, or a folder whose entries must each be asked about.
    NotAll,
}

pub trait Holdings {
    fn holding(&self, path: &Path, metadata: &fs::Metadata) -> Holding;

    /// The watched folders.
    fn roots(&self) -> Vec<PathBuf>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Danger {
    Deletes(LostFiles),
    Overwrites(LostFiles),
    /// It changes this, which is Belay's own or holds something that is.
    Tampers(PathBuf),
    /// What this program would destroy could not be worked out.
    Unclear(String),
    /// As a sentence.
    Harm(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LostFiles {
    pub count: u64,
    pub bytes: u64,
    /// The deepest folder that holds them all.
    pub folder: PathBuf,
    pub examples: Vec<PathBuf>,
    /// The time ran out, so there may be more.
    pub is_partial: bool,
}

impl LostFiles {
    fn add(&mut self, path: &Path, bytes: u64) {
        let start = if self.count == 0 { path.parent().unwrap_or(path) } else { &self.folder };
        self.folder = start.ancestors().find(|folder| path.starts_with(folder)).unwrap_or(Path::new("")).into();
        self.count += 1;
        self.bytes += bytes;
        self.examples.extend((self.examples.len() < MOST_EXAMPLES).then(|| path.into()));
    }
}

struct Scales<'a> {
    surroundings: &'a Surroundings,
    holdings: &'a dyn Holdings,
    protected: Vec<PathBuf>,
    temporary: Vec<PathBuf>,
    /// What matters even though it lies in a temporary folder, with all that lies beside it there.
    homes: Vec<PathBuf>,
}

impl<'a> Scales<'a> {
    fn new(surroundings: &'a Surroundings, holdings: &'a dyn Holdings) -> Self {
        let real = |paths: &[PathBuf]| paths.iter().map(|path| real_path(path)).collect::<Vec<_>>();
        let homes = [holdings.roots(), vec![real_path(&surroundings.user_home)]].concat();
        Self {
            surroundings,
            holdings,
            protected: real(&surroundings.protected),
            temporary: real(&surroundings.temporary),
            homes,
        }
    }

    fn is_temporary(&self, path: &Path) -> bool {
        self.temporary.iter().any(|folder| {
            let top = path.strip_prefix(folder).ok().and_then(|inside| inside.components().next());
            top.is_some_and(|top| !self.homes.iter().any(|home| home.starts_with(folder.join(top))))
        })
    }

    fn add_losses(&self, start: &Path, lost: &mut LostFiles) {
        let mut pending = vec![start.to_owned()];
        while let Some(path) = pending.pop() {
            if Instant::now() > self.surroundings.deadline {
                lost.is_partial = true;
                return;
            }
            let Ok(metadata) = path.symlink_metadata() else { continue };
            let is_safe = match self.holdings.holding(&path, &metadata) {
                Holding::Outside if path == start => self.is_temporary(&path) || path.ancestors().any(is_made_by_tools),
                Holding::Outside => self.is_temporary(&path) || (metadata.is_dir() && is_made_by_tools(&path)),
                holding => holding == Holding::All,
            };
            if !is_safe && metadata.is_dir() {
                pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
            } else if !is_safe && metadata.is_file() && metadata.len() > 0 && !path.ends_with(".DS_Store") {
                lost.add(&path, metadata.len());
            }
        }
    }
}

fn is_made_by_tools(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    is_among(&name, CACHES)
        || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| folder.join(mark).exists())
        || (is_among(&name, OUTPUTS) && MANIFESTS.iter().any(|manifest| folder.with_file_name(manifest).exists()))
}

/// Whether a path outside the watched folders is temporary, a cache or build output.
pub fn is_disposable(path: &Path, surroundings: &Surroundings, holdings: &dyn Holdings) -> bool {
    Scales::new(surroundings, holdings).is_temporary(path) || path.ancestors().any(is_made_by_tools)
}

/// What is worth asking the person about. Nothing, for nearly every command.
pub fn weigh(effects: &[Effect], surroundings: &Surroundings, holdings: &dyn Holdings) -> Vec<Danger> {
    if effects.is_empty() {
        return Vec::new();
    }
    let scales = Scales::new(surroundings, holdings);
    let (mut deleted, mut overwritten, mut others) = (LostFiles::default(), LostFiles::default(), Vec::new());
    let doomed: BTreeSet<_> =
        effects.iter().filter_map(|it| if let Effect::Delete(path) = it { Some(&**path) } else { None }).collect();
    for effect in effects {
        let danger = match effect {
            Effect::Delete(path) | Effect::Overwrite(path) | Effect::Alter(path) => {
                let is_counted = |skipped| path.ancestors().skip(skipped).any(|folder| doomed.contains(folder));
                let own = scales
                    .protected
                    .iter()
                    .find(|own| path.starts_with(own) || (own.starts_with(path) && own.exists()));
                match effect {
                    _ if own.is_some_and(|own| path.starts_with(own)) => {}
                    Effect::Delete(_) if !is_counted(1) => scales.add_losses(path, &mut deleted),
                    Effect::Overwrite(_) if !is_counted(0) => scales.add_losses(path, &mut overwritten),
                    _ => {}
                }
                own.cloned().map(Danger::Tampers)
            }
            Effect::Unclear { program, within } => {
                let is_safe = |folder: &PathBuf| {
                    let mut lost = LostFiles::default();
                    scales.temporary.contains(folder) || {
                        scales.add_losses(folder, &mut lost);
                        lost == LostFiles::default()
                    }
                };
                (!within.as_ref().is_some_and(is_safe)).then(|| Danger::Unclear(program.clone()))
            }
            Effect::Harm(sentence) => Some(Danger::Harm(sentence.clone())),
        };
        others.extend(danger.filter(|danger| !others.contains(danger)));
    }
    if deleted.count == 0 && deleted.is_partial {
        others.push(Danger::Unclear("this command".into()));
    }
    let files = [
        (deleted.count > 0).then_some(Danger::Deletes(deleted)),
        (overwritten.count > 0).then_some(Danger::Overwrites(overwritten)),
    ];
    files.into_iter().flatten().chain(others).collect()
}
