use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};

use belay_engine::api::{HookMoment::*, *};
use belay_testkit::{Project, noise, wait_for, wait_for_some};

use super::{KEY, mode, shop, shop_project};
use crate::world::{REPO, World, assert_has};

#[test]
fn what_git_clean_took_comes_back_with_its_bytes_and_modes() {
    let (project, odd) = (
        shop_project(),
        OsStr::from_bytes(if cfg!(target_os = "linux") { b"notes/caf\xe9 \\x41" } else { b"notes/odd" }),
    );
    project.write(odd, noise(1, 5000)).symlink("notes/latest", "plan.md").chmod("notes", 0o700);
    let world = World::on(project);
    let events = world.engine.subscribe();
    let told = world.assistant_runs("git clean -fdxq");
    assert_has(&told, &["1 secret file", "notes/plan.md", "belay rescue api-service"]);
    assert!(!told.contains(".env") && !told.contains("dist"), "{told}");
    let [loss] = &world.status().losses[..] else { panic!("one loss") };
    assert_eq!((loss.by.as_str(), loss.what.starts_with(".env, notes/")), ("claude-code", true));
    assert!(events.try_iter().any(|event| event == Event::Loss { loss: loss.clone() }));

    world.rescue_plan(&[]);
    assert!(!world.project.exists(".env"), "a preview writes nothing");
    world.rescue(&[]);
    let project = &world.project;
    assert_eq!((project.read(".env"), mode(project.path(".env"))), (KEY.into(), 0o600));
    assert_eq!([mode(project.path("notes")), mode(project.path("notes/run.sh"))], [0o700, 0o750]);
    assert_eq!(fs::read(project.path(odd)).unwrap(), noise(1, 5000));
    assert_eq!(fs::read_link(project.path("notes/latest")).unwrap().to_str(), Some("plan.md"));
    assert!(!project.exists("dist") && !project.exists("node_modules") && world.losses().is_empty());
}

#[test]
fn a_scripts_overwrite_comes_back_and_the_rescue_can_be_taken_back() {
    let world = shop();
    world.save("setup.sh", "echo STRIPE_KEY=changeme > .env; : > notes/plan.md; rm notes/run.sh");
    assert_has(&world.assistant_runs("sh setup.sh"), &["notes/plan.md (overwritten)"]);
    let take_back = world.rescue(&[]);
    assert_eq!([world.project.read(".env"), world.project.read("notes/plan.md")], [KEY, "ship on friday\n"]);
    let again = world.rescue(&[&take_back]);
    assert_eq!(world.project.read(".env"), "STRIPE_KEY=changeme\n");
    assert!(!world.project.exists("notes/run.sh") && world.losses().is_empty());
    world.rescue(&[&again]);
    assert_eq!([world.project.read(".env"), world.project.read("notes/run.sh")], [KEY, "echo hi\n"]);
}

#[test]
fn a_secret_that_is_made_between_two_commands_has_a_spare_by_the_second() {
    let world = shop();
    world.assistant_runs("true");
    world.project.write("deploy/id_rsa", "a new key");
    assert_has(&world.assistant_runs("rm deploy/id_rsa"), &["1 secret file"]);
    world.rescue(&[]);
    assert_eq!(world.project.read("deploy/id_rsa"), "a new key");
}

#[test]
fn what_happens_inside_an_ignored_folder_is_noticed_with_no_event_and_no_hook() {
    let world = shop();
    for (file, text) in [("notes/new/idea.md", "a first idea"), ("notes/new/idea.md", "a better idea")] {
        world.project.write(file, text);
        wait_for("its spare", || !belay_testkit::files_holding(&world.engine.home().spares(), text).is_empty());
    }
    world.project.remove("notes/new/idea.md");
    assert_eq!(wait_for_some("a glance", || world.status().losses.pop()).what, "notes/new/idea.md");
}

#[test]
fn a_deletion_is_noticed_with_no_hook_and_also_after_a_restart() {
    let mut world = shop();
    world.shell("rm .env");
    let loss = wait_for_some("a scan", || world.status().losses.pop());
    assert_eq!((loss.what.as_str(), loss.by.as_str()), (".env", "unknown"));
    world.restart(|world| world.shell("rm -r notes"));
    assert_eq!(world.lost(), ["notes/plan.md and notes/run.sh", ".env"]);
    world.rescue(&[&loss.id]);
    assert!(world.project.exists(".env") && !world.project.exists("notes"));
}

#[test]
fn ordinary_work_is_no_loss() {
    let world = shop();
    world.project.write(".env", "STRIPE_KEY=rotated\n");
    for line in [
        "rm -rf dist node_modules src/pay.o src/.pay.o.cmd",
        "echo DEBUG=1 >> .env",
        "mv notes/plan.md notes/done.md",
        "mv notes/done.md src/done.md",
        "echo one > report.local",
        "echo two > report.local",
        "printf '\\177ELF' > app.local",
        "rm app.local",
    ] {
        assert_eq!(world.assistant_runs(line), "", "{line}");
    }
    assert_eq!(world.lost(), [""; 0]);
    let first = world.earlier().into_iter().rfind(|loss| loss.what.contains(".env")).unwrap();
    world.rescue(&[&first.id]);
    assert_eq!(world.project.read(".env"), KEY);
}

#[test]
fn what_is_put_back_by_other_means_is_lost_no_longer() {
    let world = shop();
    world.assistant_runs("mv .env ../aside; rm notes/plan.md");
    world.assistant_runs("mv ../aside .env");
    assert_eq!(world.lost(), ["notes/plan.md"]);
}

#[test]
fn what_a_command_is_seen_to_destroy_elsewhere_comes_back_within_the_cap() {
    let world = shop();
    world.configure("[history]\nmax_spare_mb = 1");
    let (project, home) = (&world.project, dunce::canonicalize(world.project.home()).unwrap());
    project.write(home.join("Documents/tax.txt"), "2,400 owed\n").chmod(home.join("Documents/tax.txt"), 0o640);
    project.write(home.join("Documents/film.mov"), noise(1, 2 << 20)).write(home.join("todo.txt"), "call the bank\n");
    project.write(home.join("kept.txt"), "untouched\n");

    assert_eq!(world.assistant_runs(&format!("cd '{}'; test -e nothing && rm kept.txt; true", home.display())), "");
    assert!(belay_testkit::files_holding(&world.engine.home().spares(), "untouched").is_empty());
    let told = world.assistant_runs(&format!("cd '{}' && rm -r Documents && echo done > todo.txt", home.display()));
    assert_has(&told, &["Documents/tax.txt", "todo.txt (overwritten)"]);
    world.rescue(&[]);
    assert_eq!(
        [project.read(home.join("Documents/tax.txt")), project.read(home.join("todo.txt"))],
        ["2,400 owed\n", "call the bank\n"]
    );
    assert_eq!(mode(home.join("Documents/tax.txt")), 0o640);
    assert!(!told.contains("film.mov") && !home.join("Documents/film.mov").exists());
}

#[test]
fn an_edit_tool_that_replaces_a_secret_is_a_loss() {
    let world = shop();
    let paths = vec![world.project.path(".env")];
    world.hears(BeforeEdit { paths: paths.clone() });
    world.project.write(".env", "PORT=3000\n");
    assert_has(&world.hears(AfterEdit { paths }), &["1 secret file"]);
    assert_eq!(world.lost(), [".env (overwritten)"]);
}

#[test]
fn a_rescue_replaces_nothing_that_its_preview_did_not_see_and_follows_no_link() {
    let world = shop();
    world.assistant_runs("rm -r .env notes");
    fs::create_dir(world.project.beside("outside")).unwrap();
    world.project.symlink("notes", world.project.beside("outside"));
    let Plan { plan, preview } = world.rescue_plan(&[]);
    assert_eq!((preview.files.len(), preview.left_alone.len()), (1, 2));
    world.project.write(".env", "typed again\n");
    assert_has(&world.refused(ApplyPlan { plan, leave_out: Vec::new() }).message, &[".env changed since the preview"]);
    assert_eq!(world.project.read(".env"), "typed again\n");
    world.rescue(&[]);
    assert_eq!(fs::read_dir(world.project.beside("outside")).unwrap().count(), 0);
    assert_eq!(world.lost(), ["notes/plan.md and notes/run.sh"]);
}

#[test]
fn under_the_cap_secrets_and_small_files_come_first_and_status_says_what_has_none() {
    let world = World::unwatched(shop_project(), Front::Headless);
    world.configure("[history]\nmax_spare_mb = 1");
    world.project.write("notes/a.bin", noise(1, 700_000)).write("site.pem", noise(2, 800_000));
    (0..1100).for_each(|number| _ = world.project.write(format!("src/{number}.local"), "made by a script"));
    let world = world.watching();
    let lacks: Vec<_> = world.status().no_spare.iter().map(|it| format!("{}: {}", it.path, it.reason)).collect();
    assert!(
        matches!(&lacks[..], [crowd, large] if crowd.starts_with("*.local: there are too many") && large == "notes/a.bin: it does not fit under max_spare_mb"),
        "{lacks:?}"
    );
    world.assistant_runs("git clean -fdxq");
    assert_eq!(world.lost(), [".env, site.pem, notes/plan.md and notes/run.sh"]);
}

#[test]
fn a_spare_outlives_its_original_by_spare_days_and_a_damaged_one_is_not_written() {
    let world = shop();
    world.assistant_runs("rm .env");
    world.advance(6 * 24 * 3600);
    let [copy] = &belay_testkit::files_holding(world.engine.home().data_dir(), KEY)[..] else { panic!("one copy") };
    fs::write(world.engine.home().data_dir().join(copy), KEY.replace('4', "5")).unwrap();
    assert_eq!(world.rescue_plan(&[]).preview.left_alone[0].reason, "its spare is damaged");
    world.advance(2 * 24 * 3600);
    assert_eq!(world.earlier(), []);
    assert!(belay_testkit::files_holding(world.engine.home().data_dir(), "STRIPE_KEY").is_empty());
}

#[test]
fn a_dismissed_loss_is_no_longer_told_and_still_comes_back() {
    let world = shop();
    world.assistant_runs("rm .env");
    let id = world.losses().remove(0).id;
    world.owner(DismissLosses { repo: REPO.into(), ids: vec![id.clone()] });
    wait_for("the status", || world.status().losses.is_empty());
    assert_has(&world.refused(PlanRescue { repo: REPO.into(), ids: vec!["nope".into()] }).message, &["no loss nope"]);
    world.rescue(&[&id]);
    assert_eq!(world.project.read(".env"), KEY);
}

#[test]
fn a_private_file_that_history_records_comes_back_private() {
    let project = Project::with([("diary.md", "dear"), ("open.md", "all"), ("run.sh", "go"), ("was.md", "shy")]);
    project.chmod("diary.md", 0o600).chmod("run.sh", 0o700).chmod("open.md", 0o644).chmod("was.md", 0o600);
    let world = World::on(project);
    world.project.chmod("was.md", 0o644);
    let (at, usual) = (world.snapshot(), mode(world.project.write("new.md", "").path("new.md")));
    world.shell("rm diary.md open.md was.md; echo changed > run.sh; chmod 755 run.sh");
    let plan = world.owner(PlanRestore { repo: REPO.into(), at: at.clone(), paths: Vec::new() }).plan;
    world.owner(ApplyPlan { plan, leave_out: Vec::new() });
    world.owner(Export { repo: REPO.into(), at, paths: Vec::new(), to: world.project.beside("copy") });
    for folder in [world.project.root(), &world.project.beside("copy")] {
        assert_eq!(
            ["diary.md", "run.sh", "open.md", "was.md"].map(|name| mode(folder.join(name))),
            [0o600, 0o700, usual, usual]
        );
    }
}
