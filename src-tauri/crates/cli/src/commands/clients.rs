use anyhow::{Context, Result};
use belay_engine::api::{Access, AddClient, ClientInfo, GetClients, GuardLevel, RemoveClient, SetGuard, UpdateClient};

use crate::args::{ClientCommand, Rights};
use crate::output::{BOLD, Cell, DIM, PLAIN, WARN, cell, name_of, time};
use crate::terminal::Terminal;

pub fn run(terminal: &Terminal, command: ClientCommand) -> Result<()> {
    match command {
        ClientCommand::Add { name, rights } => {
            let client = terminal.call(AddClient { name, access: apply(terminal, rights, Access::default())? })?;
            terminal.show(&client, |page| {
                let facts = [("name", &client.name), ("url", &client.url), ("token", &client.token)];
                page.table(facts.map(|(label, fact)| [cell(DIM, label), cell(PLAIN, fact)]), "");
                page.line(DIM, "Send it as `Authorization: Bearer TOKEN`. It is not shown again.");
                page.lines(WARN, &client.waiting);
            })
        }
        ClientCommand::Set { name, rights, all_repos, guard } => {
            let old = find(terminal, &name)?.access;
            let access =
                apply(terminal, rights, Access { repos: old.repos.clone().filter(|_| !all_repos), ..old.clone() })?;
            // An update ends the client's requests and grants, which a change of its guard alone must not.
            if guard.is_none() || access != old {
                terminal.call(UpdateClient { name: name.clone(), access })?;
            }
            let guarded = guard.map(|level| terminal.call(SetGuard { name: name.clone(), level })).transpose()?;
            let client = find(terminal, &name)?;
            terminal.show(&client, |page| {
                page.table([row(&client)], "");
                let notes = guarded.iter().flat_map(|guarded| &guarded.notes);
                page.lines(PLAIN, notes.filter(|note| Some(*note) != client.waiting.as_ref()));
            })
        }
        ClientCommand::List => {
            let answer = terminal.call(GetClients {})?;
            let none = "No clients yet. Start with `belay connect` or `belay client add NAME`.";
            terminal.show(&answer, |page| page.table(answer.clients.iter().map(row), none))
        }
        ClientCommand::Remove { name } => terminal.act(RemoveClient { name }, "Its token is revoked."),
    }
}

fn find(terminal: &Terminal, name: &str) -> Result<ClientInfo> {
    let found = terminal.call(GetClients {})?.clients.into_iter().find(|client| client.name == name);
    found.with_context(|| format!("there is no client named {name}\nSee `belay client list`."))
}

fn apply(terminal: &Terminal, rights: Rights, old: Access) -> Result<Access> {
    let repos: Vec<_> = rights.repo.iter().map(|repo| terminal.repo_name(repo)).collect::<Result<_>>()?;
    Ok(Access {
        mode: rights.mode.unwrap_or(old.mode),
        tools: rights.tools.unwrap_or(old.tools),
        repos: if repos.is_empty() { old.repos } else { Some(repos) },
    })
}

fn row(client: &ClientInfo) -> [Cell; 6] {
    let guard =
        if client.guard == GuardLevel::Off { String::new() } else { format!(", guard {}", name_of(client.guard)) };
    [
        cell(BOLD, &client.name),
        cell(PLAIN, name_of(client.access.mode)),
        cell(PLAIN, format_args!("{} tools{guard}", name_of(client.access.tools))),
        cell(PLAIN, client.access.repos.as_ref().map_or("every repository".into(), |repos| repos.join(", "))),
        cell(DIM, client.last_call.map_or("no call yet".into(), |moment| format!("last call {}", time(moment)))),
        cell(WARN, client.waiting.as_deref().unwrap_or_default()),
    ]
}
