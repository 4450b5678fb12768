//! Following the folder: its index, its watches, and its own repositories.

use std::collections::btree_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use git2::Oid;

use super::Shared;
use super::left_out::{MOST_LISTED, Overview};
use super::watching::Watching;
use crate::folder::index::Index;
use crate::folder::project::Project;
use crate::folder::rules::Policy;
use crate::folder::scan::Scan;
use crate::folder::stamp::identity;
use crate::folder::walk::{Projects, Walk};
use crate::path::os_path;
use crate::project_git::Position;
use crate::store::batch::Batch;
use crate::watch::Subscription;
use crate::{Error, Reason, Result, Settings, Snapshot, Store, Version, parallel};

pub(super) struct Tracker {
    pub index: Index,
    /// The tree that the index describes.
    pub tree: Option<Oid>,
    pub position: Position,
    /// The paths that git's index gained or lost since the last pass.
    pub restaged: HashSet<Vec<u8>>,
    /// What was recorded as git's while a checkout was still going on.
    pub unfinished: HashMap<Vec<u8>, Option<Version>>,
    /// Where to look next. The empty path is everything.
    pub dirty: BTreeSet<Vec<u8>>,
    pub last_full_scan: Instant,
    /// The watches, or why there are none.
    pub subscription: Result<Subscription, String>,
    pub subscribed_at: Instant,
    /// Where other file systems are mounted inside the folder.
    pub mounts: BTreeSet<Vec<u8>>,
    pub policy: Policy,
    pub left_out: Overview,
    projects: Projects,
    must_rewatch: bool,
    /// Until the first scan.
    watches_only_root: bool,
    /// Until the first scan, which spares itself the listing of unchanged folders. All later ones list them.
    is_starting: bool,
    root_identity: Option<(u64, u64)>,
    fresh: BTreeSet<Vec<u8>>,
    is_saved: bool,
}

impl Tracker {
    /// Asks the project's git while it loads the index.
    pub fn start(shared: &Shared, now: Option<&Snapshot>, settings: &Settings) -> Result<Self> {
        let (root, env) = (&shared.root, &shared.git_env);
        let ask_git = || -> Result<_> {
            let (project, mut position) =
                (Project::resume(root, env, &shared.store)?, Position::load(&shared.store, now)?);
            project.tracked().prepare_lookups();
            position.refresh(root, project.dirs(), env).map(|()| (project, position))
        };
        let (asked, tracker) = parallel::both(ask_git, || -> Result<_> {
            let mut tracker = Self::new(&shared.store, now, settings)?;
            tracker.check_root(shared)?;
            tracker.watch_root(shared);
            Ok(tracker)
        });
        let (mut tracker, (project, position)) = (tracker?, asked?);
        tracker.projects.get_mut().insert(Vec::new(), project.into());
        tracker.position = position;
        Ok(tracker)
    }

    /// The first scan has the other known folders watched as it goes.
    fn watch_root(&mut self, shared: &Shared) {
        let observer = Watching::new(shared, &self.subscription, 0);
        observer.add(&[b""]);
        match observer.refusal.into_inner() {
            Some(refusal) => self.subscription = Err(refusal),
            None => (self.must_rewatch, self.watches_only_root) = (false, true),
        }
    }

    fn new(store: &Store, now: Option<&Snapshot>, settings: &Settings) -> Result<Self> {
        let tree = now.map(|now| now.tree);
        Ok(Self {
            index: Index::load(store, tree)?,
            tree,
            position: Position::default(),
            restaged: HashSet::new(),
            unfinished: HashMap::new(),
            dirty: BTreeSet::new(),
            last_full_scan: Instant::now(),
            subscription: Err(String::new()),
            subscribed_at: Instant::now(),
            mounts: BTreeSet::new(),
            policy: policy(store, settings)?,
            left_out: Overview::new(),
            projects: Projects::default(),
            must_rewatch: true,
            watches_only_root: false,
            is_starting: true,
            root_identity: None,
            fresh: BTreeSet::new(),
            is_saved: true,
        })
    }

    pub fn set_settings(&mut self, store: &Store, settings: &Settings) -> Result<()> {
        self.policy = policy(store, settings)?;
        self.look_everywhere();
        Ok(())
    }

    pub fn look_everywhere(&mut self) {
        self.dirty.insert(Vec::new());
    }

    /// For when events may have been lost, and watches with them.
    pub fn distrust_watches(&mut self) {
        self.must_rewatch = true;
        self.look_everywhere();
    }

    /// Makes the next look at the root subscribe afresh.
    pub fn forget_root(&mut self) {
        self.root_identity = None;
    }

    /// Follows a `now` that moved without this tracker, by a rewrite or by a write that failed at its very end.
    pub fn align(&mut self, store: &Store, tree: Option<Oid>) -> Result<()> {
        if self.tree != tree {
            match tree.and_then(|tree| store.diff(self.tree, tree).ok()) {
                Some(changes) => self.index.follow(&changes),
                None => (self.index, self.left_out) = (Index::load(store, tree)?, Overview::new()),
            }
            (self.tree, self.is_saved) = (tree, false);
            self.distrust_watches();
        }
        Ok(())
    }

    /// Checks that the root is there, and watches it anew if it is another folder than before.
    pub fn check_root(&mut self, shared: &Shared) -> Result<()> {
        let root = &shared.root;
        let found = root.metadata().ok().filter(|metadata| metadata.is_dir()).map(|metadata| identity(&metadata));
        // An unmounted drive leaves an empty folder behind, on another device.
        let is_mount_point = |(device, _): &(u64, u64)| {
            *device != self.index.device
                && self.index.len() > 0
                && crate::store::durable::children(root).next().is_none()
        };
        let Some(found) = found.filter(|found| !is_mount_point(found)) else {
            self.root_identity = None;
            return Err(Error::Offline(root.clone()));
        };
        if self.root_identity.replace(found) != Some(found) {
            self.subscription = Err(String::new());
            self.subscription = shared.watcher.subscribe(root, &shared.inbox);
            (self.index.device, self.subscribed_at) = (found.0, Instant::now());
            self.distrust_watches();
        }
        Ok(())
    }

    /// Catches up with the files of the project's git, which raise no events.
    pub fn check_git(&mut self, shared: &Shared) -> Result<()> {
        let projects = self.projects.get_mut();
        let is_met =
            |path: &[u8]| self.index.reason(path).is_none() && shared.root.join(os_path(path)).join(".git").exists();
        projects.retain(|path, _| path.is_empty() || is_met(path));
        for (path, project) in projects {
            let project = Arc::get_mut(project).expect("no scan is running");
            let paths = project.refresh(&shared.root.join(os_path(path)), path, &shared.git_env)?;
            self.restaged.extend(paths.iter().cloned());
            self.dirty.extend(paths);
        }
        self.tell_of_unread_rules(shared);
        Ok(())
    }

    pub fn check_position(&mut self, shared: &Shared) -> Result<()> {
        let (root, env) = (&shared.root, &shared.git_env);
        let project = match self.projects.get_mut().entry(Vec::new()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Project::read(root, b"", env)?.into()),
        };
        self.position.refresh(root, project.dirs(), env)
    }

    /// Has git asked again about the repositories that it could not tell all about.
    pub fn retry_refused(&mut self) {
        let refused = self.projects.get_mut().extract_if(.., |_, it| it.refusal.is_some() || it.unread().is_some());
        self.dirty.extend(refused.map(|(path, _)| path));
    }

    fn tell_of_unread_rules(&mut self, shared: &Shared) {
        *shared.unread_rules.lock() = self.projects.get_mut().values().find_map(|it| it.unread().map(str::to_owned));
    }

    /// Has the unreadable paths tried again: a virus scanner lets go of a file without a word.
    pub fn retry_unreadable(&mut self) {
        let unreadable = self.index.left_out.iter().filter(|(_, reason)| matches!(reason, Reason::Unreadable(_)));
        self.dirty.extend(unreadable.take(MOST_LISTED).map(|(path, _)| path.clone()));
    }

    /// Has the files read again that were too fresh to trust, so that the next start need not.
    pub fn recheck_fresh(&mut self) {
        self.dirty.append(&mut self.fresh);
    }

    pub fn scan(&mut self, shared: &Shared, batch: &Batch) -> Result<Scan> {
        let (root, env) = (&shared.root, &shared.git_env);
        let (index, policy, projects, store) = (&self.index, &self.policy, &self.projects, &shared.store);
        // A network drive need not keep the times of its folders.
        let may_recall = std::mem::take(&mut self.is_starting) && self.subscription.is_ok();
        let walk = Walk { root, env, index, policy, projects, store, may_recall };
        let known = if self.must_rewatch { 0 } else { self.index.folders.len() };
        let mut observer = Watching::new(shared, &self.subscription, known);
        let run = |observer: &Watching| Scan::run(&walk, &self.dirty, self.must_rewatch, batch, observer);
        let scan = if std::mem::take(&mut self.watches_only_root) && known > 0 {
            observer = observer.with_known_folders(index);
            parallel::both(|| observer.watch_known_folders(), || run(&observer)).1
        } else {
            run(&observer)
        };
        if let Some(refusal) = observer.refusal.into_inner() {
            self.subscription = Err(refusal);
        }
        let scan = scan?;
        self.tell_of_unread_rules(shared);
        if self.dirty.contains(&b""[..]) {
            (self.last_full_scan, self.must_rewatch) = (Instant::now(), false);
        }
        // What looked like the deletion of everything may have been the root going away.
        self.check_root(shared)?;
        if !self.must_rewatch {
            self.dirty.clear();
        }
        Ok(scan)
    }

    /// Takes in a scan once its snapshot is stored.
    pub fn apply(&mut self, mut scan: Scan, tree: Option<Oid>) {
        if let Ok(subscription) = &self.subscription {
            subscription.unwatch(&scan.gone_folders);
        }
        self.fresh.extend(std::mem::take(&mut scan.fresh));
        if !scan.has_same_reasons(&self.index) {
            self.left_out = Overview::new();
        }
        self.is_saved &= !self.index.apply(scan) && self.tree == tree;
        (self.tree, self.restaged) = (tree, HashSet::new());
    }

    pub fn save(&mut self, store: &Store) {
        if let Some(tree) = self.tree.filter(|_| !self.is_saved) {
            let saved = self.index.save(store, tree);
            self.is_saved =
                saved.inspect_err(|error| tracing::warn!(%error, "the next start will read more files")).is_ok();
        }
    }

    /// Saves all that makes the next start quick.
    pub fn close(mut self, store: &Store) {
        self.save(store);
        if let Some(Err(error)) = self.projects.get_mut().get(&b""[..]).map(|project| project.save(store)) {
            tracing::warn!(%error, "the next start will ask git what it tracks");
        }
    }

    /// The folders of the repositories inside this one that hold their own data, as submodules do not.
    pub fn nested_projects(&self, root: &std::path::Path) -> Vec<Vec<u8>> {
        let holds_its_data = |path: &&Vec<u8>| !path.is_empty() && root.join(os_path(path)).join(".git").is_dir();
        self.projects.lock().keys().filter(holds_its_data).cloned().collect()
    }

    pub fn warnings(&mut self) -> Vec<String> {
        let polling =
            self.subscription.as_ref().err().map(|why| format!("Checking for changes on a timer, because {why}."));
        let unread = self.projects.get_mut().iter().filter_map(|(path, project)| {
            let folder = os_path(if path.is_empty() { b"." } else { path });
            let folder = folder.display();
            Some(match (project.unread(), &project.refusal) {
                (Some(why), _) => format!(
                    "Tracked files in {folder} that match an ignore rule may be left out, so no checkpoint is made: {why}"
                ),
                (None, why) => format!("What git does in {folder} is recorded as edits, since it refuses: {}", why.as_ref()?),
            })
        });
        polling.into_iter().chain(unread).collect()
    }
}

fn policy(store: &Store, settings: &Settings) -> Result<Policy> {
    Ok(Policy::new(settings, store.purged(&settings.include)?))
}
