CREATE TABLE repos (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    path TEXT NOT NULL UNIQUE,
    -- The folder under history/.
    history TEXT NOT NULL UNIQUE,
    worktree_of INTEGER REFERENCES repos,
    paused INTEGER NOT NULL DEFAULT 0,
    archived INTEGER NOT NULL DEFAULT 0,
    -- The row stays, so that project_roots does not add it again and adding it by hand finds its sessions.
    -- 1 if the person removed it; 2 for a worktree that only went with its repository.
    removed INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE clients (
    name TEXT PRIMARY KEY,
    token_hash TEXT NOT NULL UNIQUE,
    mode TEXT NOT NULL,
    tools TEXT NOT NULL,
    -- A JSON array of repos.id, or NULL for all.
    repos TEXT,
    created INTEGER NOT NULL,
    last_call INTEGER
) STRICT;

CREATE TABLE sessions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    repo INTEGER NOT NULL REFERENCES repos,
    client TEXT NOT NULL,
    -- The assistant's own id for the conversation, where a hook gave one.
    conversation TEXT,
    goal TEXT NOT NULL,
    started INTEGER NOT NULL,
    active INTEGER NOT NULL,
    ended INTEGER,
    outcome TEXT,
    notes TEXT,
    commit_hash TEXT,
    start_snapshot TEXT NOT NULL,
    end_snapshot TEXT,
    -- Rises with every change to the session's text, so that the search index knows what to read again.
    revision INTEGER NOT NULL
) STRICT;
CREATE INDEX sessions_by_repo ON sessions (repo, number);
CREATE INDEX sessions_by_revision ON sessions (repo, revision);
CREATE INDEX sessions_by_conversation ON sessions (conversation) WHERE conversation IS NOT NULL;
CREATE INDEX open_sessions ON sessions (repo) WHERE ended IS NULL;

-- What was said in a session: `prompt`, `checkpoint` or `closing`.
CREATE TABLE remarks (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind TEXT NOT NULL,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX remarks_by_session ON remarks (session);

-- Files that an assistant's hook reported as its own edits.
CREATE TABLE edits (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path BLOB NOT NULL,
    PRIMARY KEY (session, path)
) STRICT, WITHOUT ROWID;

CREATE TABLE commands (
    id INTEGER PRIMARY KEY,
    repo INTEGER NOT NULL REFERENCES repos,
    session INTEGER REFERENCES sessions ON DELETE CASCADE,
    command TEXT NOT NULL,
    result TEXT NOT NULL,
    exit_code INTEGER,
    output TEXT NOT NULL,
    time INTEGER NOT NULL,
    snapshot TEXT NOT NULL,
    snapshot_time INTEGER NOT NULL
) STRICT;
CREATE INDEX commands_by_session ON commands (session);
CREATE INDEX commands_by_snapshot ON commands (repo, snapshot_time);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    client TEXT NOT NULL,
    repo TEXT NOT NULL,
    tool TEXT NOT NULL,
    event TEXT NOT NULL,
    summary TEXT NOT NULL,
    detail TEXT NOT NULL
) STRICT;

CREATE TABLE served (
    repo INTEGER NOT NULL REFERENCES repos,
    tool TEXT NOT NULL,
    calls INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    whole_file_bytes INTEGER NOT NULL,
    PRIMARY KEY (repo, tool)
) STRICT, WITHOUT ROWID;

-- One row, in JSON: the last config.toml that could be read, and what of it is in force.
CREATE TABLE settings (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    wanted TEXT NOT NULL,
    in_force TEXT NOT NULL
) STRICT;
