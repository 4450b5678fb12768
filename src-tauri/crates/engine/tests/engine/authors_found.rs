//! Mistakes about authors that the simulated days in `tests/days` brought to light, each in its smallest form.

use belay_engine::api::{HookMoment::*, *};
use belay_testkit::Project;

use crate::world::{REPO, World};

const CODE: &str = "first();\nsecond();\nthird();\n";

/// A committed project, in which an assistant has just been given a prompt.
fn at_work() -> World {
    let world = World::on(Project::with([("a.ts", CODE), ("b.ts", CODE)]).committed());
    hear(&world, "", Prompt { prompt: "Go".into() });
    world
}

fn report(world: &World, step: &str, moment: HookMoment) -> HookReport {
    let folders = vec![world.project.root().into()];
    let event = HookEvent { assistant: "codex".into(), conversation: "one".into(), folders, moment };
    let step = (!step.is_empty()).then(|| step.into());
    HookReport { step, sent: Some(world.now().as_millisecond()), ..event.into() }
}

fn hear(world: &World, step: &str, moment: HookMoment) {
    world.owner(report(world, step, moment));
    world.advance(1);
}

fn ended(line: &str) -> HookMoment {
    AfterCommand { command: line.into(), exit_code: Some(0), failed: false, output: String::new() }
}

fn command(world: &World, line: &str, work: impl FnOnce(&Project)) {
    hear(world, line, BeforeCommand { command: line.into() });
    work(&world.project);
    hear(world, line, ended(line));
}

fn git(world: &World, args: &[&str]) {
    command(world, &format!("git {}", args.join(" ")), |project| _ = project.git(args));
}

fn end_turn(world: &World) {
    hear(world, "", EndOfTurn { closing_words: Some("Done.".into()) });
}

/// Who search says wrote a text, for each time that it appeared, newest first.
fn writers(world: &World, text: &str) -> Vec<Option<String>> {
    let found = world.owner(Search { repo: REPO.into(), text: text.into(), ..Search::default() });
    found.code.into_iter().map(|sighting| sighting.appeared.client).collect()
}

/// Applies the session's undo, unless it is refused.
fn undo(world: &World) {
    let request = PlanUndo { repo: REPO.into(), session: Some(world.sessions()[0].id.clone()) };
    if let Ok(Plan { plan, .. }) = world.engine.call(Caller::Window, request) {
        world.owner(ApplyPlan { plan, leave_out: Vec::new() });
    }
}

#[test]
fn a_line_that_an_assistants_switch_brings_back_is_not_the_assistants() {
    let world = at_work();
    world.project.git(&["switch", "-qc", "topic"]);
    world.save("a.ts", "persons();\n");
    world.project.commit("Mine");
    git(&world, &["switch", "main"]);
    git(&world, &["switch", "topic"]);
    assert_eq!(writers(&world, "persons"), [None, None]);
}

#[test]
fn a_committed_line_that_a_sweep_brings_back_is_not_the_assistants() {
    for sweep in [&["reset", "--hard"][..], &["checkout", "."], &["stash"]] {
        let world = at_work();
        world.save("a.ts", "first();\nthird();\n");
        git(&world, sweep);
        assert_eq!(writers(&world, "second"), [None, None, None], "{sweep:?}");
    }
}

#[test]
fn a_line_that_came_back_and_that_the_person_then_deleted_stays_deleted() {
    let (world, without) = (at_work(), "first();\nthird();\n");
    command(&world, "sed -i /second/d a.ts", |project| _ = project.write("a.ts", without));
    end_turn(&world);
    undo(&world);
    assert_eq!(world.project.read("a.ts"), CODE);
    world.save("a.ts", without);
    undo(&world);
    assert_eq!(world.project.read("a.ts"), without);
}

#[test]
fn a_command_whose_hooks_arrive_in_the_wrong_order_is_over() {
    let world = at_work();
    let late = report(&world, "ls", BeforeCommand { command: "ls".into() });
    world.advance(4);
    hear(&world, "ls", ended("ls"));
    end_turn(&world);
    world.owner(late);
    hear(&world, "", Prompt { prompt: "Go on".into() });
    command(&world, "echo 'added();' > a.ts", |project| _ = project.write("a.ts", "added();\n"));
    assert_eq!(writers(&world, "added"), [Some("codex".into())]);
}

#[test]
fn an_edit_whose_hook_comes_after_a_formatter_has_run_is_still_the_assistants() {
    let world = at_work();
    let (path, untidy) = (world.project.path("a.ts"), "second( late );");
    let edits = vec![ReportedEdit { path: path.clone(), old_text: Some("second();".into()), new_text: untidy.into() }];
    world
        .owner(HookReport { edits: edits.clone(), ..report(&world, "edit", BeforeEdit { paths: vec![path.clone()] }) });
    world.project.write("a.ts", CODE.replace("second();", untidy));
    let late = HookReport { edits, ..report(&world, "edit", AfterEdit { paths: vec![path] }) };
    world.advance(4);
    command(&world, "prettier -w .", |project| _ = project.write("a.ts", CODE.replace("second();", "second(late);")));
    world.owner(late);
    assert_eq!(
        [writers(&world, untidy), writers(&world, "second(late)")],
        [[Some("codex".into())], [Some("codex".into())]]
    );
}

#[test]
fn what_a_pop_brings_back_is_not_the_assistants_although_one_of_its_files_conflicts() {
    let world = at_work();
    world.project.write("b.ts", "changed();\n");
    world.save("a.ts", &CODE.replace("first", "persons"));
    world.project.git(&["stash"]);
    world.snapshot();
    world.project.remove("b.ts").write("a.ts", CODE.replace("third", "later")).commit("Remove b");
    world.snapshot();
    command(&world, "git stash pop; git reset -q && git stash drop", |project| {
        assert!(!project.git_command().args(["stash", "pop"]).output().unwrap().status.success());
        project.git(&["reset", "-q"]);
        project.git(&["stash", "drop"]);
    });
    end_turn(&world);
    undo(&world);
    assert_eq!(world.project.read("a.ts"), "persons();\nsecond();\nlater();\n");
}
