//! Which files a line is meant to write, for telling apart two lines that ran at the same time.

use crate::{
    calls::{Call, HARMLESS, calls},
    parse::parse,
    runners::CheckKind,
    spelling::usual_spelling,
    tools::tool,
    wrappers::{after_options, has_any, has_letter, is_among},
};

const READERS: &str = "cd pushd popd mkdir ls cat head tail grep egrep rg wc cut tr diff stat file which test [ sed";
/// What these write, if anything, is git's work, or nothing in the working tree.
const QUIET_GIT: &str = "status diff log show blame grep branch add commit switch fetch push rev-parse ls-files";
/// With these a check mends what it finds.
const FIXING: &str = "--fix --write --apply -u --update --updateSnapshot --snapshot-update";

/// The words that may name a file which the line writes. None if it may write files that it does not name, as a
/// formatter or a script does. Tests and linters are taken to write none.
pub fn written_files(line: &str) -> Option<Vec<String>> {
    let script = parse(line);
    let mut files = Vec::new();
    for call in calls(&script) {
        files.extend(call.setting.view.file.clone());
        files.extend(written_by(&call)?.iter().filter(|word| !word.starts_with('-')).cloned());
    }
    let is_spelt_out = |word: &String| !word.contains(['$', '`']) && (!word.contains(['*', '?']) || is_script(word));
    (script.exact && files.iter().all(is_spelt_out)).then_some(files)
}

/// Whether it may write files before its last test, build or linter, and writes none afterwards. That check then ran on
/// the files as the line left them.
pub fn writes_then_checks(line: &str) -> bool {
    let calls = calls(&parse(line));
    let writes = |call: &Call| call.setting.view.file.is_some() || written_by(call).is_none_or(|it| !it.is_empty());
    let check = calls.iter().rposition(|call| tool(&usual_spelling(&call.words)).is_some());
    check.is_some_and(|at| calls[..at].iter().any(writes) && !calls[at + 1..].iter().any(writes))
}

/// As in sed's `s/a.*/b/g`, where a star is no glob.
fn is_script(word: &str) -> bool {
    word.strip_prefix('s').is_some_and(|rest| rest.starts_with(['/', '|', '#']))
}

fn written_by(call: &Call) -> Option<&[String]> {
    let (program, arguments) = (call.program.as_str(), call.arguments());
    let is_in_place = has_letter(arguments, 'i') || arguments.iter().any(|word| word.starts_with("--in-place"));
    let only_checks = || {
        tool(&usual_spelling(&call.words)).is_some_and(|it| it.kind == CheckKind::Test || it.runners.is_some())
            && !has_any(arguments, FIXING)
    };
    match program {
        _ if call.setting.repeated => None,
        "sed" if is_in_place => Some(arguments),
        "rm" | "mv" | "touch" | "tee" => Some(arguments),
        "git" => after_options(arguments, "-C -c").first().filter(|verb| is_among(verb, QUIET_GIT)).map(|_| &[][..]),
        _ if call.words.is_empty() || is_among(program, HARMLESS) || is_among(program, READERS) => Some(&[]),
        _ => only_checks().then_some(&[]),
    }
}

#[cfg(test)]
mod tests {
    use super::written_files;

    #[test]
    fn a_line_names_what_it_writes_or_may_write_anything() {
        for line in
            ["CI=1 npm test 2>&1 | tail -5", "git add -A && git commit -m x", "sed -n 1,5p a.ts", "ruff check ."]
        {
            assert_eq!(written_files(line), Some(Vec::new()), "{line}");
        }
        assert_eq!(written_files("cd src && rm -f a.ts; echo x > b.ts").unwrap(), ["a.ts", "b.ts"]);
        assert_eq!(written_files("sed -i 's/a.*/b/' a.ts").unwrap(), ["s/a.*/b/", "a.ts"]);
        for line in [
            "cargo fmt",
            "npm run build",
            "eslint --fix .",
            "python3 rename.py",
            "git stash",
            "rm src/*.ts",
            "sed -i s/a/b/ $FILES",
            "git ls-files | xargs sed -i s/a/b/",
        ] {
            assert_eq!(written_files(line), None, "{line}");
        }
    }
}
