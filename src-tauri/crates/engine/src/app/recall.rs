//! The tool `recall`, as the owner asks it.

use belay_gate::Stop;
use serde_json::json;

use super::Engine;
use crate::{
    Result,
    api::{AskRecall, Mode, Recalled, RecalledIn, ToolSet},
    db::Client,
    memory::{NEAREST, Recall},
    reads::{ReadCall, ReadTool},
};

/// How each of the tool's results starts its line.
const RESULTS: [&str; 2] = ["session-", "commit "];

pub fn ask(engine: &Engine, request: AskRecall) -> Result<Recalled> {
    let AskRecall { repo, query, path, max_tokens } = request;
    let mut repos = engine.repos.named_or_all(repo.as_deref())?;
    if repo.is_none() {
        // A repository answers for its worktrees, and an id is of one repository only.
        let named = engine.sessions.find_work(query.as_deref().unwrap_or_default().trim())?;
        repos.retain(|it| named.as_ref().map_or(it.worktree_of.is_none(), |work| work.session.repo == it.id));
    }
    let (name, created) = ("owner".into(), engine.clock.now());
    let client = &Client { name, mode: Mode::ReadOnly, tools: ToolSet::History, repos: None, created, last_call: None };
    let (reads, max_tokens, gone) = (&*engine.reads, max_tokens.map(u64::from), &Stop::default());
    let lost = &|repo: &crate::repos::Repo| engine.losses.summary(repo);
    let (mut answers, mut near) = (Vec::new(), Vec::new());
    for asked in &repos {
        let tool: Recall = serde_json::from_value(json!({ "query": query, "path": path }))?;
        let text = match tool.read(&ReadCall { reads, client, repo: asked, max_tokens, gone, lost }) {
            Ok(reading) if repos.len() > 1 && !says_something(&reading.text) => {
                near.extend(
                    reading.text.contains(NEAREST).then(|| RecalledIn { repo: asked.name.clone(), text: reading.text }),
                );
                continue;
            }
            Ok(reading) => reading.text,
            Err(error) if repos.len() > 1 => format!("Could not be searched: {error}\n"),
            Err(error) => return Err(error),
        };
        answers.push(RecalledIn { repo: asked.name.clone(), text });
    }
    Ok(Recalled { answers: if answers.is_empty() { near } else { answers } })
}

/// Whether an answer has a result, or a note on why it may lack one.
fn says_something(answer: &str) -> bool {
    let mut lines = answer.lines().map(|line| line.trim_start_matches("- "));
    lines.any(|line| line.starts_with("Note:") || RESULTS.iter().any(|start| line.starts_with(start)))
}
