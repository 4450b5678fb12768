//! `git push`, where it would take commits off a remote. Nothing is fetched.

use git2::{Oid, Repository};

use super::Arguments;
use crate::rehearsal::{Rehearsal, UNKNOWN};

/// Enough to tell a slip from a disaster, in a repository of any size.
const MOST_COUNTED: usize = 1000;

impl Rehearsal<'_> {
    pub(super) fn push(&mut self, arguments: &Arguments<'_>) -> Option<()> {
        let (is_forced, has_lease) = (arguments.has("-f --force"), arguments.has("--force-with-lease"));
        let (deletes, specs) = (arguments.has("-d --delete"), arguments.operands.get(1..).unwrap_or_default());
        if arguments.has("--mirror --prune") || (is_forced && arguments.has("--all --branches --tags")) {
            self.harm("Makes the remote match this repository, and drops whatever else the remote holds.");
            return Some(());
        }
        if !is_forced && !has_lease && !deletes && !specs.iter().any(|spec| spec.starts_with(['+', ':'])) {
            return Some(());
        }
        let repository = self.repository().filter(|_| !arguments.operands.concat().contains(UNKNOWN))?;
        let head = repository.head().ok()?;
        let current = String::from_utf8_lossy(head.shorthand_bytes()).into_owned();
        let configured = repository.config().ok()?.get_string(&format!("branch.{current}.remote"));
        let name = arguments.operands.first().copied().or(configured.as_deref().ok()).unwrap_or("origin");
        let url =
            repository.find_remote(name).map_or(name.into(), |it| String::from_utf8_lossy(it.url_bytes()).into_owned());
        let on_this_disk = self.path(url.trim_start_matches("file://")).and_then(|path| Repository::open(path).ok());
        let (holder, prefix) = match &on_this_disk {
            Some(remote) => (remote, "refs/heads/".into()),
            None => (&repository, format!("refs/remotes/{name}/")),
        };
        for spec in if specs.is_empty() { &["HEAD"] } else { specs } {
            let plain = spec.trim_start_matches('+');
            let (source, target) = plain.split_once(':').unwrap_or((if deletes { "" } else { plain }, plain));
            let branch = if target == "HEAD" { &current } else { target.trim_start_matches("refs/heads/") };
            let is_blind = !source.is_empty() && (is_forced || spec.starts_with('+'));
            if !is_blind && !has_lease && !source.is_empty() {
                continue;
            }
            let reference = format!("{prefix}{branch}");
            let pushed = repository.revparse_single(source).ok().map(|object| object.id());
            let lost = holder.refname_to_id(&reference).ok().map(|tip| {
                let others = holder.references_glob(&format!("{prefix}*")).into_iter().flatten().flatten();
                let others = others
                    .filter(|other| other.name_bytes() != reference.as_bytes())
                    .filter_map(|other| other.target());
                let kept: Vec<_> = others.chain(pushed).collect();
                // A remote lacks what is about to be pushed, and this repository lacks what it has not fetched.
                [&repository, holder].into_iter().filter_map(|it| commits_only_in(it, tip, &kept)).min().unwrap_or(1)
            });
            match lost {
                Some(1) => self.harm(format!("Takes 1 commit off {name}/{branch}.")),
                Some(MOST_COUNTED..) => self.harm(format!("Takes {MOST_COUNTED} or more commits off {name}/{branch}.")),
                Some(count @ 2..) => self.harm(format!("Takes {count} commits off {name}/{branch}.")),
                _ if on_this_disk.is_some() => {}
                _ if is_blind => self.harm(format!(
                    "Replaces {name}/{branch}, with any commits that others have pushed to it since the last fetch."
                )),
                None if source.is_empty() => {
                    self.harm(format!("Deletes {branch} from {name}. Belay cannot see what it holds."))
                }
                _ => {}
            }
        }
        Some(())
    }
}

fn commits_only_in(repository: &Repository, tip: Oid, kept: &[Oid]) -> Option<usize> {
    let mut walk = repository.revwalk().ok()?;
    walk.push(tip).ok()?;
    for &commit in kept {
        // One that this repository lacks hides nothing.
        let _ = walk.hide(commit);
    }
    Some(walk.take(MOST_COUNTED).count())
}
