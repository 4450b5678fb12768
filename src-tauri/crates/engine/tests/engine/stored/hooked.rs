//! A home in which an assistant with hooks has worked: turns, a hint, the guard's level, and a loss with its spare.

use std::{fs, os::unix::fs::PermissionsExt};

use belay_engine::{
    api::{HookMoment::*, *},
    connect::Machine,
};
use belay_testkit::Project;
use jiff::Timestamp;

use super::{GIVEN_OUT, keep, pack, stored, unpack, watch_own_folder};
use crate::world::{REPO, World};

const IGNORED: (&str, &str) = (".gitignore", ".env\n");

fn fill_a_home() -> World {
    let project = Project::with([IGNORED, ("code.py", "one\ntwo\n")]);
    project.write(".env", "KEY=1\n").chmod(".env", 0o600);
    let world = World::on(project);
    fs::write(Machine::under(&world.project.home()).program, "").unwrap();
    world.engine.listening_on("http://127.0.0.1:1/mcp".into());
    let connect = Connect { assistant: "claude-code".into(), hooks: true, ..Connect::default() };
    world.owner(ConnectWithGuard { connect, guard: Some(GuardLevel::Loss) });
    let send = |moment| {
        let folders = vec![world.project.root().into()];
        world.owner(HookEvent { assistant: "claude-code".into(), conversation: "one".into(), folders, moment });
    };
    let run = |command: &str, exit_code, work: &dyn Fn()| {
        send(BeforeCommand { command: command.into() });
        work();
        let (command, exit_code) = (command.into(), Some(exit_code));
        send(AfterCommand { command, exit_code, failed: false, output: String::new() });
    };
    send(Prompt { prompt: "Fix the paging".into() });
    run("sed -i s/one/assistant/ code.py", 0, &|| _ = world.project.write("code.py", "assistant\ntwo\n"));
    run("pytest", 1, &|| ());
    send(EndOfTurn { closing_words: Some("Paged.".into()) });
    world.save("code.py", "assistant\nperson\n");
    send(Prompt { prompt: "Tidy up".into() });
    run("rm .env", 0, &|| fs::remove_file(world.project.path(".env")).unwrap());
    send(End);
    fs::write(world.engine.home().data_dir().join(GIVEN_OUT), world.now().to_string()).unwrap();
    world.engine.stop();
    world
}

fn assert_opens_whole(archive: &[u8]) {
    let mut world = World::with(&[IGNORED, ("code.py", "assistant\nperson\n")]);
    // A spare expires, so the clock goes back to the day on which the home was written.
    fs::write(world.project.beside("home.tar.gz"), archive).unwrap();
    super::tar(&world.project.beside(""), &["-xzf", "home.tar.gz", &format!("./{GIVEN_OUT}")]);
    let written: Timestamp = fs::read_to_string(world.project.beside(GIVEN_OUT)).unwrap().parse().unwrap();
    world.advance(written.as_second() - world.now().as_second() + 60);
    unpack(&mut world, archive);
    watch_own_folder(&mut world);

    let client = world.owner(GetClients {}).clients.into_iter().find(|client| client.name == "claude-code").unwrap();
    assert_eq!(client.guard, GuardLevel::Loss);
    let [session] = world.sessions().try_into().unwrap();
    let [first, second] = session.turns.try_into().unwrap();
    assert_eq!((first.prompt.unwrap(), first.closing_words.unwrap()), ("Fix the paging".into(), "Paged.".into()));
    assert_eq!((first.files, first.result.unwrap().result), (vec!["code.py".to_owned()], CommandResult::Failed));
    assert_eq!((second.prompt.clone().unwrap(), second.hints[0].kind), ("Tidy up".into(), HintKind::ChangedMeanwhile));

    let apply = |Plan { plan, .. }| world.owner(ApplyPlan { plan, leave_out: Vec::new() });
    apply(world.owner(PlanUndo { repo: REPO.into(), session: Some(first.id) }));
    assert_eq!(world.project.read("code.py"), "one\nperson\n");
    let loss =
        world.owner(GetLosses::default()).losses.into_iter().find(|it| it.turn == Some(second.id.clone())).unwrap();
    apply(world.owner(PlanRescue { repo: REPO.into(), ids: vec![loss.id] }));
    assert_eq!(world.project.read(".env"), "KEY=1\n");
    assert_eq!(fs::metadata(world.project.path(".env")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_home_that_this_version_writes_opens_whole() {
    let archive = pack(fill_a_home());
    assert_opens_whole(&archive);
    keep(&archive, "-hooks");
}

#[test]
fn the_home_of_each_format_opens_whole() {
    assert_opens_whole(&stored("format-2-hooks.tar.gz"));
    assert_opens_whole(&stored("format-3-hooks.tar.gz"));
}
