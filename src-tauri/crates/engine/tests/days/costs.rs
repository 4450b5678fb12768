//! How an undo's preview grows with its files, and a hook with its session's length. These print times and assert none.

use std::time::Instant;

use belay_engine::api::{HookMoment::*, *};
use belay_testkit::Project;

use crate::stage::{REPO, SECOND, Stage};

fn hear(stage: &Stage, step: Option<usize>, moment: HookMoment) {
    let step = step.map(|number| format!("call-{number}"));
    stage.ask(HookReport { step, ..stage.report("claude-code", "long", moment) });
}

/// Gives the time of its two hooks, in ms.
fn command(stage: &mut Stage, number: usize, line: &str, work: impl FnOnce(&Project)) -> f64 {
    stage.pass(5 * SECOND);
    let before = milliseconds(|| hear(stage, Some(number), BeforeCommand { command: line.into() }));
    work(&stage.project);
    stage.pass(SECOND);
    let after =
        AfterCommand { command: line.into(), exit_code: Some(0), failed: false, output: "3 passed in 0.1s".into() };
    before + milliseconds(|| hear(stage, Some(number), after))
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1000.0
}

fn median(times: &[f64]) -> f64 {
    let mut times = times.to_vec();
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

#[test]
#[ignore = "a benchmark: npm run bench:costs"]
fn the_preview_of_an_undo_by_its_number_of_files() {
    let [few, many] = [300, 3000].map(|count| {
        let files =
            |name: &'static str| (0..count).map(move |it| (format!("src/{it}.ts"), format!("// {it}\n{name}();\n")));
        let mut stage = Stage::on(Project::with(files("old")));
        hear(&stage, None, Prompt { prompt: "Rename it everywhere".into() });
        command(&mut stage, 0, "sed -i s/old/new/ src/*.ts", |project| {
            files("new").for_each(|(path, text)| _ = project.write(path, text));
        });
        hear(&stage, None, EndOfTurn { closing_words: None });
        // Indexing would otherwise run beside the previews.
        stage.sightings("nowhere");
        let plan = || stage.ask(PlanUndo { repo: REPO.into(), session: None });
        let time = median(&[(); 5].map(|()| milliseconds(|| drop(plan()))));
        assert_eq!(stage.ask(ApplyPlan { plan: plan().plan, leave_out: Vec::new() }).paths.len(), count);
        time
    });
    println!("An undo's preview: {few:.0} ms for 300 files, {many:.0} ms for 3,000, {:.1} times as much", many / few);
}

#[test]
#[ignore = "a benchmark: npm run bench:costs"]
fn the_hooks_of_a_command_by_its_place_in_the_session() {
    let mut stage = Stage::on(Project::with([("src/a.py", "0\n")]));
    let mut times = Vec::new();
    for number in 0..2025 {
        if number % 20 == 0 {
            hear(&stage, None, EndOfTurn { closing_words: Some(format!("Done up to {number}.")) });
            hear(&stage, None, Prompt { prompt: format!("Go on from {number}") });
        }
        times.push(match number % 4 {
            0 => command(&mut stage, number, &format!("echo {number} > src/a.py"), |project| {
                project.write("src/a.py", format!("{number}\n"));
            }),
            _ => command(&mut stage, number, &format!("pytest -q -k case{number} | tail -5"), |_| {}),
        });
    }
    assert_eq!(stage.sessions().len(), 1);
    for (name, writes) in [("changes a file", true), ("changes nothing", false)] {
        let [early, late] = [200, 2000].map(|middle: usize| {
            let around = (middle - 25..middle + 25).filter(|number| (number % 4 == 0) == writes);
            median(&around.map(|number| times[number]).collect::<Vec<_>>())
        });
        println!(
            "Both hooks of a command that {name}: {early:.2} ms at the 200th, {late:.2} ms at the 2,000th, {:.2} times as much",
            late / early
        );
    }
}
