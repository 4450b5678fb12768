use std::{fs, path::PathBuf};

use super::mask;

#[test]
fn keys_and_passwords_are_masked() {
    let (github, aws) = (format!("ghp_{}", "a1".repeat(18)), format!("AKIA{}", "X7".repeat(8)));
    for (text, secret) in [
        (format!("push with {github} please"), github.as_str()),
        (format!("id {aws}"), &aws),
        ("psql postgres://app:p@ss@db/main".into(), "p@ss"),
        ("DB_PASSWORD=swordfish npm test".into(), "swordfish"),
        ("{\"apiKey\": \"two words\"}".into(), "two words"),
        (r#"python3 -c "post('u', {\"password\": \"two words\"})""#.into(), "words"),
        ("curl -H 'Authorization: Bearer abcdef'".into(), "abcdef"),
        ("my password is hunter22".into(), "hunter22"),
        ("set the key password=swordfish".into(), "swordfish"),
        ("login --password swordfish".into(), "swordfish"),
        ("-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----".into(), "MIIE"),
        (format!("    \"{}\\n\"\n    \"TAIL==\"\nrun()", "Mc4q".repeat(16)), "TAIL"),
        ("cut short: -----BEGIN PRIVATE KEY-----\nMIIE".into(), "MIIE"),
    ] {
        let masked = mask(&text);
        assert!(!masked.contains(secret) && masked.contains("[masked]"), "{masked}");
    }
}

#[test]
fn talk_about_them_is_left_alone() {
    for text in [
        "the token is expired, so the password reset fails",
        "const token = refresh(user1)",
        "if (password == stored) see http://localhost:3000/a@b",
        "task-management-system-overview",
        "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
    ] {
        assert_eq!(mask(text), text);
    }
}

/// `PW` is the password.
const WITH_PASSWORDS: &str = r#"curl -u admin:PW https://example.com/api
curl -fsSu 'admin:PW' example.com
curl --user=admin:PW example.com
/usr/bin/curl.exe -uadmin:PW example.com
"/usr/bin/curl" -u admin:PW example.com
& 'C:\Program Files\MySQL\bin\MySQL.EXE' -u root -pPW
mysql -u root -pPW shop < dump.sql
mysqldump -h db -p'PW' shop
docker exec db sh -c "mysql -uroot -pPW -e 'select 1'"
I ran `mysql -pPW shop`, and it hung
{"command": "redis-cli -a PW ping"}
uv publish -u me -p PW
sudo choco search git --user me -p PW
skopeo copy --src-creds me:PW a b
sshpass -p PW ssh -p 2222 host
docker login -u me -p PW registry.example.com
echo PW | docker login -u me --password-stdin
echo 'PW' | sudo -S apt update
echo "deploy:PW" | sudo chpasswd
sqlcmd -S db -U sa -P "PW" -Q "select 1"
sqlplus -s scott/PW@orcl @report.sql
smbclient //host/share -U me%PW
htpasswd -cb .htpasswd me PW
rabbitmqctl add_user app PW
keytool -list -storepass PW -keystore a.jks
openssl pkcs12 -in a.p12 -passin pass:PW
wp config create --db-password PW
aws configure set aws_secret_access_key PW
psql -c "alter user app with encrypted password 'PW'"
CREATE USER 'app'@'%' IDENTIFIED BY 'PW';
Driver={ODBC};Server=db;Uid=sa;Pwd=PW;Database=shop
DefaultEndpointsProtocol=https;AccountName=a;AccountKey=PW;EndpointSuffix=core
app:PW@tcp(db:3306)/shop
jdbc:oracle:thin:scott/PW@db:1521/orcl
redis://:PW@cache:6379"#;

#[test]
fn a_password_in_a_command_line_or_a_connection_string_is_masked_and_nothing_else() {
    let bare = |text: &str| text.replace(['"', '\''], "");
    for line in WITH_PASSWORDS.lines().chain(["mysql -u root \\\n  -pPW shop"]) {
        for password in ["swordfish", "Tr0ub4dor!", "pässwört"] {
            let masked = mask(&line.replace("PW", password));
            assert_eq!(bare(&masked), bare(&line.replace("PW", "[masked]")));
            assert_eq!(bare(&mask(&masked)), bare(&masked));
        }
    }
    assert_eq!(mask("curl -u 'me:two words; more' host"), "curl -u 'me:[masked]' host");
}

#[test]
fn ordinary_commands_are_left_alone() {
    let alike = "mysql -u root -p shop -P3306\nmkdir -p a/b && ssh -p 22 host\ndocker run -u 1000:1000 -p 80:80 nginx\n\
        curl -u admin https://example.com:8443\ncurl -u \"me:$TOKEN\" host\nmysql -p$DB_PASS; cp -pr a b\n\
        journalctl -u nginx -p err\nsudo -u app mkdir -p logs\necho text | git hash-object --stdin\n\
        psql --no-password shop\nansible --ask-pass all\nlogin --password-file secrets.txt\nPWD=/home/me/app";
    let of_the_guard = [
        include_str!("../../../guard/tests/commands/ordinary.txt"),
        include_str!("../../../guard/tests/commands/ordinary-set-aside.txt"),
    ];
    for line in alike.lines().chain(of_the_guard.into_iter().flat_map(str::lines)) {
        assert_eq!(mask(line), line);
    }
}

#[test]
fn a_command_that_is_cut_anywhere_is_still_read() {
    for line in WITH_PASSWORDS.lines().map(|line| line.replace("PW", "é\\仕")) {
        for (at, _) in line.char_indices() {
            assert_eq!(mask(&line[..at]).is_empty(), at == 0);
        }
    }
    assert!(mask(&format!("mysql -pPW {}", "é".repeat(5000))).starts_with("mysql -p[masked] é"));
}

/// Scores the rules on the examples of tldr-pages, whose authors mark a password's place as `{{password}}`.
/// `BELAY_TLDR` names a clone's `pages` folder. Every other page is set aside, and is not for tuning on.
#[test]
#[ignore = "needs a clone of tldr-pages"]
fn score_on_tldr_pages() {
    const PASSWORD: &str = "swordfish";
    let list = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> = list(std::env::var_os("BELAY_TLDR").unwrap().into()).flat_map(list).collect();
    pages.sort();
    let [choice, blank, secret, other_secret] = [
        r"\{\{\[([^|\]]*)\|[^\]]*\]\}\}",
        r"\{\{(.*?)\}\}",
        r"(?i)\{\{([a-z_]*[:%])?[a-z_-]*pass(word|phrase|wd)\d?\}\}",
        r"(?i)pass|pwd|token|secret|key|credential|auth",
    ]
    .map(|pattern| regex::Regex::new(pattern).unwrap());
    for (half, name) in ["tuning", "set aside"].into_iter().enumerate() {
        let (mut secrets, mut hidden, mut ordinary, mut altered) = (0, 0, 0, 0);
        for page in pages.iter().skip(half).step_by(2).map(|page| fs::read_to_string(page).unwrap()) {
            for example in page.lines().filter_map(|line| line.strip_prefix('`')?.strip_suffix('`')) {
                let example = choice.replace_all(example, "$1");
                let line =
                    blank.replace_all(&secret.replace_all(&example, format!("${{1}}{PASSWORD}")), "$1").into_owned();
                let masked = mask(&line);
                let is_wrong = if line.contains(PASSWORD) {
                    (secrets, hidden) = (secrets + 1, hidden + usize::from(!masked.contains(PASSWORD)));
                    masked.contains(PASSWORD)
                } else if blank.find_iter(&example).any(|it| other_secret.is_match(it.as_str())) {
                    false
                } else {
                    (ordinary, altered) = (ordinary + 1, altered + usize::from(masked != line));
                    masked != line
                };
                if is_wrong && half == 0 {
                    println!("{masked}");
                }
            }
        }
        println!("{name}: {hidden} of {secrets} passwords masked; {altered} of {ordinary} ordinary commands altered");
        assert!(secrets > 0 && altered * 100 < ordinary);
    }
}
