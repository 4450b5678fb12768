use std::path::Path;

use anyhow::Result;
use belay_engine::api::{AskRecall, GetStandUp};

use crate::args::{OneOrAll, Recall};
use crate::output::{BOLD, PLAIN};
use crate::terminal::Terminal;

pub fn run(terminal: &Terminal, Recall { words, all, max_tokens }: Recall) -> Result<()> {
    let names: Vec<_> = terminal.repos()?.into_iter().map(|repo| repo.name).collect();
    let is_place =
        |word: &String| names.contains(word) || (word.contains(['.', '/', '\\']) && Path::new(word).exists());
    let (repo, path, question) = match &words[..] {
        [first, rest @ ..] if !all && is_place(first) => {
            let scope = terminal.scope(&words[..1])?;
            (Some(scope.repo.clone()), scope.path_or(None), rest)
        }
        question => (terminal.one_or_all(OneOrAll { repo: None, all })?, None, question),
    };
    let query = Some(question.join(" ")).filter(|query| !query.trim().is_empty());
    if query.is_none() && path.is_none() {
        let account = terminal.call(GetStandUp { repo })?;
        return terminal.show(&account, |page| page.line(PLAIN, account.text.trim_end()));
    }
    let recalled = terminal.call(AskRecall { repo: repo.clone(), query, path, max_tokens })?;
    terminal.show(&recalled, |page| {
        for (at, answer) in recalled.answers.iter().enumerate() {
            page.lines(PLAIN, (at > 0).then_some(""));
            page.lines(BOLD, repo.is_none().then(|| format!("{}:", answer.repo)));
            page.line(PLAIN, answer.text.trim_end());
        }
        page.lines(PLAIN, recalled.answers.is_empty().then_some("Nothing found in any repository."));
    })
}
