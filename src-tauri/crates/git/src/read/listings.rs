//! The subcommands that list files. A history has no index or working tree, so there they compare trees with `now`.

use bstr::{ByteSlice, ByteVec};

use super::operands::{EMPTY_TREE, Kind, Operands};
use super::subcommands::chooses;
use super::{Call, NOW, Output, Read};
use crate::error::{Result, refuse};
use crate::program::records;

impl Read<'_> {
    pub(super) fn status(&self, operands: &Operands) -> Result<Output> {
        if !self.on_history() {
            let build = |call: Call| call.with(&["--ignore-submodules=dirty"]);
            let probe = build(self.call(operands, chooses)).with(&["--porcelain", "-z", "--no-renames", "--no-branch"]);
            return self.run_concealed(build(self.call(operands, |_| true)), probe);
        }
        let is_short = self.command.has(&["-s", "--short", "--porcelain"]);
        let mut lines = Vec::new();
        for (change, path) in self.changes_up_to_now("HEAD", operands)? {
            let (letter, word) = match change.last() {
                Some(b'A') => ("A  ", "\tnew file:   "),
                Some(b'D') => ("D  ", "\tdeleted:    "),
                _ => ("M  ", "\tmodified:   "),
            };
            lines.push([if is_short { letter } else { word }.as_bytes(), &path].concat());
        }
        if !is_short {
            let clean = "Nothing has been saved since HEAD: the working tree is clean.";
            lines.insert(0, if lines.is_empty() { clean } else { "Saved since HEAD:" }.into());
        }
        Ok(self.listing(lines))
    }

    pub(super) fn ls_files(&self, operands: &Operands) -> Result<Output> {
        if !self.on_history() {
            let has_details = self.command.has(&["-s", "--stage", "-u", "--unmerged", "--eol"]);
            return self.filtered(&self.call(operands, |_| true), has_details, "");
        }
        if self.command.has(&["-i", "--ignored", "-u", "--unmerged", "--eol"]) {
            return refuse(
                "a history knows no ignored or unmerged files and no line ends; ask with source \"project\"",
            );
        }
        let filters = [(["-m", "--modified"], "MTD"), (["-d", "--deleted"], "D"), (["-o", "--others"], "A")];
        let wanted: String = filters.iter().filter(|(names, _)| self.command.has(names)).map(|(_, it)| *it).collect();
        let lists_all = wanted.is_empty() || self.command.has(&["-c", "--cached"]);
        let changes = self.changes_up_to_now(if lists_all { EMPTY_TREE } else { "HEAD" }, operands)?;
        let lines = changes.into_iter().filter_map(|(change, path)| {
            let [_, mode, _, id, letter] = change.fields().collect::<Vec<_>>()[..] else { return None };
            let details =
                if self.command.has(&["-s", "--stage"]) { [mode, b" ", id, b" 0\t"].concat() } else { vec![] };
            (lists_all || wanted.as_bytes().contains_str(letter)).then(|| [details, path].concat())
        });
        Ok(self.listing(lines))
    }

    /// `call` holds the options of an `ls-tree`; `show` and `cat-file` list a folder through it too.
    pub(super) fn ls_tree(&self, mut call: Call, operands: &Operands) -> Result<Output> {
        let [tree] = &operands.revisions[..] else { return refuse("git ls-tree needs one revision, such as HEAD") };
        let folder = match &tree.kind {
            Kind::Tree(folder) => {
                call = call.with(&["--full-tree"]);
                folder
            }
            _ => "",
        };
        let has_details = !call.options.iter().any(|option| option.starts_with("--name-"));
        let call = Call { revisions: vec![tree.word.clone()], paths: operands.paths.clone(), ..call };
        self.filtered(&call, has_details, folder)
    }

    pub(super) fn cat_file(&self) -> Result<Output> {
        let (kind, name) = match (&self.command.operands[..], &self.command.flags[..]) {
            ([name], [flag]) => (flag.name, name),
            ([kind, name], []) if matches!(kind.as_str(), "blob" | "tree" | "commit" | "tag") => (kind.as_str(), name),
            _ => return refuse("git cat-file needs one of -p, -t, -s, -e or a type, and one object"),
        };
        let operands = self.operands(std::slice::from_ref(name))?;
        let [object] = &operands.revisions[..] else {
            return refuse(format!("{name} is a path; name a version of it, as in HEAD:{name}"));
        };
        if kind == "tree" || (kind == "-p" && matches!(object.kind, Kind::Tree(_))) {
            return self.ls_tree(Call::default().with(&["ls-tree"]), &operands);
        }
        self.run(&["cat-file", kind, &object.word])
    }

    /// Runs a listing and drops its hidden entries. With `has_details`, each path follows a tab.
    fn filtered(&self, call: &Call, has_details: bool, folder: &str) -> Result<Output> {
        let listing = self.job.output(&call.clone().with(&["-z"]).args())?;
        let tabs = usize::from(has_details)
            + usize::from(self.command.has(&["--eol"]) && self.command.has(&["-s", "--stage", "-u", "--unmerged"]));
        let visible = records(&listing).filter(|record| {
            let path = record.splitn_str(tabs + 1, "\t").last().unwrap_or_default();
            let is_dir = has_details && record.starts_with(b"040000");
            !self.is_hidden(&[folder.as_bytes(), path].concat(), is_dir)
        });
        Ok(self.listing(visible.map(<[u8]>::to_vec)))
    }

    /// Each visible file that differs between `from` and `now`: git's raw description of the change, and the path.
    fn changes_up_to_now(&self, from: &str, operands: &Operands) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let call = Call { paths: operands.paths.clone(), ..Call::default() };
        let listing = self.job.output(&call.with(&["diff-tree", "-r", "-z", from, NOW]).args())?;
        let fields: Vec<_> = records(&listing).collect();
        let visible = fields.chunks_exact(2).filter(|pair| !self.is_hidden(pair[1], false));
        Ok(visible.map(|pair| (pair[0].to_vec(), pair[1].to_vec())).collect())
    }

    fn listing(&self, lines: impl IntoIterator<Item = Vec<u8>>) -> Output {
        let mut output = Output::default();
        for line in lines {
            if output.stdout.len() > self.reader.max_bytes {
                break;
            }
            output.stdout.push_str(line.replace("\n", "\\n"));
            output.stdout.push(b'\n');
        }
        output.cut = output.stdout.len() > self.reader.max_bytes;
        output.stdout.truncate(self.reader.max_bytes);
        output
    }
}
