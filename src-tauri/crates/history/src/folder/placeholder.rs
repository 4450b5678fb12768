//! What lies only in the cloud is not read, since that would download it again after each eviction.

use std::path::Path;

#[cfg(not(all(test, target_os = "linux")))]
pub(super) use belay_system::is_placeholder;
#[cfg(all(test, target_os = "linux"))]
pub(super) use tests::is_placeholder;

/// Only on macOS is a whole folder ever evicted.
pub(super) fn is_placeholder_folder(folder: &Path) -> bool {
    cfg!(any(target_os = "macos", test)) && folder.symlink_metadata().is_ok_and(|it| is_placeholder(&it))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::MetadataExt;
    use std::sync::Arc;

    use belay_testkit::Project;

    use crate::{Note, Reason, Recorder, Settings, Setup, Watcher};

    /// Linux has no placeholders, so in these tests the sticky bit stands for one.
    pub fn is_placeholder(metadata: &std::fs::Metadata) -> bool {
        metadata.mode() & 0o1000 != 0
    }

    #[test]
    fn a_placeholder_is_listed_and_not_read_and_its_last_version_stays() {
        let project = Project::with([("a", "1"), ("dir/b", "2"), (".gitignore", "*.o"), ("new", "3"), ("c.o", "4")]);
        project.chmod("new", 0o1644);
        let recorder = Recorder::start(Setup {
            root: project.root().to_owned(),
            git_dir: project.beside("history.git"),
            shares_objects_with: None,
            settings: Settings { min_free_bytes: 0, ..Settings::default() },
            paused: false,
            session: None,
            watcher: Watcher::new(&project.beside("markers")),
            git_env: project.git_env(),
            clock: Arc::new(jiff::Timestamp::now),
            on_event: Arc::new(|_| {}),
        })
        .unwrap();
        recorder.wait_until_read().unwrap();
        let store = recorder.store();
        let recorded = || {
            let files = store.files(recorder.snapshot(Note::default()).unwrap(), None).unwrap().into_iter();
            let text = |blob| String::from_utf8(store.blob(blob).unwrap()).unwrap();
            files.map(|file| format!("{} {}", file.path, text(file.blob))).collect::<Vec<_>>()
        };
        assert_eq!(recorded(), [".gitignore *.o", "a 1", "dir/b 2"]);

        // Each is evicted, and then changes in the cloud.
        project.chmod("a", 0o1644).chmod(".gitignore", 0o1644).chmod("dir", 0o1755);
        project.write("a", "5").write(".gitignore", "a").write("dir/b", "6");
        assert_eq!(recorded(), [".gitignore *.o", "a 1", "dir/b 2"]);
        let listed = [".gitignore", "a", "dir", "new"].map(|path| (path.parse().unwrap(), Reason::Placeholder));
        assert_eq!(recorder.status().left_out, listed);

        project.chmod("a", 0o644).chmod("new", 0o644).chmod("dir", 0o755);
        assert_eq!(recorded(), [".gitignore *.o", "a 5", "dir/b 6", "new 3"]);
    }
}
