//! Reading the project's commits, index and attributes. Paths are relative to the watched folder.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::time::SystemTime;

use bstr::ByteSlice;

use crate::folder::project::Env;
use crate::path::os_path;
use crate::system_git::{Git, answer};
use crate::{Mode, Result};

/// More paths might not fit on a command line, and then the whole tree is listed.
const MOST_NAMED: usize = 100;
/// Bounds the memory that git's versions of files take. A file past this is judged by its first and last version.
const MOST_BYTES: u64 = 64 << 20;

/// A file as the project's git stores it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Blob {
    pub id: String,
    pub mode: Mode,
}

impl Blob {
    /// `None` for a missing file or a submodule.
    fn parse(mode: &[u8], id: &[u8]) -> Option<Self> {
        let mode = match mode {
            b"100755" => Mode::Executable,
            b"120000" => Mode::Link,
            b"000000" | b"160000" => return None,
            _ => Mode::File,
        };
        Some(Self { id: id.to_str_lossy().into_owned(), mode })
    }
}

/// Each file that differs, before and after.
pub(super) type Diff = BTreeMap<Vec<u8>, [Option<Blob>; 2]>;

/// An entry of git's index.
pub(super) struct Staged {
    pub blob: Blob,
    /// A sparse checkout keeps it out of the folder.
    pub is_sparse: bool,
    /// The file's time and size when git last wrote or read it.
    stat: Option<(SystemTime, u64)>,
}

impl Staged {
    /// Whether the file is as git left it, and so holds [`Self::blob`] in whatever form a filter gives it.
    pub fn is_untouched(&self, root: &Path, path: &[u8]) -> bool {
        let metadata = root.join(os_path(path)).symlink_metadata().ok();
        self.stat.is_some() && self.stat == metadata.and_then(|it| Some((it.modified().ok()?, it.len())))
    }
}

/// What git does to a file between its store and the folder.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Conversion {
    #[default]
    Nothing,
    Crlf,
    Lfs,
    /// Another filter, an encoding or `ident`, whose result only git can work out.
    Opaque,
}

#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub root: &'a Path,
    pub env: &'a Env,
}

impl Query<'_> {
    fn git(self) -> Git {
        Git::in_project(self.root, self.env)
    }

    /// The lines of the output, and none if git refuses, as it does for a ref that is not there.
    pub fn lines(self, args: &[&str]) -> Result<Vec<String>> {
        let output = answer(self.git().run(args))?.unwrap_or_default();
        Ok(output.lines().map(|line| line.to_str_lossy().into_owned()).collect())
    }

    pub fn resolve(self, name: &str) -> Result<Option<String>> {
        Ok(answer(self.git().line(&["rev-parse", "-q", "--verify", name]))?.ok())
    }

    /// `None` stands for no files, as before the first commit.
    pub fn diff(self, from: Option<&str>, to: Option<&str>) -> Result<Diff> {
        let (from, to) = match (from, to) {
            (Some(from), Some(to)) if from != to => (from, to),
            (None, Some(to)) => {
                return Ok(self.list(to, &[])?.into_iter().map(|(path, it)| (path, [None, Some(it)])).collect());
            }
            (Some(from), None) => {
                return Ok(self.list(from, &[])?.into_iter().map(|(path, it)| (path, [Some(it), None])).collect());
            }
            _ => return Ok(Diff::new()),
        };
        let output = self.git().run(&["diff-tree", "-r", "-z", "--no-renames", "--relative", from, to, "--"])?;
        let (mut parts, mut diff) = (output.split_str("\0"), Diff::new());
        while let (Some([b':', header @ ..]), Some(path)) = (parts.next(), parts.next()) {
            if let [old_mode, new_mode, old, new, _] = header.split_str(" ").collect::<Vec<_>>()[..] {
                diff.insert(path.to_vec(), [Blob::parse(old_mode, old), Blob::parse(new_mode, new)]);
            }
        }
        diff.retain(|_, [before, after]| before != after);
        Ok(diff)
    }

    /// What `commit` has at `paths`, and perhaps elsewhere.
    pub fn files(self, commit: Option<&str>, paths: &[&[u8]]) -> Result<HashMap<Vec<u8>, Blob>> {
        let Some(commit) = commit.filter(|_| !paths.is_empty()) else { return Ok(HashMap::new()) };
        let literal = |path: &&[u8]| Some(format!(":(literal){}", path.to_str().ok()?));
        let named = (paths.len() <= MOST_NAMED).then(|| paths.iter().map(literal).collect::<Option<Vec<_>>>());
        self.list(commit, &named.flatten().unwrap_or_default())
    }

    fn list(self, commit: &str, named: &[String]) -> Result<HashMap<Vec<u8>, Blob>> {
        let mut args = vec!["ls-tree", "-r", "-z", commit, "--"];
        args.extend(named.iter().map(String::as_str));
        let file = |line: &[u8]| {
            let (header, path) = line.split_once_str("\t")?;
            let mut words = header.split_str(" ");
            Some((path.to_vec(), Blob::parse(words.next()?, words.nth(1)?)?))
        };
        Ok(self.git().run(&args)?.split_str("\0").filter_map(file).collect())
    }

    /// The index's entries for the paths that are wanted. A file in conflict has none.
    pub fn staged(self, is_wanted: impl Fn(&[u8]) -> bool) -> Result<HashMap<Vec<u8>, Staged>> {
        // Commands that compare the index with the folder would run the project's filters.
        let output = self.git().run(&["ls-files", "-z", "--stage", "-t", "--debug"])?;
        let (mut rest, mut staged) = (&output[..], HashMap::new());
        while let Some((line, after)) = rest.split_once_str("\0") {
            let length = after.lines_with_terminator().take_while(|it| it.starts_with(b"  ")).map(<[u8]>::len).sum();
            let (details, next) = after.split_at(length);
            rest = next;
            if let Some((header, path)) = line.split_once_str("\t").filter(|(_, path)| is_wanted(path))
                && let [tag, mode, id, b"0"] = header.split_str(" ").collect::<Vec<_>>()[..]
                && let Some(blob) = Blob::parse(mode, id)
            {
                staged.insert(path.to_vec(), Staged { blob, is_sparse: tag == b"S", stat: parse_stat(details) });
            }
        }
        Ok(staged)
    }

    /// In the order of `paths`.
    pub fn conversions(self, paths: &[&[u8]]) -> Result<Vec<Conversion>> {
        const ATTRIBUTES: [&str; 5] = ["filter", "ident", "working-tree-encoding", "text", "eol"];
        let (mut is_automatic, mut is_native_crlf, mut takes_input) = (false, cfg!(windows), false);
        for line in self.lines(&["config", "--type=bool-or-str", "--get-regexp", r"^core\.(autocrlf|eol)$"])? {
            match line.split_once(' ').unwrap_or((&line, "true")) {
                ("core.autocrlf", value) => (is_automatic, takes_input) = (value == "true", value == "input"),
                (_, value) => is_native_crlf = value == "crlf" || (cfg!(windows) && value == "native"),
            }
        }
        let input: Vec<u8> = paths.iter().flat_map(|path| [path, &b"\0"[..]]).flatten().copied().collect();
        let output = self.git().feed(&[&["check-attr", "-z", "--stdin"][..], &ATTRIBUTES].concat(), &input)?;
        let values: Vec<_> = output.split_str("\0").skip(2).step_by(3).collect();
        let is_set = |value: &[u8]| !matches!(value, b"unspecified" | b"unset");
        let conversion = |values: &[&[u8]; 5]| match *values {
            [b"lfs", ..] => Conversion::Lfs,
            [filter, ident, encoding, ..] if [filter, ident, encoding].into_iter().any(is_set) => Conversion::Opaque,
            [.., b"unset", _] | [.., b"lf"] => Conversion::Nothing,
            [.., b"crlf"] => Conversion::Crlf,
            [.., text, _] if is_automatic || (is_set(text) && is_native_crlf && !takes_input) => Conversion::Crlf,
            _ => Conversion::Nothing,
        };
        Ok(values.as_chunks().0.iter().map(conversion).collect())
    }

    /// The sizes of those among `ids` that the repository has.
    pub fn sizes(self, ids: &[&str]) -> Result<BTreeMap<String, u64>> {
        if ids.is_empty() {
            return Ok(BTreeMap::new());
        }
        let output = self.git().feed(&["cat-file", "--batch-check"], ids.join("\n").as_bytes())?;
        Ok(output.lines().filter_map(parse_blob_header).collect())
    }

    /// The content of those among `ids` that the repository has, and that are no larger than `largest`.
    pub fn contents(self, ids: &[&str], largest: u64) -> Result<HashMap<String, Vec<u8>>> {
        let (mut wanted, mut total) = (Vec::new(), 0);
        for (id, size) in self.sizes(ids)? {
            if size <= largest && total + size <= MOST_BYTES {
                total += size;
                wanted.push(id);
            }
        }
        if wanted.is_empty() {
            return Ok(HashMap::new());
        }
        let output = self.git().feed(&["cat-file", "--batch"], wanted.join("\n").as_bytes())?;
        let (mut rest, mut contents) = (&output[..], HashMap::new());
        while let Some((header, after)) = rest.split_once_str("\n")
            && let Some((id, size)) = parse_blob_header(header)
            && let Some((content, [b'\n', next @ ..])) = after.split_at_checked(size as usize)
        {
            contents.insert(id, content.to_vec());
            rest = next;
        }
        Ok(contents)
    }
}

fn parse_blob_header(line: &[u8]) -> Option<(String, u64)> {
    let (id, size) = line.to_str().ok()?.split_once(" blob ")?;
    Some((id.to_owned(), size.parse().ok()?))
}

fn parse_stat(details: &[u8]) -> Option<(SystemTime, u64)> {
    let value = |name: &str| details.to_str().ok()?.split_whitespace().skip_while(|word| *word != name).nth(1);
    let (seconds, nanoseconds) = value("mtime:")?.split_once(':')?;
    let since = std::time::Duration::new(seconds.parse().ok()?, nanoseconds.parse().ok()?);
    Some((SystemTime::UNIX_EPOCH + since, value("size:")?.parse().ok()?))
}
