
-- For a session that was read from an assistant's transcript, that assistant's id for the conversation. Its
-- `conversation` stays NULL, so that hooks never go on with it. Its snapshots' ids, and its turns', are all zeros.
ALTER TABLE sessions ADD COLUMN imported TEXT;
CREATE UNIQUE INDEX imported_sessions ON sessions (client, imported) WHERE imported IS NOT NULL;

-- Apart from `commands`, each of which ran on a snapshot.
CREATE TABLE imported_commands (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    command TEXT NOT NULL,
    result TEXT NOT NULL,
    exit_code INTEGER,
    time INTEGER NOT NULL,
    output TEXT NOT NULL,
    check_key TEXT,
    kind TEXT NOT NULL,
    failure TEXT
) STRICT;
CREATE INDEX imported_commands_by_session ON imported_commands (session);

-- The files that a transcript says were edited, and when each last was.
CREATE TABLE imported_edits (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    path BLOB NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (session, turn, path)
) STRICT, WITHOUT ROWID;
