//! The allow-list: each subcommand, and the options that it may be given.
//!
//! `-S=` needs a value, attached or as the next word. `--stat?` may have one, attached. `--merged~` takes the next
//! word if there is one.

/// What an option does to the answer. It decides whether hidden files have to be looked for, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Chooses commits or files.
    Selects,
    /// Chooses by what files contain, so that even a bare yes or no tells of their content.
    Searches,
    /// Prints the names or the contents of files.
    Shows,
    /// Only changes how the answer looks.
    Styles,
    /// Is dropped: Belay does it anyway, or it makes no difference to an answer in plain text.
    Redundant,
}

use Role::{Redundant, Searches, Selects, Shows, Styles};

pub(super) type Group = (Role, &'static str);

const WALK: &[Group] = &[(
    Selects,
    "--max-count= --skip= --since= --after= --until= --before= --author= --committer= --grep= --all-match \
     --invert-grep -i --regexp-ignore-case --basic-regexp -E --extended-regexp -F --fixed-strings -P --perl-regexp \
     --merges --no-merges --min-parents= --max-parents= --first-parent --not --all --branches? --tags? --remotes? \
     --cherry --cherry-mark --cherry-pick --left-only --right-only --left-right --boundary --full-history --dense \
     --sparse --simplify-merges --simplify-by-decoration --ancestry-path --date-order --author-date-order \
     --topo-order --reverse --no-walk?",
)];

const COMMITS: &[Group] = &[
    (Selects, "-n="),
    (
        Styles,
        "--oneline --pretty? --format= --abbrev-commit --no-abbrev-commit --abbrev? --no-abbrev --date= \
         --relative-date --parents --children --graph",
    ),
];

const LOG: &[Group] = &[
    (Selects, "--follow -g --walk-reflogs -m --diff-merges= --no-diff-merges --root"),
    (Shows, "-L= -c --cc"),
    (
        Styles,
        "--decorate? --no-decorate --decorate-refs= --decorate-refs-exclude= --notes? --source --no-notes --mailmap \
         --use-mailmap --no-mailmap",
    ),
    (Redundant, "--no-show-signature --exit-code"),
];

const DIFF: &[Group] = &[
    (Selects, "-M? --find-renames? -C? --find-copies? --find-copies-harder --no-renames -B? --diff-filter= -R"),
    (Searches, "-S= -G= --pickaxe-all --pickaxe-regex"),
    (
        Shows,
        "-p -u --patch -U? --unified? --raw --patch-with-raw --patch-with-stat --stat? --numstat --shortstat \
         --dirstat? --summary --compact-summary --name-only --name-status --word-diff? --check --stat-width= \
         --stat-name-width= --stat-count= --binary",
    ),
    (
        Styles,
        "-s --no-patch -w --ignore-all-space -b --ignore-space-change --ignore-space-at-eol --ignore-cr-at-eol \
         --ignore-blank-lines -I= --ignore-matching-lines= -W --function-context --inter-hunk-context= --minimal \
         --patience --histogram --diff-algorithm= --word-diff-regex= --full-index -D --irreversible-delete -a --text",
    ),
    (Redundant, "--no-ext-diff --no-textconv --no-prefix --relative --color-moved? --ignore-submodules?"),
];

const REFS: &[Group] = &[
    (Selects, "-l --list --contains~ --no-contains~ --merged~ --no-merged~ --points-at= -i --ignore-case"),
    (Styles, "--sort= --format="),
    (Redundant, "--no-column"),
];

pub(super) const EVERYWHERE: &[Group] = &[(Redundant, "--color? --no-color -z")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subcommand {
    Blame,
    Branch,
    CatFile,
    Describe,
    Diff,
    Grep,
    Log,
    LsFiles,
    LsTree,
    MergeBase,
    RevList,
    RevParse,
    Shortlog,
    Show,
    ShowBranch,
    Status,
    Tag,
}

pub(super) const SUBCOMMANDS: &[(&str, Subcommand, &[&[Group]])] = &[
    ("log", Subcommand::Log, &[WALK, COMMITS, LOG, DIFF]),
    ("show", Subcommand::Show, &[WALK, COMMITS, LOG, DIFF]),
    (
        "diff",
        Subcommand::Diff,
        &[DIFF, &[(Selects, "--cached --staged --merge-base"), (Styles, "--abbrev? --quiet --exit-code")]],
    ),
    (
        "status",
        Subcommand::Status,
        &[&[
            (Selects, "-u? --untracked-files? --ignored? --renames --no-renames"),
            (Styles, "-s --short --long --porcelain? -b --branch --show-stash --ahead-behind --no-ahead-behind"),
        ]],
    ),
    (
        "blame",
        Subcommand::Blame,
        &[&[
            (Selects, "-L= -w -M? -C? --first-parent --since= --root --reverse --ignore-rev= --minimal"),
            (
                Styles,
                "-b -c -l -t -s -e --show-email -f --show-name -n --show-number -p --porcelain --line-porcelain \
                 --date= --abbrev?",
            ),
            (Redundant, "--no-textconv"),
        ]],
    ),
    (
        "grep",
        Subcommand::Grep,
        &[&[
            (
                Searches,
                "-e= --and --or --not --all-match -i --ignore-case -w --word-regexp -v --invert-match -I -a --text -E \
                 --extended-regexp -G --basic-regexp -F --fixed-strings -P --perl-regexp",
            ),
            (Selects, "--cached --untracked --max-depth= -r --recursive -L --files-without-match"),
            (
                Styles,
                "-n --line-number --column -h -H -l --files-with-matches --name-only -c --count -o --only-matching \
                 -A= --after-context= -B= --before-context= -C= --context= -p --show-function -W --function-context \
                 --break --heading -m= --max-count=",
            ),
            (Redundant, "--no-textconv --full-name"),
        ]],
    ),
    (
        "shortlog",
        Subcommand::Shortlog,
        &[WALK, &[(Styles, "-n --numbered -s --summary -e --email -c -w? --group= --format= --date=")]],
    ),
    ("rev-list", Subcommand::RevList, &[WALK, COMMITS, &[(Styles, "--count --timestamp --no-commit-header")]]),
    (
        "rev-parse",
        Subcommand::RevParse,
        &[&[(
            Styles,
            "--verify -q --quiet --short? --abbrev-ref? --symbolic --symbolic-full-name --all --branches? --tags? \
             --remotes? --show-toplevel --show-prefix --git-dir --is-inside-work-tree --is-bare-repository \
             --is-shallow-repository",
        )]],
    ),
    (
        "ls-files",
        Subcommand::LsFiles,
        &[&[
            (Selects, "-c --cached -m --modified -d --deleted -o --others -i --ignored --exclude-standard --directory"),
            (Styles, "-s --stage -u --unmerged --eol --abbrev? --deduplicate --error-unmatch"),
            (Redundant, "--full-name"),
        ]],
    ),
    (
        "ls-tree",
        Subcommand::LsTree,
        &[&[
            (Selects, "-r -d -t"),
            (Styles, "-l --long --name-only --name-status --abbrev?"),
            (Redundant, "--full-name --full-tree"),
        ]],
    ),
    ("cat-file", Subcommand::CatFile, &[&[(Styles, "-p -t -s -e")]]),
    (
        "describe",
        Subcommand::Describe,
        &[&[(
            Styles,
            "--all --tags --contains --abbrev? --candidates= --exact-match --long --match= --exclude= --always \
             --dirty? --first-parent",
        )]],
    ),
    (
        "show-branch",
        Subcommand::ShowBranch,
        &[&[(
            Styles,
            "-a --all -r --remotes --current --topo-order --date-order --sparse --more? --list --merge-base \
             --independent --no-name --sha1-name --topics",
        )]],
    ),
    (
        "merge-base",
        Subcommand::MergeBase,
        &[&[(Styles, "-a --all --octopus --independent --is-ancestor --fork-point")]],
    ),
    (
        "branch",
        Subcommand::Branch,
        &[REFS, &[(Styles, "-a --all -r --remotes -v --verbose --show-current --abbrev? --no-abbrev")]],
    ),
    ("tag", Subcommand::Tag, &[REFS, &[(Styles, "-n?")]]),
];

/// Options of git's that write, run a program or read outside. No abbreviation that could mean one is accepted.
pub(super) const NEVER: &str = "--output --ext-diff --textconv --filters --no-index --contents --ignore-revs-file \
    --open-files-in-pager --file --exclude --exclude-from --exclude-per-directory --pathspec-from-file --stdin \
    --show-signature --remerge-diff --recurse-submodules --submodule --delete --move --copy --force --edit \
    --edit-description --set-upstream-to --unset-upstream --create-reflog --message --sign --annotate --verify \
    --broken --batch --objects --help";
