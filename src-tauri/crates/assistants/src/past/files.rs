//! Finding transcripts, and reading their JSON records one at a time.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::Value;

use super::Skipped;

/// A record is held in memory whole, and may hold pictures. A longer one is a sign of damage.
const LONGEST_RECORD_MB: u64 = 128;

/// The files with one of these endings, down to `depth` folders below `folder`, in order. A missing folder has none.
pub(crate) fn files_under(folder: &Path, depth: usize, endings: &[&str], skipped: &mut Vec<Skipped>) -> Vec<PathBuf> {
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.unwrap_or_else(|error| {
        if error.kind() != io::ErrorKind::NotFound {
            skipped.push(Skipped { path: folder.into(), why: error.to_string() });
        }
        Vec::new()
    });
    paths.sort();
    let mut files = Vec::new();
    for path in paths {
        if depth > 0 && path.is_dir() {
            files.extend(files_under(&path, depth - 1, endings, skipped));
        } else if endings.iter().any(|ending| path.to_string_lossy().ends_with(ending)) && path.is_file() {
            files.push(path);
        }
    }
    files
}

/// The objects in a `.jsonl` or `.jsonl.zst` file, or the one that is a `.json` file.
pub(crate) struct Records {
    source: Box<dyn BufRead>,
    is_one: bool,
    line: usize,
}

impl Records {
    pub fn of(path: &Path) -> Result<Self, String> {
        let file = BufReader::new(File::open(path).map_err(|error| error.to_string())?);
        let ending = path.extension().unwrap_or_default();
        let source: Box<dyn BufRead> = if ending == "zst" {
            let unpacked = ruzstd::decoding::StreamingDecoder::new(file);
            Box::new(BufReader::new(unpacked.map_err(|_| "it is damaged: it cannot be unpacked")?))
        } else {
            Box::new(file)
        };
        Ok(Self { source, is_one: ending == "json", line: 0 })
    }

    fn read(&mut self) -> Result<Option<Value>, String> {
        loop {
            let (mut bytes, mut source) = (Vec::new(), (&mut self.source).take(LONGEST_RECORD_MB << 20));
            let read = if self.is_one { source.read_to_end(&mut bytes) } else { source.read_until(b'\n', &mut bytes) };
            if read.map_err(|error| error.to_string())? == 0 {
                return Ok(None);
            }
            self.line += 1;
            if source.limit() == 0 {
                return Err(format!("line {} is longer than {LONGEST_RECORD_MB} MB", self.line));
            }
            let record = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
            if record.is_empty() {
                continue;
            }
            return match serde_json::from_slice::<Value>(&without_half_characters(record)) {
                Ok(record) if record.is_object() => Ok(Some(record)),
                // The assistant is still writing its last line, or was ended while it did.
                Err(error) if error.is_eof() && self.line > 1 && !bytes.ends_with(b"\n") => Ok(None),
                _ if self.is_one => Err("it is damaged: it is not a JSON object in UTF-8".into()),
                _ => Err(format!("it is damaged: line {} is not a JSON object in UTF-8", self.line)),
            };
        }
    }
}

impl Iterator for Records {
    type Item = Result<Value, String>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// JavaScript that cuts a long output may cut an emoji in two, and writes the half as an escape that is not Unicode.
fn without_half_characters(json: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").expect("the pattern is valid")
    });
    ESCAPES.replace_all(json, |found: &Captures| found.get(1).map_or(&found[0], |_| br"\ufffd").to_vec())
}
