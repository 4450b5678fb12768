use anyhow::{Result, bail};
use belay_engine::api::{DismissLosses, GetLosses, PlanRescue};

use crate::args::Rescue;
use crate::output::{BOLD, DIM, PLAIN, cell, time};
use crate::terminal::Terminal;

pub fn run(terminal: &Terminal, Rescue { words, all, earlier, dismiss, consent }: Rescue) -> Result<()> {
    // A project that was deleted has no folder to stand in, so none is asked for where the losses tell.
    let is_id = |word: &String| word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let repos = terminal.repos()?;
    let (repo, ids) = match words.split_first() {
        Some((first, ids)) if !is_id(first) || repos.iter().any(|repo| repo.name == *first) => {
            (Some(terminal.repo_name(first)?), ids)
        }
        Some(_) => (None, &words[..]),
        None => (terminal.scope(&[]).ok().map(|here| here.repo), &words[..]),
    };
    if all && !ids.is_empty() {
        bail!("give either ids or --all");
    }
    let list = terminal.call(GetLosses { repo: repo.clone(), earlier: Some(earlier || !ids.is_empty()) })?;
    if ids.is_empty() && !all && !dismiss {
        return terminal.show(&list, |page| {
            let rows = list.losses.iter().map(|loss| {
                let (id, when) = (cell(BOLD, &loss.id), cell(DIM, time(loss.time)));
                [id, when, cell(PLAIN, &loss.repo), cell(DIM, format_args!("by {}", loss.by)), cell(PLAIN, &loss.what)]
            });
            page.table(rows, "Nothing has been lost lately.");
            page.lines(DIM, list.losses.first().map(|_| "To bring it back: belay rescue ID, or belay rescue --all"));
        });
    }
    if let Some(unknown) = ids.iter().find(|id| list.losses.iter().all(|loss| loss.id != **id)) {
        bail!("there is no loss {unknown}\n`belay rescue` lists what can come back.");
    } else if ids.is_empty() && !all {
        bail!("say which losses to dismiss, by their ids or with --all");
    }
    let chosen: Vec<_> = list.losses.iter().filter(|loss| all || ids.contains(&loss.id)).collect();
    let Some(repo) = repo.or_else(|| chosen.first().map(|loss| loss.repo.clone())) else {
        bail!("nothing has been lost lately\n`belay rescue --earlier` lists older versions.");
    };
    if chosen.iter().any(|loss| loss.repo != chosen[0].repo) {
        bail!("those losses are in several repositories\nName one, as in `belay rescue {repo} --all`.");
    }
    let ids = chosen.iter().map(|loss| loss.id.clone()).collect();
    if dismiss {
        return terminal.act(DismissLosses { repo, ids }, "Dismissed. `belay rescue --earlier` still lists it.");
    }
    let plan = terminal.call(PlanRescue { repo: repo.clone(), ids })?;
    super::restore::apply(terminal, &repo, plan, Vec::new(), &consent)
}
