use belay_gate::{Last, PathError, SafePath, Sandbox};
use belay_testkit::Project;

fn closed(path: &[u8], _is_folder: bool) -> Option<String> {
    let mut names = path.split(|byte| *byte == b'/');
    names.any(|name| name.eq_ignore_ascii_case(b".git") || name == b".secret").then(|| "closed".into())
}

fn resolve(project: &Project, text: &str, last: Last) -> Result<String, PathError> {
    Ok(Sandbox::open(project.root())?.resolve(text, last, &closed)?.to_string())
}

#[test]
fn text_that_could_leave_the_root_is_refused() {
    for text in ["..", "../project-evil/a", "a/../../b", "new/../a", "/a", "//host/a", "a\0b", &"a/".repeat(3000)] {
        assert!(matches!(SafePath::parse(text), Err(PathError::Malformed { .. })), "{text:?}");
    }
    assert_eq!(SafePath::parse("./a//b/./..c/").unwrap().as_bytes(), b"a/b/..c");
    assert!(SafePath::parse("./").unwrap().is_root());
}

#[cfg(windows)]
#[test]
fn drives_streams_devices_and_dropped_endings_are_refused() {
    for text in [r"C:\a", "C:a", r"\\host\a", r"a\..\..", "a:stream", "a.", "a ", "nul", "COM1.txt", ".. "] {
        assert!(SafePath::parse(text).is_err(), "{text:?}");
    }
}

#[test]
fn a_closed_path_is_closed_in_every_spelling() {
    let spellings = [".git/config", ".GIT/x", ".git./x", ".git /x", "GIT~1/x", ".git::$INDEX_ALLOCATION/x", r".git\x"];
    for text in spellings.into_iter().chain([".g\u{200c}it/x", "a/.secret.", ".secret::$DATA", ".\u{17f}ecret"]) {
        assert!(SafePath::parse(text).and_then(|path| path.ensure_open(false, &closed)).is_err(), "{text:?}");
    }
    assert!(SafePath::parse(".github/.gitignore").unwrap().ensure_open(false, &closed).is_ok());
}

#[test]
fn a_path_need_not_exist_but_cannot_pass_through_a_file() {
    let project = Project::with([("a", "")]);
    assert_eq!(resolve(&project, "new/deep/file", Last::Follow).unwrap(), "new/deep/file");
    assert_eq!(resolve(&project, "a/b", Last::Follow).unwrap_err().to_string(), "a is not a folder");
}

#[cfg(unix)]
mod links {
    use belay_testkit::seeded;
    use proptest::prelude::*;

    use super::*;

    fn linked() -> Project {
        let project = Project::with([("src/a", "a"), (".git/config", ""), (".secret", ""), ("../project-evil/a", "")]);
        project.symlink("in", "src").symlink("src/up", "..").symlink("full", project.path("src/a"));
        project.symlink("out", "../project-evil").symlink("prefix", project.beside("project-evil"));
        project.symlink("dangling", "../nothing").symlink("detour", "new/../out").symlink("loop", "loop");
        project.symlink("data", ".git").symlink("key", ".secret");
        project
    }

    #[test]
    fn links_are_followed_inside_the_root_only() {
        let project = linked();
        for text in ["in/a", "full", "src/up/in/a"] {
            assert_eq!(resolve(&project, text, Last::Follow).unwrap(), "src/a");
        }
        for text in ["out/a", "out/new/b", "prefix/a", "dangling", "detour/a", "src/up/out"] {
            assert!(matches!(resolve(&project, text, Last::Follow), Err(PathError::Outside { .. })), "{text}");
        }
        for text in ["data/config", "data/new", "key"] {
            assert!(matches!(resolve(&project, text, Last::Follow), Err(PathError::Closed { .. })), "{text}");
        }
        assert!(resolve(&project, "loop", Last::Follow).unwrap_err().to_string().contains("loop of links"));
        assert_eq!(resolve(&project, "in/up/out", Last::Keep).unwrap(), "out");
    }

    #[test]
    fn reading_follows_no_link_and_waits_for_no_pipe() {
        let project = linked();
        project.pipe("pipe");
        let sandbox = Sandbox::open(project.root()).unwrap();
        assert!(sandbox.read(&crate::path("out/a"), 9).unwrap().is_none());
        assert!(matches!(sandbox.read(&crate::path("pipe"), 9), Err(PathError::NotAFile(_))));
        assert!(matches!(sandbox.read(&crate::path("src/a"), 0), Err(PathError::TooLarge { .. })));
    }

    #[test]
    fn whatever_resolves_is_where_the_system_says_and_is_open() {
        let project = linked();
        let names =
            "src a in up full out prefix dangling detour loop data key .git .secret config new .. . project-evil";
        let names = prop::collection::vec(prop::sample::select(names.split(' ').collect::<Vec<_>>()), 1..5);
        proptest!(seeded(3000), |(names in names)| {
            let text = names.join("/");
            let real = project.path(&text).canonicalize().ok();
            match resolve(&project, &text, Last::Follow) {
                Ok(found) => {
                    let full = project.path(&found);
                    let existing = full.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap();
                    prop_assert_eq!(existing.canonicalize().unwrap(), existing);
                    prop_assert!(existing.starts_with(project.root()) && closed(found.as_bytes(), false).is_none());
                    prop_assert!(real.is_none_or(|real| real == full));
                }
                Err(_) if names.contains(&"..") => {}
                Err(_) => prop_assert!(!real.is_some_and(|real| real.starts_with(project.path("src")))),
            }
        });
    }
}
