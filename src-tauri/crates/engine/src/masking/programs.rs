//! The programs that take a password in a way of their own, such as `-p`, which means something else to most others.

use std::{collections::HashMap, sync::LazyLock};

/// One way in which a program is given a password.
#[derive(Clone, Copy)]
pub(super) enum Way {
    /// After one of these options: as the next word, after `=`, or joined to an option of one letter.
    Option(&'static str),
    /// Only when joined to this option. Alone, the option asks for the password, and the next word is something else.
    Joined(&'static str),
    /// As for [`Way::Option`], but the value is a user's name, this separator and the password.
    WithUser(&'static str, char),
    /// The word that is so many after one of these words. Options are not counted.
    After(&'static str, usize),
    /// The last word, if an option has this letter.
    LastWith(char),
    /// In a word such as `user/password@host`.
    Logon,
}

use Way::{After, Joined, LastWith, Logon, Option as Opt, WithUser};

pub(super) struct Rule {
    /// Only after this word, if it is not empty.
    pub subcommand: &'static str,
    pub ways: &'static [Way],
}

/// Programs, a subcommand or none, and the ways. An option with `password` in its name needs no row.
const TABLE: &[(&str, &str, &[Way])] = &[
    // Databases and queues
    (
        "mysql mysqldump mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlslap mysqlsh mysql_upgrade mariadb \
         mariadb-dump mariadb-import mariadb-check mariabackup xtrabackup",
        "",
        &[Joined("-p")],
    ),
    ("mysqladmin mariadb-admin", "", &[Joined("-p"), After("password", 1)]),
    ("mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop mongofiles", "", &[Opt("-p")]),
    ("cqlsh cypher-shell couchbase-cli cbq mycli mydumper myloader hdbsql beeline", "", &[Opt("-p")]),
    ("sqlcmd bcp osql mssql-cli tsql mosquitto_pub mosquitto_sub mosquitto_rr", "", &[Opt("-P")]),
    ("redis-cli valkey-cli keydb-cli redis-benchmark", "", &[Opt("-a"), After("auth AUTH requirepass", 1)]),
    ("sqlplus sqlldr expdp impdp rman", "", &[Logon]),
    ("rabbitmqctl", "", &[After("add_user change_password authenticate_user", 2)]),
    ("rabbitmqadmin", "", &[Opt("-p")]),
    ("etcdctl", "", &[WithUser("--user", ':')]),
    ("nodetool", "", &[Opt("-pw")]),
    // Transfers and remote access
    ("curl", "", &[WithUser("-u --user -U --proxy-user -E --cert", ':'), Opt("--oauth2-bearer")]),
    ("http https httpie xh xhs", "", &[WithUser("-a --auth", ':')]),
    ("ab", "", &[WithUser("-A -P", ':')]),
    ("lftp", "", &[WithUser("-u", ',')]),
    ("sshpass ncftp ncftpget ncftpput rdesktop", "", &[Opt("-p")]),
    ("plink pscp psftp putty", "", &[Opt("-pw")]),
    ("xfreerdp wlfreerdp", "", &[Joined("/p:")]),
    ("smbclient smbget smbcacls rpcclient net", "", &[WithUser("-U --user", '%')]),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldapcompare ldapmodrdn", "", &[Opt("-w")]),
    ("ldappasswd", "", &[Opt("-w -a -s")]),
    ("ipmitool", "", &[Opt("-P")]),
    ("snmpwalk snmpget snmpset snmpbulkwalk", "", &[Opt("-A -X -c")]),
    ("psexec", "", &[Opt("-p")]),
    // Registries and clouds
    ("docker podman buildah skopeo nerdctl helm oras crane az oc cf fly jf", "login", &[Opt("-p")]),
    ("cf", "", &[After("auth", 2)]),
    ("vault", "", &[After("login", 1)]),
    ("twine", "upload", &[Opt("-p")]),
    ("poetry", "publish", &[Opt("-p")]),
    ("cargo", "", &[After("login", 1)]),
    ("dotnet nuget", "push", &[Opt("-k -ApiKey")]),
    ("mc", "alias", &[After("set", 4)]),
    // Archives, keys and accounts
    ("7z 7za 7zr 7zz rar unrar", "", &[Joined("-p"), Joined("-hp")]),
    ("zip unzip", "", &[Opt("-P")]),
    ("ssh-keygen", "", &[Opt("-N -P")]),
    ("openssl", "enc", &[Opt("-k -K")]),
    ("openssl", "", &[After("passwd", 1)]),
    ("security", "", &[Opt("-p -P -w")]),
    ("htpasswd mosquitto_passwd", "", &[LastWith('b')]),
    ("useradd usermod", "", &[Opt("-p")]),
    ("net", "", &[After("user", 2)]),
    ("nmcli", "", &[After("password wifi-sec.psk", 1)]),
    ("wpa_passphrase", "", &[After("wpa_passphrase", 2)]),
    ("ConvertTo-SecureString", "", &[After("ConvertTo-SecureString", 1)]),
];

/// After `-u NAME`, `-p` gives most programs the password. To these it gives a port, a priority or a database.
pub(super) fn has_other_use_for_p(program: &str) -> bool {
    matches!(program, "journalctl" | "systemd-run" | "ps" | "top" | "psql" | "pg_dump" | "pg_restore")
        || rules_of(program).iter().any(|rule| matches!(rule.ways, [Joined("-p"), ..]))
}

pub(super) fn rules_of(program: &str) -> &'static [Rule] {
    static RULES: LazyLock<HashMap<&str, Vec<Rule>>> = LazyLock::new(|| {
        let mut rules = HashMap::<_, Vec<_>>::new();
        for (programs, subcommand, ways) in TABLE {
            for program in programs.split(' ') {
                rules.entry(program).or_default().push(Rule { subcommand, ways });
            }
        }
        rules
    });
    // Windows takes any case. Without the ending, a word with a capital is likelier prose.
    let on_windows = program.rsplit_once('.').filter(|(_, ending)| ending.eq_ignore_ascii_case("exe"));
    let on_windows = on_windows.map(|(name, _)| name.to_ascii_lowercase());
    RULES.get(on_windows.as_deref().unwrap_or(program)).map_or(&[], Vec::as_slice)
}
