//! Seeded days of work in which the truth is known, played against a real engine with real files and real git.
//!
//! A person and two assistants edit the same few files. What Belay then says of authors, results and undo is compared
//! with what happened. Only the engine's public calls are used. `BELAY_DAYS` and `BELAY_FIRST_DAY` choose the seeds.
//!
//! | module | job |
//! |---|---|
//! | `rates` | How often each thing happens |
//! | `day`, `steps`, `commands` | What the person and the assistants do |
//! | `code`, `runs` | The lines that they write, and what their tests print |
//! | `stage` | The engine, its clock, the watcher's delay and the delivery of hooks |
//! | `truth` | Who really changed which line |
//! | `undo`, `credit`, `verdicts` | Belay's account, compared with the truth |
//! | `score` | What was counted |
//! | `hinted` | Days of their own, in which attempts fail and are made again, to score the hints |
//! | `costs` | Two timings, for the benchmark alone |

mod code;
mod commands;
mod costs;
mod credit;
mod day;
mod hinted;
mod rates;
mod runs;
mod score;
mod stage;
mod steps;
mod truth;
mod undo;
mod verdicts;

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
    time::Instant,
};

use parking_lot::Mutex;

use crate::{
    day::Day,
    score::{Fault, Score},
};

const DAYS_BY_DEFAULT: u64 = 12;
/// A day's log has some 300 lines, so the later faulty days are only named.
const MOST_LOGS: usize = 2;

fn number_from(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{variable} must be a number")))
}

/// Gives the day's score and its log.
fn play(seed: u64) -> (Score, String) {
    let mut day = Day::new(seed);
    if catch_unwind(AssertUnwindSafe(|| day.play())).is_err() {
        day.fault(Fault::Error, "the day ended in a panic".into());
    }
    (day.score, day.stage.log())
}

#[test]
fn belay_tells_the_truth_about_simulated_days() {
    let first = number_from("BELAY_FIRST_DAY").unwrap_or(0);
    let days = number_from("BELAY_DAYS").unwrap_or(DAYS_BY_DEFAULT);
    let began = Instant::now();
    let (seeds, played) = (Mutex::new(first..first + days), Mutex::new(BTreeMap::new()));
    let next_seed = || seeds.lock().next();
    // Not rayon, which would begin another day in the middle of the engine's own parallel work.
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                for seed in std::iter::from_fn(next_seed) {
                    let day = play(seed);
                    played.lock().insert(seed, day);
                }
            });
        }
    });

    let mut total = Score::default();
    let mut logs_left = MOST_LOGS;
    for (seed, (score, log)) in played.into_inner() {
        if days == 1 || (!score.faults.is_empty() && logs_left > 0) {
            logs_left -= 1;
            println!("The day of seed {seed}:\n{log}\n");
        }
        for (fault, detail) in &score.faults {
            println!("seed {seed}: {fault:?}: {detail}");
        }
        total.add(score);
    }
    println!("\n{days} days from seed {first}, in {:.0} s\n\n{total}", began.elapsed().as_secs_f64());
    let missed = total.missed_goals();
    assert!(missed.is_empty(), "{}. BELAY_FIRST_DAY=SEED BELAY_DAYS=1 plays one day again.", missed.join("; "));
}
