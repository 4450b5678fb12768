//! Finds the passwords that any program, query or connection string names in one of the usual ways.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::{Regex, RegexBuilder};

/// One word of a shell, which may be quoted in whole or in part.
const WORD: &str = r#"(?:"[^"\n]*"|'[^'\n]*'|[^\s"'`|;&<>-])(?:"[^"\s]*"|'[^'\s]*'|[^\s"'`|;&])*"#;

/// Each has one group, which is the password.
static PATTERNS: LazyLock<Regex> = LazyLock::new(|| {
    let password = r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|api-?key)";
    let patterns = [
        // --db-password X, -Password X, -storepass X, --requirepass X
        format!(
            r"(?:^|\s)--?(?:[a-z0-9]+[-_.])*(?:store|key|require|(?:src|dest)(?:store|key))?{password}[ =]+({WORD})"
        ),
        format!(r"\s/(?:pass|password):({WORD})"),
        format!(r"\s(?:/u +\S+ +/p|-[uo]pw|(?:re)?set-(?:\w+-)?password) +({WORD})"),
        r#"\s--?(?:[a-z]+-)*(?:auth|creds|credentials)[ =]+["']?[\w.@-]+:([^\s"'/][^\s"']*)"#.into(),
        // openssl -passin pass:X
        format!(r#"\s-(?:pass(?:in|out|word)?) +["']?pass:({WORD})"#),
        format!(r"\b(?:sshpass|rediscli_auth|db_?pass|db_?pw)=({WORD})"),
        // aws configure set aws_secret_access_key X
        format!(
            r"\b(?:set|config) +\S*(?:secret_access_key|session_token|authtoken|[._]password|pypi-token\.\S+) +({WORD})"
        ),
        format!(
            r"\b(?:echo|printf) +(?:-n +)?({WORD}) *\| *(?:sudo +(?-i:-\w*S)\b|[^|\n]*(?:--password-stdin|--with-token|passwd[^|\n]*-stdin)\b)"
        ),
        r#"\becho +["']?[\w.-]+:([^\s"']+)["']? *\| *(?:sudo +)?chpasswd\b"#.into(),
        // SQL
        r"\b(?:identified(?: +with +\w+)? +by|(?:user|role|login) +\S+(?: +\w+){0,6} +password) +N?('[^'\n]+')".into(),
        // Connection strings of ODBC, ADO.NET, Azure, Go's MySQL driver and Oracle
        r#"; *(?:pwd|password|accountkey|sharedaccess(?:key|signature)) *= *(\{[^}\n]*\}|[^\s;"'{][^;"'\n]*)"#.into(),
        r#"\bpwd=([^\s;/"']+);"#.into(),
        r#"[?&](?:pass|pwd|sig|x-amz-signature)=([^\s&"']+)"#.into(),
        r"\b\w+:([^\s/]\S*)@(?:tcp|unix)\(".into(),
        r"\bjdbc:oracle:\w+:\w+/(\S+)@".into(),
    ];
    let mut pattern = RegexBuilder::new(&patterns.join("|"));
    pattern.unicode(false).case_insensitive(true).build().expect("the patterns are valid")
});

/// Options such as `--no-password` and `--ask-pass` take no value.
const SWITCHES: &[&str] = &["no", "ask", "prompt", "skip", "show", "with", "without", "use", "generate", "random"];

pub(super) fn passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    PATTERNS.captures_iter(text.as_bytes()).filter_map(|found| {
        let value = found.iter().skip(1).flatten().next()?.range();
        let lead = text.get(found.get(0)?.start()..value.start)?.trim_start();
        let is_switch = lead.starts_with('-') && lead.split('-').any(|part| SWITCHES.contains(&part));
        (!is_switch && !super::is_stand_in(text.get(value.clone())?)).then_some(value)
    })
}
