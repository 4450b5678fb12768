//! Compiling the regular expressions and globs that assistants send.

use globset::{GlobBuilder, GlobSet};
use regex::{Regex, RegexBuilder};

use crate::{Error, Result, text::clip_middle};

/// Compiling takes time and memory in proportion to the pattern, before any time limit applies.
const LONGEST_PATTERN: usize = 4000;

fn check_length(what: &str, pattern: &str) -> Result<()> {
    if pattern.len() <= LONGEST_PATTERN {
        return Ok(());
    }
    Err(Error::new(format!("the {what} has {} bytes, and the limit is {LONGEST_PATTERN}", pattern.len()))
        .next("Send a shorter one."))
}

pub fn regex(pattern: &str) -> Result<Regex> {
    check_length("pattern", pattern)?;
    RegexBuilder::new(pattern).multi_line(true).crlf(true).build().map_err(|error| match error {
        regex::Error::CompiledTooBig(limit) => {
            Error::new(format!("the pattern compiles to more than {limit} bytes")).next("Use smaller counts in {…}.")
        }
        _ => Error::new(format!("the pattern is not a regular expression: {}", clip_middle(&error.to_string(), 400)))
            .next("Escape ( ) [ ] { } . * + ? with a backslash. There is no look-around, and (?i) ignores case."),
    })
}

/// A glob without a slash matches at any depth.
pub fn glob(glob: &str) -> Result<GlobSet> {
    check_length("glob", glob)?;
    let anywhere = if glob.contains('/') { "" } else { "**/" };
    // A set reports a glob that is too deeply nested to compile, where a single matcher panics.
    let parsed = GlobBuilder::new(&format!("{anywhere}{glob}")).literal_separator(true).build();
    parsed.and_then(|parsed| GlobSet::new([parsed])).map_err(|error| {
        let why = error.kind().to_string();
        Error::new(format!("the glob {} is malformed: {}", clip_middle(glob, 200), clip_middle(&why, 200)))
            .next("Write it as in src/**/*.ts.")
    })
}
