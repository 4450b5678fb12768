
-- What a turn was told unasked.
CREATE TABLE hints (
    id INTEGER PRIMARY KEY,
    repo INTEGER NOT NULL,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    kind TEXT NOT NULL,
    -- Stands for the evidence, which a session is told only once.
    evidence INTEGER NOT NULL,
    text TEXT NOT NULL,
    time INTEGER NOT NULL,
    -- `SESSION/N`
    about TEXT,
    UNIQUE (session, kind, evidence)
) STRICT;
CREATE INDEX hints_by_repo ON hints (repo);

-- What one turn did to one file between two checks; or, with no `turn`, a whole session that had no hooks.
-- `time` is that of its last snapshot.
CREATE TABLE trials (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repo INTEGER NOT NULL,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    turn INTEGER,
    path BLOB NOT NULL,
    time INTEGER NOT NULL
) STRICT;
CREATE INDEX trials_by_turn ON trials (session, turn, path);

-- The statements that a trial added and removed, as hashes of each and of the definition that holds it.
CREATE TABLE trial_statements (
    trial INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
    print INTEGER NOT NULL,
    place INTEGER NOT NULL,
    added INTEGER NOT NULL,
    -- An import, or a line that prints.
    incidental INTEGER NOT NULL,
    -- It only took back what an earlier trial did.
    undoes INTEGER NOT NULL,
    PRIMARY KEY (trial, print)
) STRICT, WITHOUT ROWID;
CREATE INDEX statements_by_print ON trial_statements (print, added) WHERE NOT undoes;

-- Whether a session that had no hooks has been read into `trials`.
ALTER TABLE sessions ADD COLUMN has_trials INTEGER NOT NULL DEFAULT 0;

-- Hashes of what went wrong in a command, without its line numbers, times and folders.
CREATE TABLE failures (
    command INTEGER NOT NULL REFERENCES commands ON DELETE CASCADE,
    print INTEGER NOT NULL,
    PRIMARY KEY (command, print)
) STRICT, WITHOUT ROWID;
CREATE INDEX failures_by_print ON failures (print);
