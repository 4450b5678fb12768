//! The forms of git that destroy what history does not record: ignored files, other repositories' data, a remote's
//! commits, stashes and branches. `reset --hard` and `checkout -- .` are not among them, as history undoes those.

/// Git's own options that take the next word as their value.
const WITH_VALUE: &[&str] =
    &["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source", "--shallow-file"];
/// An alias may name another; git gives up on loops too.
const DEEPEST_ALIAS: usize = 8;

/// Looks up an alias. This runs git before any approval, so it is given only the options that choose a repository.
type Alias<'a> = &'a dyn Fn(&[String], &str) -> Option<String>;

/// Names the destructive form that git's `arguments` have, if any.
pub(super) fn form(arguments: &[String], alias: Alias) -> Option<String> {
    let mut words = arguments.to_vec();
    for _ in 0..DEEPEST_ALIAS {
        let (mut start, mut repository) = (0, Vec::new());
        while let Some(option) = words.get(start).filter(|word| word.starts_with('-')) {
            let (name, value) = match option.split_once('=') {
                _ if WITH_VALUE.contains(&option.as_str()) => {
                    start += 1;
                    (option.as_str(), words.get(start)?.as_str())
                }
                split => split.unwrap_or((option, "")),
            };
            start += 1;
            let key = value.to_lowercase();
            match name {
                "-C" | "--git-dir" => repository.extend([name.to_owned(), value.to_owned()]),
                "-c" | "--config-env" if ["alias.", "include", "help."].iter().any(|it| key.starts_with(it)) => {
                    return Some("-c, to define what a subcommand means,".into());
                }
                _ => {}
            }
        }
        let subcommand = words.get(start)?;
        let (options, rest) = (&words[..start], &words[start + 1..]);
        if let Some(form) = subcommand_form(subcommand, options, rest) {
            return Some(form.to_owned());
        }
        let expansion = alias(&repository, subcommand)?;
        match shell_words::split(&expansion) {
            // Git ignores an alias that hides one of its commands, as `log = log --graph` would.
            Ok(expansion) if expansion.first() == Some(subcommand) => return None,
            Ok(expansion) if expansion.first().is_some_and(|first| !first.starts_with('!')) => {
                words = [options, &expansion, rest].concat();
            }
            _ => return Some(format!("{subcommand} (an alias that runs a shell)")),
        }
    }
    Some("with a loop of aliases".into())
}

fn subcommand_form(subcommand: &str, options: &[String], rest: &[String]) -> Option<&'static str> {
    // A value that looks like an option counts as one: a refusal too many does less harm than one too few.
    let letters = |letter: char| -> usize {
        let clusters = rest.iter().filter(|word| word.starts_with('-') && !word.starts_with("--"));
        clusters.map(|cluster| cluster.matches(letter).count()).sum()
    };
    // Git accepts any unambiguous start of a long option.
    let longs = |name: &str| {
        let given = rest.iter().filter_map(|word| word.strip_prefix("--")?.split('=').next());
        given.filter(|given| !given.is_empty() && name.starts_with(given)).count()
    };
    let (short, long) = (|letter| letters(letter) > 0, |name| longs(name) > 0);
    let forces = letters('f') + longs("force");
    let verb = rest.iter().find(|word| !word.starts_with('-')).map_or("", String::as_str);
    let refspec = |mark: char| rest.iter().any(|word| word.len() > 1 && word.starts_with(mark));
    let sets_remote = options.iter().any(|word| word.to_lowercase().contains("remote."));
    // Only first, where it cannot be another option's value, and with nothing later to take it back.
    let dry_run = rest.first().is_some_and(|word| word == "--dry-run" || word.starts_with("-n"))
        && !rest.iter().any(|word| word.starts_with("--no-d"));
    let elsewhere = options.iter().any(|word| {
        word.starts_with("--work-tree") || word.starts_with(['/', '\\']) || word.contains("..") || word.contains(":\\")
    });
    Some(match subcommand {
        "clean" | "push" | "prune" if dry_run => return None,
        "clean" if short('x') || short('X') => "clean -x",
        "clean" if forces > 1 => "clean -ff",
        "clean" | "reset" | "checkout" | "restore" | "rm" if elsewhere => "-C, to discard files in another folder,",
        "push" | "send-pack" if long("mirror") || sets_remote => "push --mirror",
        "push" | "send-pack" if short('d') || long("delete") || long("prune") || refspec(':') => "push --delete",
        "push" | "send-pack" if forces > 0 || long("force-with-lease") || refspec('+') => "push --force",
        "branch" if short('D') || (forces > 0 && (short('d') || long("delete"))) => "branch -D",
        "branch" if short('M') || short('C') || forces > 0 => "branch --force",
        "stash" if verb == "drop" => "stash drop",
        "stash" if verb == "clear" => "stash clear",
        "reflog" if matches!(verb, "expire" | "delete" | "drop") => "reflog expire",
        "update-ref" if short('d') || long("stdin") => "update-ref -d",
        "gc" if long("prune") => "gc --prune",
        "prune" => "prune",
        "filter-branch" => "filter-branch",
        "filter-repo" => "filter-repo",
        // Even without --force, it deletes the worktree's ignored files.
        "worktree" if verb == "remove" => "worktree remove",
        "submodule" if verb == "deinit" && forces > 0 => "submodule deinit --force",
        "submodule" if verb == "foreach" => "submodule foreach",
        _ => return None,
    })
}
