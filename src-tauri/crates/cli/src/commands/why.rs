use anyhow::{Context, Result};
use belay_engine::api::GetWhy;

use crate::output::{BOLD, PLAIN};
use crate::terminal::Terminal;

pub fn run(terminal: &Terminal, mut words: Vec<String>, at: Option<String>) -> Result<()> {
    let place = words.pop().unwrap_or_default();
    let (file, line, end_line) = split(&place).with_context(|| {
        format!("{place} names no line\nWrite FILE:LINE or FILE:LINE-END, as in src/auth.ts:40-52.")
    })?;
    words.push(file.into());
    let scope = terminal.scope(&words)?;
    let path = scope.path_or(None).with_context(|| format!("{file} is a repository, not a file in one"))?;
    let answer = terminal.call(GetWhy { repo: scope.repo, path, line, end_line, at, text: None })?;
    terminal.show(&answer, |page| {
        answer.text.lines().for_each(|line| page.line(if line.starts_with("Line") { BOLD } else { PLAIN }, line));
    })
}

fn split(place: &str) -> Option<(&str, u32, Option<u32>)> {
    let (file, lines) = place.rsplit_once(':').filter(|(file, _)| !file.is_empty())?;
    let (line, end) = lines.split_once('-').map_or((lines, None), |(line, end)| (line, Some(end)));
    Some((file, line.parse().ok()?, end.map(str::parse).transpose().ok()?))
}
