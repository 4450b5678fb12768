//! Hides recognisable keys and passwords in text that is about to be stored. One with no telling shape or name stays.

mod command_lines;
mod named;
mod programs;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::{Captures, Regex};

const MASK: &str = "[masked]";

/// Secrets that are known by their own shape.
static SHAPED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\z)|(?-u:\b)(?:",
        r"sk-[A-Za-z0-9_-]{16,}|[sr]k_(?:live|test)_[A-Za-z0-9]{10,}|whsec_[A-Za-z0-9]{16,}",
        r"|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_[A-Za-z0-9_]{20,}|glpat-[A-Za-z0-9_-]{16,}",
        r"|xox[a-z]-[A-Za-z0-9-]{10,}|A[KS]IA[A-Z0-9]{16}|AIza[A-Za-z0-9_-]{30,}|SG\.[A-Za-z0-9_.-]{30,}",
        r"|(?:npm|hf|belay)_[A-Za-z0-9]{30,}|pypi-[A-Za-z0-9_-]{30,}",
        r"|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*)",
    ))
    .expect("the pattern is valid")
});

/// Secrets that are known by what stands before them. After a `sure` lead any value is one. After a `likely` lead, which
/// also occurs in prose and code, only a value that does not look like a word.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?<url>://[^\s:/@]*:)[^\s/]+@|(?:(?<sure>(?i-u:",
        r#"(?:password|passwd|passphrase|secret|secret[_-]?(?:access[_-]?)?key|api[_-]?key)\\?["']?[ \t]*[:=][ \t]*"#,
        r"|(?:token|_pass|_pwd|_key)=|--(?:password|token|secret|api-key)[ =]|authorization: *(?:bearer|basic|token) +",
        r"))|(?<likely>(?i-u:",
        r#"(?:token|[_ -]key|credentials?)\\?["']?[ \t]*[:=][ \t]*|bearer +|(?:password|secret|token|key)(?: is| to)? "#,
        r#")))(?<value>\\?"[^"\n]+"|'[^'\n]+'|[^\s"'=]\S*)"#,
    ))
    .expect("the pattern is valid")
});

/// Lines that hold nothing but base64, as a key's body does where a diff or a cut has left its heading out.
static KEY_BODY: LazyLock<Regex> = LazyLock::new(|| {
    let line = |length: &str| format!(r#"[ \t"'+]*[A-Za-z0-9+/]{{{length}}}={{0,2}}(?:\\n)?["',+ \t\r]*"#);
    Regex::new(&format!(r"(?m)^{0}(?:\n{0})*(?:\n{1})?$", line("48,"), line("4,"))).expect("the pattern is valid")
});

pub fn mask(text: &str) -> String {
    let text = SHAPED.replace_all(text, MASK);
    // A hash has letters of one case, and a long name or path no digits.
    let is_mixed =
        |body: &str| [char::is_uppercase, char::is_lowercase, char::is_numeric].iter().all(|kind| body.contains(*kind));
    let text = KEY_BODY
        .replace_all(&text, |found: &Captures| String::from(if is_mixed(&found[0]) { MASK } else { &found[0] }));
    let text = without_passwords(&text);
    let masked = NAMED.replace_all(&text, |found: &Captures| {
        match (found.name("url"), found.name("sure"), found.name("likely")) {
            (Some(lead), ..) => format!("{}{MASK}@", lead.as_str()),
            (_, Some(lead), _) => format!("{}{MASK}", lead.as_str()),
            (.., Some(lead)) if looks_generated(&found["value"]) => format!("{}{MASK}", lead.as_str()),
            // What followed the lead may be a lead itself, as in "the key password=…".
            (.., Some(lead)) => format!("{}{}", lead.as_str(), mask_after_lead(&found["value"])),
            _ => found[0].to_owned(),
        }
    });
    masked.into_owned()
}

/// Masks what command lines and connection strings give as a password.
fn without_passwords(text: &str) -> String {
    let mut places = command_lines::passwords(text);
    places.extend(named::passwords(text));
    places.sort_by_key(|place| place.start);
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for place in places {
        if place.start >= copied {
            masked.extend([&text[copied..place.start], MASK]);
        }
        copied = copied.max(place.end);
    }
    masked + &text[copied..]
}

/// Nothing, or a variable such as `"$DB_PASS"`: it gives no secret away, and tells how to run the command again.
fn is_stand_in(value: &str) -> bool {
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let variable = value.trim_matches('"').strip_prefix('$').map(|name| name.trim_matches(['{', '}']));
    value.trim_matches(['"', '\'']).is_empty() || variable.is_some_and(is_name)
}

fn mask_after_lead(value: &str) -> String {
    if value.contains(['=', '@']) && value.len() < 1000 { mask(value) } else { value.into() }
}

fn looks_generated(value: &str) -> bool {
    value.len() >= 7
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(char::is_alphabetic)
        && !value.contains('(')
}
