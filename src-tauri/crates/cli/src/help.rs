//! The commands as `belay --help` lists them: in groups, everyday ones first. clap has only one list.

use clap::Command;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Get work back", &["undo", "restore", "rescue"]),
    ("See what happened", &["status", "log", "diff", "search", "why", "recall", "sessions", "git"]),
    ("Choose what is recorded", &["add", "remove", "relink", "pause", "resume"]),
    (
        "Work with assistants",
        &["connect", "disconnect", "pending", "approve", "deny", "stop", "grants", "audit", "client"],
    ),
    ("Look after history", &["backup", "import", "doctor", "stats", "compact", "purge", "forget"]),
    ("Set up", &["serve", "completions"]),
    ("Run by assistants, not by you", &["stdio", "hook"]),
];

pub fn grouped(root: Command) -> Command {
    let (header, literal) = (*root.get_styles().get_header(), *root.get_styles().get_literal());
    let width = root.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or(0);
    let mut list = String::new();
    for (title, names) in GROUPS {
        list += &format!("{header}{title}:{header:#}\n");
        for command in names.iter().filter_map(|name| root.find_subcommand(name)) {
            let (name, about) = (command.get_name(), command.get_about().unwrap_or_default());
            list += &format!("  {literal}{name:width$}{literal:#}  {about}\n");
        }
        list += "\n";
    }
    root.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{header}Options:{header:#}\n{{options}}{{after-help}}"
    ))
}
