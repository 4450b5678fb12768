
-- What a revoked token could do, in the columns of `clients`, so that repairing an entry which holds it widens nothing.
CREATE TABLE revoked_tokens (
    token_hash TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    mode TEXT NOT NULL,
    tools TEXT NOT NULL,
    repos TEXT,
    created INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- As `served`, for the calls that named no repository which Belay knows.
CREATE TABLE served_elsewhere (
    tool TEXT PRIMARY KEY,
    calls INTEGER NOT NULL,
    bytes INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
