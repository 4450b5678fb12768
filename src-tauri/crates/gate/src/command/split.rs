use super::CommandError;

/// Windows starts nothing longer, and nobody could check it in a prompt.
const LONGEST_COMMAND: usize = 32_000;

/// Splits a line into words as a POSIX shell does, and expands nothing: `$HOME`, `~` and `*` stay as they are.
/// An operator outside quotes is refused, since the caller expects of it what will not happen.
///
/// On Windows a backslash separates folders, so it escapes only a double quote.
pub fn split_command(line: &str) -> Result<Vec<String>, CommandError> {
    if line.len() > LONGEST_COMMAND {
        return Err(CommandError::Malformed("is longer than 32,000 bytes"));
    } else if line.contains('\0') {
        return Err(CommandError::Malformed("contains a NUL byte"));
    }
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        let escapes = |next: Option<&char>| match quote {
            Some('\'') => false,
            _ if cfg!(windows) => next == Some(&'"'),
            Some(_) => matches!(next, Some('"' | '\\' | '$' | '`' | '\n')),
            None => next.is_some(),
        };
        match c {
            '\\' if escapes(chars.peek()) => {
                if let Some(escaped) = chars.next().filter(|next| *next != '\n') {
                    word.get_or_insert_default().push(escaped);
                }
            }
            _ if quote == Some(c) => quote = None,
            _ if quote.is_some() => word.get_or_insert_default().push(c),
            '\'' | '"' => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            ' ' | '\t' => words.extend(word.take()),
            '\n' | '\r' if (words.is_empty() && word.is_none()) || chars.clone().all(char::is_whitespace) => {
                words.extend(word.take());
            }
            '\n' | '\r' | '|' | '&' | ';' | '<' | '>' | '(' | ')' | '`' => return Err(CommandError::Operator(c)),
            '#' if word.is_none() => while chars.next_if(|next| *next != '\n').is_some() {},
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    match quote {
        Some(_) => Err(CommandError::Malformed("has a quote that is never closed")),
        None if words.is_empty() => Err(CommandError::Malformed("is empty")),
        None => Ok(words),
    }
}

/// The words as one line for a person to read, which [`split_command`] takes apart into the same words.
pub fn join_command(words: &[String]) -> String {
    let quote = |word: &String| {
        if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=+./:,@%~^".contains(c)) {
            word.clone()
        } else if word.contains('\'') && !(cfg!(windows) && word.ends_with('\\')) {
            in_double_quotes(word)
        } else {
            format!("'{}'", word.replace('\'', r#"'"'"'"#))
        }
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// With no more backslashes than it needs, as one would type a script that has single quotes in it.
fn in_double_quotes(word: &str) -> String {
    let (mut quoted, mut chars) = (String::from('"'), word.chars().peekable());
    while let Some(c) = chars.next() {
        let would_escape = c == '\\' && chars.peek().is_none_or(|next| "\"\\$`\n".contains(*next));
        if c == '"' || (!cfg!(windows) && (would_escape || matches!(c, '$' | '`'))) {
            quoted.push('\\');
        }
        quoted.push(c);
    }
    quoted + "\""
}
