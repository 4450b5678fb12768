-- The newest commits of the project. All but `number` and `id` is NULL until the commit has been read.
CREATE TABLE commits (
    -- Of those that were listed together, a newer commit has a higher one.
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    time INTEGER,
    author TEXT,
    message TEXT
) STRICT;
CREATE INDEX commits_by_time ON commits (time);

CREATE TABLE paths (
    number INTEGER NOT NULL REFERENCES commits ON DELETE CASCADE,
    path BLOB NOT NULL,
    PRIMARY KEY (number, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX commits_by_path ON paths (path);

-- The lines that a commit added or removed, if it was made since Belay began to watch: it may hold a session's work.
CREATE TABLE lines (
    number INTEGER NOT NULL REFERENCES commits ON DELETE CASCADE,
    path BLOB NOT NULL,
    is_added INTEGER NOT NULL,
    hash INTEGER NOT NULL,
    PRIMARY KEY (number, path, is_added, hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX lines_by_hash ON lines (hash);

-- For each commit, the trigrams of its message, its paths and its changed lines.
CREATE VIRTUAL TABLE trigrams USING fts5(tokens, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii');

CREATE TABLE progress (
    -- A digest of the rules that said which paths to leave out.
    rules INTEGER,
    -- How many commits were to be listed, and from which tips.
    tips TEXT,
    -- Once the index has outgrown its room: how many bytes that was, and how many commits it keeps since.
    room INTEGER,
    kept INTEGER
) STRICT;
INSERT INTO progress DEFAULT VALUES;
