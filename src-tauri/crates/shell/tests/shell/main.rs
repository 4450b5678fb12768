mod keys;
mod lines;
mod outputs;
mod properties;

use belay_shell::{Judgement, Ran, judge};

fn judged(line: &str, exit_code: i64, output: &str) -> Judgement {
    judge(&Ran { line, exit_code: Some(exit_code), failed: false, output })
}
