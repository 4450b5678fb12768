//! A git.exe for tests under Wine, which hands each call to the host's git.
//!
//! Wine can start a Linux program, but can neither wait for it nor read its pipes, so the call travels through files.
//! All of stdin is read first: a git that answers while it reads would hang here.

use std::io::{self, Write};
use std::process::{self, Command, Stdio};
use std::{env, fs, thread, time::Duration};

/// As one word of a shell script. Wine shows the host's root as Z:.
fn word(text: &str) -> String {
    let text = match text.replace(r"\\?\", "").split_once("Z:") {
        Some((before, path)) if path.starts_with(['\\', '/']) => format!("{before}{}", path.replace('\\', "/")),
        _ if text.eq_ignore_ascii_case("NUL") => "/dev/null".into(),
        _ => text.into(),
    };
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn main() -> io::Result<()> {
    let folder = format!(r"Z:\tmp\belay-wine-git-{}", process::id());
    let file = |name: &str| format!(r"{folder}\{name}");
    fs::create_dir_all(&folder)?;
    io::copy(&mut io::stdin(), &mut fs::File::create(file("in"))?)?;

    let is_for_git =
        |name: &str| name.starts_with("GIT_") || ["HOME", "XDG_CONFIG_HOME", "LC_ALL", "TZ"].contains(&name);
    let variables = env::vars().filter(|(name, _)| is_for_git(name)).map(|(name, value)| format!("{name}={value}"));
    let words = variables.chain(["git".into()]).chain(env::args().skip(1));
    let call = words.map(|text| word(&text)).collect::<Vec<_>>().join(" ");
    let (here, files) = (word(&env::current_dir()?.to_string_lossy()), word(&folder));
    let script = format!(
        "cd {files}; (cd {here} && env -i PATH=/usr/local/bin:/usr/bin:/bin {call}) <in >out 2>err; echo $? >new; mv new code"
    );
    fs::write(file("call"), script)?;
    // Wine reports no process for it, so only the file tells how it went.
    drop(
        Command::new(r"Z:\bin\sh")
            .arg(file("call")[2..].replace('\\', "/"))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .spawn(),
    );

    let code = loop {
        match fs::read_to_string(file("code")) {
            Ok(code) => break code.trim().parse().map_err(io::Error::other)?,
            Err(_) => thread::sleep(Duration::from_millis(5)),
        }
    };
    let (out, err) = (fs::read(file("out"))?, fs::read(file("err"))?);
    fs::remove_dir_all(&folder)?;
    io::stderr().write_all(&err)?;
    io::stdout().write_all(&out)?;
    io::stdout().flush()?;
    process::exit(code)
}
