use anyhow::Result;
use belay_engine::api::{GetAudit, GetGrants, GetPending, GetPreview, GrantScope};

use super::changes::{outline, patch};
use crate::output::{BOLD, DIM, PLAIN, WARN, cell, name_of, time};
use crate::terminal::Terminal;

pub fn pending(terminal: &Terminal) -> Result<()> {
    let requests = terminal.call(GetPending {})?;
    terminal.show(&requests, |page| {
        let rows = requests.pending.iter().chain(&requests.running).map(|request| {
            [
                cell(WARN, &request.confirm_token),
                cell(DIM, name_of(request.state)),
                cell(BOLD, &request.client),
                cell(PLAIN, &request.summary),
            ]
        });
        page.table(rows, "Nothing waits for approval.");
        if !requests.pending.is_empty() {
            page.line(DIM, "`belay pending TOKEN` shows exactly what would happen.");
        }
    })
}

pub fn preview(terminal: &Terminal, confirm_token: String) -> Result<()> {
    let preview = terminal.call(GetPreview { confirm_token })?;
    terminal.show(&preview, |page| {
        outline(page, &preview);
        preview.files.iter().for_each(|file| patch(page, file));
    })
}

pub fn grants(terminal: &Terminal) -> Result<()> {
    let answer = terminal.call(GetGrants {})?;
    terminal.show(&answer, |page| {
        let rows = answer.grants.iter().map(|grant| {
            let scope = match &grant.scope {
                GrantScope::Edits => "may edit files".into(),
                GrantScope::Command { command } => format!("may run `{command}`"),
            };
            [
                cell(WARN, grant.id),
                cell(BOLD, &grant.client),
                cell(PLAIN, format_args!("{scope} in {} until {}", grant.repo, time(grant.expires))),
                cell(WARN, if grant.suspended { "suspended" } else { "" }),
            ]
        });
        page.table(rows, "No grants are in force.");
    })
}

pub fn audit(terminal: &Terminal, request: GetAudit) -> Result<()> {
    let answer = terminal.call(request)?;
    terminal.show(&answer, |page| {
        let rows = answer.audit.iter().map(|row| {
            [
                cell(DIM, time(row.time)),
                cell(WARN, &row.event),
                cell(BOLD, &row.client),
                cell(PLAIN, &row.repo),
                cell(PLAIN, &row.tool),
                cell(PLAIN, format!("{} {}", row.summary, row.detail.lines().next().unwrap_or_default()).trim()),
            ]
        });
        page.table(rows, "The audit log is empty.");
    })
}
