//! Approvals given in advance, for one client, one repository and a limited time.

use jiff::{SignedDuration, Timestamp};

use crate::SafePath;
use crate::sandbox::plain_name;

/// Folders and files through which an edit could change what git or an assistant runs, or is allowed to do.
const GUARDED: &str = ".gitattributes .gitconfig .githooks .gitignore .gitmodules .hooks .husky .lefthook .lfsconfig \
    .lefthook.yaml .lefthook.yml .pre-commit-config.yaml .pre-commit-config.yml git-hooks githooks lefthook-local.yml \
    lefthook.json lefthook.toml lefthook.yaml lefthook.yml \
    .agents .aider.conf.yml .claude .claude.json .cline .clinerules .codex .continue .cursor .cursorignore .cursorrules \
    .gemini .github .mcp.json .opencode .roo .rules .vscode .windsurf .windsurfrules .zed agents.md agents.override.md \
    claude.local.md claude.md gemini.md opencode.json opencode.jsonc";

/// Whether `path` holds settings or hooks of git or of an assistant. No grant covers those.
pub fn is_guarded(path: &SafePath) -> bool {
    path.names().map(plain_name).any(|name| GUARDED.split(' ').any(|guarded| name.eq_ignore_ascii_case(guarded)))
}

/// What a grant lets through without a click.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GrantCover {
    Edits,
    /// Exactly these words, in exactly this folder.
    Command {
        words: Vec<String>,
        cwd: SafePath,
    },
}

#[derive(Clone, Debug)]
pub struct Grant {
    pub id: u64,
    pub client: String,
    pub repo: String,
    pub scope: GrantCover,
    pub expires: Timestamp,
    pub suspended: bool,
}

#[derive(Debug, Default)]
pub struct Grants {
    grants: Vec<Grant>,
    last_id: u64,
}

impl Grants {
    /// Replaces an earlier grant of the same thing, and so lifts its suspension.
    pub fn give(&mut self, client: &str, repo: &str, scope: GrantCover, now: Timestamp, span: SignedDuration) -> Grant {
        self.revoke(|grant| {
            now >= grant.expires || (&*grant.client, &*grant.repo, &grant.scope) == (client, repo, &scope)
        });
        self.last_id += 1;
        let (id, expires) = (self.last_id, crate::tokens::after(now, span));
        let grant = Grant { id, client: client.into(), repo: repo.into(), scope, expires, suspended: false };
        self.grants.push(grant.clone());
        grant
    }

    pub fn covers(&self, client: &str, repo: &str, scope: &GrantCover, now: Timestamp) -> bool {
        self.current(now).any(|it| !it.suspended && (&*it.client, &*it.repo, &it.scope) == (client, repo, scope))
    }

    /// Notes that an action goes ahead under a grant. An edit that nobody looked at suspends the repository's command
    /// grants, whichever client holds them: together the two would run any code.
    pub fn note_use(&mut self, repo: &str, scope: &GrantCover) {
        for grant in self.grants.iter_mut().filter(|grant| *scope == GrantCover::Edits && grant.repo == repo) {
            grant.suspended |= grant.scope != GrantCover::Edits;
        }
    }

    pub fn revoke(&mut self, which: impl Fn(&Grant) -> bool) -> Vec<Grant> {
        self.grants.extract_if(.., |grant| which(grant)).collect()
    }

    pub fn current(&self, now: Timestamp) -> impl Iterator<Item = &Grant> {
        self.grants.iter().filter(move |grant| now < grant.expires)
    }
}
