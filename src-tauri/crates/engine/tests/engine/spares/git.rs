use belay_engine::api::*;
use belay_testkit::files_under;

use super::{KEY, mode, shop, shop_project};
use crate::world::{World, assert_has};

const PRUNE: &str = "git reflog expire --expire=now --all; git gc -q --prune=now";

/// With a remote, a branch of two commits, a tag, and two stashes. Some of it is packed and some is loose.
fn with_unpushed_work(world: &World) -> String {
    world.shell(
        "git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q; git branch -M main
         git checkout -qb fix; echo one > one.js; git add one.js; git commit -qm one; git gc -q
         echo two > two.js; git add two.js; git commit -qm two; git checkout -q main; git tag v1
         echo 'charge(40)' > src/pay.js; git stash push -qm forty
         echo idea > idea.md; git stash push -qum idea",
    );
    assert_eq!(world.lost(), [""; 0]);
    state(world)
}

fn state(world: &World) -> String {
    let asked = [
        &["for-each-ref", "refs/heads", "refs/tags"][..],
        &["stash", "list", "--format=%H %gs"],
        &["status", "-sb"],
        &["remote", "-v"],
    ];
    world.project.git(&["fsck", "--strict", "--no-dangling"]);
    asked.map(|args| world.project.git(args)).join("\n")
}

#[test]
fn branches_and_stashes_come_back_after_gc_and_the_rescue_can_be_taken_back() {
    let world = shop();
    let before = with_unpushed_work(&world);
    let told = world.assistant_runs(&format!("git branch -D fix; git stash clear; {PRUNE}"));
    assert_has(&told, &["the branch fix (2 commits)", "the stash \"On main: forty\"", "On main: idea"]);
    let after = state(&world);
    let take_back = world.rescue(&[]);
    assert_eq!((state(&world), world.lost()), (before.clone(), Vec::new()));
    let again = world.rescue(&[&take_back]);
    assert_eq!((state(&world), world.lost()), (after, Vec::new()));
    world.shell(PRUNE);
    world.rescue(&[&again]);
    assert_eq!(state(&world), before);
}

#[test]
fn commits_that_a_reset_dropped_come_back_beside_their_branch() {
    let world = shop();
    with_unpushed_work(&world);
    let tip = world.project.git(&["rev-parse", "fix"]);
    world.assistant_runs(&format!("git checkout -q fix; git reset -q --hard HEAD~2; {PRUNE}"));
    world.rescue(&[]);
    assert_eq!(world.project.git(&["rev-parse", "fix-rescued"]), tip);
    assert_eq!(world.project.git(&["rev-parse", "fix"]), world.project.git(&["rev-parse", "main"]));
    state(&world);
}

#[test]
fn ordinary_work_in_git_is_no_loss() {
    let world = shop();
    with_unpushed_work(&world);
    for line in [
        "git stash pop -q",
        "git stash pop -q; git add -A; git commit -qm popped",
        "git commit -q --amend -m amended",
        "git reset -q --soft HEAD~; git commit -qm again",
        "git reset -q HEAD~",
        "git add -A; git commit -qm last; git checkout -q fix; git rebase -q main; git checkout -q main",
        "git branch -m fix fix/renamed; git branch merged",
        "git branch -d merged; git tag -d v1",
        "git merge -q --squash fix/renamed; git commit -qm squashed; git branch -D fix/renamed; git branch fix",
        PRUNE,
    ] {
        assert_eq!(world.assistant_runs(line), "", "{line}");
    }
    assert_eq!((world.lost(), world.status().no_spare), (Vec::new(), Vec::new()));
}

#[test]
fn a_destroyed_repository_comes_back_working() {
    for disaster in [
        "rm -rf .git",
        "rm -rf .git/objects/*",
        "rm -rf .git; git init -q",
        "rm -rf .git; git init -q; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm anew",
    ] {
        let world = shop();
        let before = with_unpushed_work(&world);
        assert_has(&world.assistant_runs(disaster), &["the git repository"]);
        let take_back = world.rescue(&[]);
        assert_eq!((state(&world), world.lost()), (before, Vec::new()), "{disaster}");
        world.shell("git stash pop -q; git commit -qm works --allow-empty");
        if disaster.ends_with("anew") {
            world.rescue(&[&take_back]);
            assert_eq!(world.project.git(&["log", "--format=%s"]), "anew");
        }
    }
}

#[test]
fn a_whole_project_comes_back_in_place() {
    for (disaster, has_hooks) in [
        ("rm -rf \"$PWD\"", true),
        ("rm -rf \"$PWD\"", false),
        ("find . -mindepth 1 -delete", true),
        ("rm -rf .git src .env", false),
    ] {
        let world = shop();
        with_unpushed_work(&world);
        world
            .project
            .write("src/pay.js", "not committed\n")
            .write("src/new.js", "not added\n")
            .chmod("src/new.js", 0o600);
        let before = state(&world);
        if has_hooks {
            assert_has(&world.assistant_runs(disaster), &["the project's files, the git repository"]);
        } else {
            world.losses();
            world.shell(disaster);
        }
        world.rescue(&[]);
        let project = &world.project;
        assert_eq!(state(&world), before, "{disaster}");
        assert_eq!([project.read("src/pay.js"), project.read(".env")], ["not committed\n", KEY]);
        assert_eq!(
            (mode(project.path("src/new.js")), world.status().state, world.lost()),
            (0o600, RepoState::Watching, Vec::new())
        );
    }
}

#[test]
fn a_project_that_was_renamed_or_is_back_is_no_loss() {
    let world = shop();
    let (root, renamed, moved) =
        (world.project.root(), world.project.root().with_extension("old"), world.project.home().join("moved"));
    std::fs::rename(root, &renamed).unwrap();
    assert_eq!(world.lost(), [""; 0]);
    std::fs::rename(&renamed, &moved).unwrap();
    assert_eq!(world.lost().len(), 1);
    std::fs::rename(&moved, root).unwrap();
    assert_eq!(world.lost(), [""; 0]);
}

#[test]
fn what_was_deleted_on_purpose_just_before_the_repository_stays_deleted() {
    let world = shop();
    world.project.write("old.js", "unused\n").commit("old").write("older.js", "unused too\n").commit("older");
    world.assistant_runs("git rm -q old.js; git commit -qm tidy");
    world.assistant_runs("rm -rf .git");
    world.rescue(&[]);
    world.shell("git rm -q older.js; git commit -qm tidier");
    world.losses();
    world.shell("rm -rf .git");
    world.rescue(&[]);
    assert_eq!(world.project.git(&["status", "--short"]), "");
}

#[test]
fn a_commit_that_no_hook_told_of_is_mirrored_by_a_scan() {
    let world = shop();
    world.shell("git commit -q --allow-empty -m unheard");
    let mirror = world
        .engine
        .home()
        .spares()
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path().join("git"))
        .find(|it| it.exists())
        .unwrap();
    belay_testkit::wait_for("a scan", || world.project.git_in(&mirror, &["log", "-1", "--format=%s"]) == "unheard");
}

#[test]
fn keeping_spares_writes_nothing_into_the_project() {
    let world = World::unwatched(shop_project(), Front::Headless);
    with_unpushed_work(&world);
    let look = |world: &World| {
        let files = files_under(world.project.root()).into_iter();
        files
            .map(|(path, bytes)| (world.project.path(&path).metadata().unwrap().modified().unwrap(), path, bytes))
            .collect::<Vec<_>>()
    };
    let before = look(&world);
    let world = world.watching();
    world.assistant_runs("true");
    assert!(
        world.engine.home().spares().read_dir().unwrap().any(|entry| entry.unwrap().path().join("git/HEAD").exists())
    );
    assert!(before == look(&world));
}

#[test]
#[cfg(target_os = "linux")]
fn on_another_drive_what_no_remote_has_comes_back() {
    let elsewhere = tempfile::tempdir_in("/dev/shm").unwrap();
    let mut world = World::unwatched(shop_project(), Front::Headless);
    world
        .project
        .write("video.bin", belay_testkit::noise(1, 2 << 20))
        .commit("large")
        .remove("video.bin")
        .commit("small");
    world.engine.stop();
    world.options.home = belay_engine::Home::at(elsewhere.path());
    world.engine = belay_engine::Engine::open(world.options.clone()).unwrap();
    world.configure("[history]\nmax_spare_mb = 1\nmin_free_mb = 0");
    with_unpushed_work(&world);
    let world = world.watching();
    assert_has(&world.status().no_spare[0].reason, &["only what no remote has"]);
    world.shell("git tag -d v1");
    let before = state(&world);
    world.assistant_runs("git branch -D fix; git gc -q --prune=now");
    world.rescue(&[]);
    world.assistant_runs("rm -rf .git");
    world.rescue(&[]);
    assert_eq!(state(&world), before);
    world.shell("git fetch -q --unshallow; git show main~:video.bin > /dev/null");
    world.owner(RemoveRepo { repo: crate::world::REPO.into(), delete_history: true });
}
