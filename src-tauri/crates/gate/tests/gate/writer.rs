use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::{fs, io};

use belay_gate::{Change, Digest, Kind, Sandbox, Version, WriteError, Writer, recover};
use belay_testkit::Project;

use crate::{path, permit};

const CONTENTS: [&str; 2] = ["new", "other"];

/// Every file's content and every folder, temporary ones included.
fn listing(project: &Project) -> BTreeMap<PathBuf, Option<String>> {
    fn walk(root: &Path, folder: &Path, all: &mut BTreeMap<PathBuf, Option<String>>) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            all.insert(path.strip_prefix(root).unwrap().into(), fs::read_to_string(&path).ok());
            if path.is_dir() {
                walk(root, &path, all);
            }
        }
    }
    let mut all = BTreeMap::new();
    walk(project.root(), project.root(), &mut all);
    all
}

fn version(project: &Project, name: &str) -> Option<Version> {
    Sandbox::open(project.root()).unwrap().version(&path(name)).unwrap()
}

fn set(project: &Project, name: &str, after: Option<(Kind, &str)>) -> Change {
    let after = after.map(|(kind, content)| Version { kind, digest: Digest::of(content.as_bytes()) });
    let before = version(project, name).filter(|before| after.is_none() || before.kind != Kind::Folder);
    Change::Set { path: path(name), before, after }
}

fn write(project: &Project, name: &str) -> Change {
    set(project, name, Some((Kind::File, "new")))
}

fn apply(project: &Project, changes: &[Change], between_steps: &dyn Fn() -> io::Result<()>) -> Result<(), WriteError> {
    let content =
        |digest: &Digest| Ok(CONTENTS.into_iter().find(|it| Digest::of(it.as_bytes()) == *digest).unwrap_or("").into());
    let (sandbox, journal) = (&Sandbox::open(project.root()).unwrap(), &project.beside("journal"));
    Writer { sandbox, journal, content: &content, prune: true, between_steps }.apply(&permit(), changes).map(drop)
}

/// Runs `event` before the step with this number.
fn at_step(number: usize, event: impl Fn() -> io::Result<()>) -> impl Fn() -> io::Result<()> {
    let steps = Cell::new(0);
    move || if steps.replace(steps.get() + 1) == number { event() } else { Ok(()) }
}

/// Whether the write got as far as that step. Unwinding runs none of the writer's rollback, as in a real crash.
fn crash(project: &Project, changes: &[Change], step: usize) -> bool {
    catch_unwind(AssertUnwindSafe(|| apply(project, changes, &at_step(step, || resume_unwind(Box::new(())))).unwrap()))
        .is_err()
}

fn every_kind_of_change() -> (Project, Vec<Change>) {
    let names = ["edited", "old/gone", "file", "folder/a", "folder/b/c", "tree/x", "moved/m"];
    let project = Project::with(names.map(|name| (name, name)));
    let mut changes = Vec::from(["edited", "deep/er/added", "file/inside", "folder"].map(|name| write(&project, name)));
    changes.extend(["old/gone", "file", "folder/a", "folder/b/c", "tree"].map(|name| set(&project, name, None)));
    changes.push(Change::Move {
        from: path("moved"),
        to: path("to/here"),
        version: version(&project, "moved").unwrap(),
    });
    (project, changes)
}

fn after_every_change() -> Project {
    let project = Project::with(["edited", "deep/er/added", "file/inside", "folder"].map(|name| (name, "new")));
    project.write("to/here/m", "moved/m");
    project
}

#[test]
fn a_failure_at_any_step_leaves_everything_as_it_was() {
    for step in 0.. {
        let (project, changes) = every_kind_of_change();
        let before = listing(&project);
        let result = apply(&project, &changes, &at_step(step, || Err(io::ErrorKind::StorageFull.into())));
        assert!(!project.beside("journal").exists());
        if result.is_ok() {
            assert!(step > changes.len());
            return assert_eq!(listing(&project), listing(&after_every_change()));
        }
        assert_eq!(listing(&project), before, "step {step}");
    }
}

#[test]
fn a_crash_at_any_step_ends_with_all_or_nothing() {
    let mut endings = Vec::new();
    for step in 0.. {
        let (project, changes) = every_kind_of_change();
        let before = listing(&project);
        if !crash(&project, &changes, step) {
            break;
        }
        let journal = fs::read(project.beside("journal")).unwrap();
        // The second round is a crash in the recovery, just before it removes the journal.
        for _ in 0..2 {
            fs::write(project.beside("journal"), &journal).unwrap();
            let recovered = recover(&project.beside("journal")).unwrap();
            assert!(recovered.changed_since.is_empty() && recovered.problems.is_empty(), "step {step}: {recovered}");
            let expected = if recovered.completed { listing(&after_every_change()) } else { before.clone() };
            assert_eq!(listing(&project), expected, "step {step}");
            endings.push(recovered.completed);
        }
    }
    assert!(endings.contains(&false) && endings.contains(&true));
}

#[test]
fn recovery_leaves_a_file_that_changed_since_the_crash() {
    let project = Project::with([("a", "old"), ("b", "old"), ("c", "old")]);
    assert!(crash(&project, &["a", "b", "c"].map(|name| write(&project, name)), 7));
    assert_eq!(["a", "b", "c"].map(|name| project.read(name)), ["new", "new", "old"]);
    project.write("a", "typed since");
    assert_eq!(recover(&project.beside("journal")).unwrap().changed_since, [path("a")]);
    assert_eq!(listing(&project), listing(&Project::with([("a", "typed since"), ("b", "old"), ("c", "old")])));
}

#[test]
fn a_half_written_journal_is_dropped_and_one_whose_project_is_away_is_kept() {
    let (project, changes) = every_kind_of_change();
    assert!(crash(&project, &changes, 0));
    let journal = project.beside("journal");
    project.rename(project.root(), project.beside("unmounted"));
    assert!(recover(&journal).is_err() && journal.exists());
    fs::write(&journal, &fs::read(&journal).unwrap()[..40]).unwrap();
    assert!(recover(&journal).is_ok() && !journal.exists());
}

#[test]
fn any_change_since_the_preview_makes_the_write_stale() {
    for touched in ["edited", "deep/er/added", "deep", "old/gone", "folder/unseen", "tree/unseen", "moved/m", "to/here"]
    {
        let (project, changes) = every_kind_of_change();
        let before = listing(project.write(touched, "typed meanwhile"));
        assert!(matches!(apply(&project, &changes, &|| Ok(())), Err(WriteError::Stale(_))), "{touched}");
        assert_eq!(listing(&project), before);
    }
}

#[test]
fn a_save_while_content_is_being_staged_is_not_overwritten() {
    let project = Project::with([("a", "old"), ("b", "old")]);
    let changes = ["a", "b"].map(|name| write(&project, name));
    let result = apply(&project, &changes, &at_step(1, || fs::write(project.path("b"), "typed meanwhile")));
    assert!(matches!(result, Err(WriteError::Stale(_))));
    assert_eq!(listing(&project), listing(&Project::with([("a", "old"), ("b", "typed meanwhile")])));
}

#[test]
fn a_save_just_before_the_last_rename_is_not_overwritten() {
    for name in ["there", "new"] {
        let project = Project::with([("there", "old")]);
        let save = at_step(2, || fs::write(project.path(name), "typed meanwhile"));
        assert!(matches!(apply(&project, &[write(&project, name)], &save), Err(WriteError::Stale(_))), "{name}");
        assert_eq!(listing(&project), listing(Project::with([("there", "old")]).write(name, "typed meanwhile")));
    }
}

#[test]
fn damaged_content_stops_the_write_before_any_file_changes() {
    let project = Project::with([("a", "old")]);
    let changes = [write(&project, "a"), set(&project, "b", Some((Kind::File, "not in the store")))];
    let error = apply(&project, &changes, &|| Ok(())).unwrap_err();
    assert_eq!(error.to_string(), "could not write b: its stored content is damaged");
    assert_eq!(listing(&project), listing(&Project::with([("a", "old")])));
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_the_file_system_rejects_leaves_nothing_behind() {
    let project = Project::empty();
    let changes = [write(&project, "a"), write(&project, &format!("new/{}", "é".repeat(200)))];
    assert!(matches!(apply(&project, &changes, &|| Ok(())), Err(WriteError::Write { .. })));
    assert!(listing(&project).is_empty() && !project.beside("journal").exists());
}

#[test]
fn many_files_are_written_together() {
    let project = Project::empty();
    let changes: Vec<_> = (0..100).map(|number| write(&project, &format!("{}/{number}", number % 7))).collect();
    apply(&project, &changes, &|| Ok(())).unwrap();
    assert_eq!(listing(&project).values().filter(|content| content.as_deref() == Some("new")).count(), 100);
}

#[cfg(unix)]
#[test]
fn a_link_swapped_in_after_the_preview_leads_nowhere() {
    for (name, link, target) in
        [("src/a", "src", "../out"), ("src/a", "src/a", "../../out/a"), ("new/b", "new", "../out")]
    {
        let project = Project::with([("src/a", "same"), ("../out/a", "same"), ("new/keep", "")]);
        let change = write(&project, name);
        project.remove(link).symlink(link, target);
        assert!(matches!(apply(&project, &[change], &|| Ok(())), Err(WriteError::Stale(_))), "{link}");
        assert_eq!((project.read("../out/a").as_str(), project.exists("../out/b")), ("same", false));
    }
}

#[cfg(unix)]
#[test]
fn modes_are_kept_and_links_are_written_as_links() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::with([("private", ""), ("script", ""), ("plain", ""), ("link", "")]);
    project.chmod("private", 0o600).chmod("script", 0o640).chmod("plain", 0o755).symlink("was-link", "private");
    let changes = [
        write(&project, "private"),
        write(&project, "plain"),
        write(&project, "was-link"),
        set(&project, "script", Some((Kind::Executable, ""))),
        set(&project, "link", Some((Kind::Link, "other"))),
    ];
    apply(&project, &changes, &|| Ok(())).unwrap();
    let mode = |name| project.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(["private", "script", "plain"].map(mode), [0o600, 0o750, 0o644]);
    assert_eq!(fs::read_link(project.path("link")).unwrap(), Path::new("other"));
    assert!(!project.path("was-link").is_symlink());
}

/// As a virus scanner does, just after a file was saved.
#[cfg(windows)]
#[test]
fn a_write_waits_for_a_program_that_holds_the_file() {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARES_ONLY_READING: u32 = 1;
    let project = Project::with([("a", "old")]);
    let change = write(&project, "a");
    let held = fs::File::options().read(true).share_mode(SHARES_ONLY_READING).open(project.path("a")).unwrap();
    assert!(fs::remove_file(project.path("a")).is_err());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            // Nothing shows from outside that the write has met the hold.
            std::thread::sleep(std::time::Duration::from_millis(300));
            drop(held);
        });
        apply(&project, &[change], &|| Ok(())).unwrap();
    });
    assert_eq!(project.read("a"), "new");
}
