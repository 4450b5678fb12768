//! Test runs, from the real programs' output that the shell crate keeps.

use std::{collections::BTreeMap, path::Path, sync::LazyLock};

pub struct Recording {
    pub line: String,
    pub exit_code: i64,
    /// False also where no test ran.
    pub passed: bool,
    pub output: String,
}

/// For each command line of which there are both, its runs that passed and those that did not.
pub static RUNNERS: LazyLock<Vec<[Vec<Recording>; 2]>> = LazyLock::new(|| {
    let files = belay_testkit::files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../shell/tests/outputs"));
    let mut runners = BTreeMap::<String, [Vec<Recording>; 2]>::new();
    for run in files.values().filter_map(|bytes| read(bytes)) {
        runners.entry(run.line.clone()).or_default()[usize::from(!run.passed)].push(run);
    }
    runners.into_values().filter(|runs| runs.iter().all(|it| !it.is_empty())).collect()
});

/// None for a failed run whose own summary counts only passes: cut by `tail`, it is the same text as one that passed.
fn read(bytes: &[u8]) -> Option<Recording> {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    let (head, output) = text.split_once("\n---\n").unwrap();
    let field = |name: &str| head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap();
    (field("truth") != "failed beside its summary").then(|| Recording {
        line: field("line").into(),
        exit_code: field("exit").parse().unwrap(),
        passed: field("truth") == "passed",
        output: output.into(),
    })
}

impl Recording {
    pub fn tail(&self, count: usize) -> String {
        let lines: Vec<_> = self.output.split_inclusive('\n').collect();
        lines[lines.len().saturating_sub(count)..].concat()
    }
}
