use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use belay_history::{
    Checkpoint, Checkpointed, Credit, Mode, Reason, Recorder, RepoPath, Settings, Setup, Snapshot, SnapshotId, State,
    Store, WatchMode, Watcher,
};
use belay_testkit::{Project, wait_for};
use jiff::{SignedDuration, Timestamp};

pub const HOUR: Duration = Duration::from_secs(3600);

pub type Files = BTreeMap<RepoPath, (Mode, Vec<u8>)>;

/// A project that is being recorded. Nothing happens by itself unless a test changes the settings.
pub struct Fixture {
    pub recorder: Recorder,
    pub settings: Settings,
    pub watcher: Watcher,
    pub root: PathBuf,
    days_ahead: Arc<AtomicI64>,
    project: Project,
}

impl std::ops::Deref for Fixture {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

pub fn on_request() -> Settings {
    Settings { settle: HOUR, max_wait: HOUR, group: HOUR, poll: HOUR, min_free_bytes: 0, ..Settings::default() }
}

pub fn eager() -> Settings {
    let moment = Duration::from_millis(10);
    Settings { settle: moment, poll: moment, ..on_request() }
}

pub fn path(path: &str) -> RepoPath {
    path.parse().unwrap()
}

pub fn session(name: &str) -> Credit {
    Credit { session: Some(name.to_owned()), client: Some("assistant".to_owned()) }
}

pub fn setup(project: &Project, settings: &Settings, watcher: &Watcher) -> Setup {
    Setup {
        root: project.root().to_owned(),
        git_dir: project.beside("history.git"),
        shares_objects_with: None,
        settings: settings.clone(),
        paused: false,
        session: None,
        watcher: watcher.clone(),
        git_env: project.git_env(),
        clock: Arc::new(Timestamp::now),
        on_event: Arc::new(|_| {}),
    }
}

impl Fixture {
    pub fn with<P: AsRef<Path>, C: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, C)>) -> Self {
        Self::of(Project::with(files), on_request())
    }

    pub fn of(project: Project, settings: Settings) -> Self {
        Self::custom(project, settings, "", usize::MAX)
    }

    /// Records `folder` within the project, with at most `most_watches` watches.
    pub fn custom(project: Project, settings: Settings, folder: &str, most_watches: usize) -> Self {
        let watcher = Watcher::with_limit(&project.beside("markers"), most_watches);
        Self::watched_by(watcher, project, settings, folder)
    }

    pub fn in_mode(mode: WatchMode, project: Project, settings: Settings) -> Self {
        Self::watched_by(Watcher::with_mode(&project.beside("markers"), mode), project, settings, "")
    }

    fn watched_by(watcher: Watcher, project: Project, settings: Settings, folder: &str) -> Self {
        let (root, days_ahead) = (project.path(folder).components().collect::<PathBuf>(), Arc::default());
        let recorder = start(Setup { root: root.clone(), ..setup(&project, &settings, &watcher) }, &days_ahead);
        recorder.wait_until_read().unwrap();
        Self { recorder, settings, watcher, root, days_ahead, project }
    }

    /// Stops the recorder, runs `meanwhile`, and starts another.
    pub fn restart_after(&mut self, meanwhile: impl FnOnce(&Self)) {
        self.recorder.stop();
        meanwhile(self);
        let setup = Setup { root: self.root.clone(), ..setup(&self.project, &self.settings, &self.watcher) };
        self.recorder = start(setup, &self.days_ahead);
        wait_for("the folder to be read", || self.recorder.status().state != State::Reading);
    }

    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.settings);
        self.recorder.set_settings(self.settings.clone());
    }

    pub fn pass_days(&self, days: i64) {
        self.days_ahead.fetch_add(days, Ordering::SeqCst);
    }

    pub fn store(&self) -> Store {
        self.recorder.store()
    }

    pub fn git_dir(&self) -> PathBuf {
        self.beside("history.git")
    }

    /// Stock git on the history.
    #[track_caller]
    pub fn history(&self, args: &[&str]) -> String {
        self.git_in(&self.git_dir(), args)
    }

    #[track_caller]
    pub fn fsck(&self) {
        self.history(&["fsck", "--full", "--strict"]);
    }

    /// Takes in what was saved, without moving the main line.
    #[track_caller]
    pub fn save(&self) -> Snapshot {
        self.store().snapshot(self.recorder.snapshot(Default::default()).unwrap()).unwrap()
    }

    #[track_caller]
    pub fn checkpoint(&self, title: &str) -> Checkpointed {
        self.recorder.checkpoint(Checkpoint { title: title.to_owned(), ..Checkpoint::default() }).unwrap()
    }

    /// `now` as it is stored, without asking for a snapshot.
    pub fn stored(&self) -> Snapshot {
        self.store().snapshot(self.store().tips().unwrap().unwrap().now).unwrap()
    }

    #[track_caller]
    pub fn paths(&self) -> Vec<String> {
        self.store().files(self.save().id, None).unwrap().iter().map(|file| file.path.to_string()).collect()
    }

    pub fn files_at(&self, id: SnapshotId) -> Files {
        let store = self.store();
        store
            .files(id, None)
            .unwrap()
            .into_iter()
            .map(|file| (file.path, (file.mode, store.blob(file.blob).unwrap())))
            .collect()
    }

    pub fn text_at(&self, id: SnapshotId, file: &str) -> Option<String> {
        let entry = self.store().entry(id, &path(file)).unwrap()?;
        Some(String::from_utf8(self.store().blob(entry.blob).unwrap()).unwrap())
    }

    pub fn left_out(&self) -> Vec<(String, Reason)> {
        self.save();
        self.recorder.status().left_out.into_iter().map(|(path, reason)| (path.to_string(), reason)).collect()
    }

    pub fn wait_for_state(&self, state: State) {
        wait_for(&format!("{state:?}"), || self.recorder.status().state == state);
    }

    /// Waits until `file` is stored with `text` although nobody asked for a snapshot.
    pub fn wait_for_text(&self, file: &str, text: &str) {
        wait_for(&format!("{file} to be stored"), || self.text_at(self.stored().id, file).as_deref() == Some(text));
    }

    /// The existing files that the project's git tracks or lists as untracked.
    pub fn listed_by_git(&self) -> Vec<String> {
        let listed = self.git(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
        let on_disk = files_in(self.root()).into_keys().map(|path| path.to_string());
        on_disk.filter(|path| listed.split('\0').any(|listed| listed == path)).collect()
    }

    /// Replaces the file of the loose object that `revision` names.
    pub fn damage(&self, revision: &str, content: &[u8]) {
        let id = self.history(&["rev-parse", revision]);
        overwrite(&self.git_dir().join("objects").join(&id[..2]).join(&id[2..]), content);
    }

    pub fn has_warning(&self, words: &str) -> bool {
        self.recorder.status().warnings.iter().any(|warning| warning.contains(words))
    }
}

#[track_caller]
pub fn assert_now_is_the_folder(repo: &Fixture) {
    assert_eq!(repo.files_at(repo.save().id), files_in(repo.root()));
}

/// Git's files are read-only.
pub fn overwrite(file: &Path, content: &[u8]) {
    std::fs::remove_file(file).unwrap();
    std::fs::write(file, content).unwrap();
}

fn start(setup: Setup, days_ahead: &Arc<AtomicI64>) -> Recorder {
    let days = days_ahead.clone();
    let clock = Arc::new(move || Timestamp::now() + SignedDuration::from_hours(24 * days.load(Ordering::SeqCst)));
    Recorder::start(Setup { clock, ..setup }).unwrap()
}

/// Every file beneath `root` as the disk has it, a `.git` aside.
pub fn files_in(root: &Path) -> Files {
    let (mut files, mut folders) = (Files::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let (path, metadata) = (entry.path(), entry.metadata().unwrap());
            let Ok(name) = RepoPath::from_path(path.strip_prefix(root).unwrap()) else { continue };
            #[cfg(unix)]
            let is_executable = std::os::unix::fs::MetadataExt::mode(&metadata) & 0o100 != 0;
            #[cfg(not(unix))]
            let is_executable = false;
            if metadata.is_dir() {
                folders.push(path);
            } else if metadata.is_symlink() {
                files.insert(name, (Mode::Link, path.read_link().unwrap().into_os_string().into_encoded_bytes()));
            } else {
                files.insert(
                    name,
                    (if is_executable { Mode::Executable } else { Mode::File }, std::fs::read(path).unwrap()),
                );
            }
        }
    }
    files
}
