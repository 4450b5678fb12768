
-- What tells a repository's folder from every other, wherever it is moved on its disk.
CREATE TABLE folders (
    repo INTEGER PRIMARY KEY,
    -- In nanoseconds since 1970.
    born INTEGER NOT NULL,
    inode INTEGER NOT NULL,
    UNIQUE (born, inode)
) STRICT;

-- The last move of each repository that Belay followed by itself.
CREATE TABLE moves (
    repo INTEGER PRIMARY KEY,
    earlier_path TEXT NOT NULL,
    time INTEGER NOT NULL
) STRICT;

-- One row. It names this home's own folder in a backup, so that a new home never writes over an old one's copy.
CREATE TABLE home (id TEXT NOT NULL) STRICT;
INSERT INTO home VALUES (lower(hex(randomblob(4))));

-- Each folder that holds a second copy.
CREATE TABLE backups (
    folder TEXT PRIMARY KEY,
    -- When the last backup that was finished began.
    time INTEGER,
    -- How many purges and other deletions have yet to reach it.
    erasures INTEGER NOT NULL DEFAULT 0,
    -- A JSON array of what that backup had to say.
    notes TEXT NOT NULL DEFAULT '[]'
) STRICT;

-- A history leaves a second copy only if it is listed here, and never because it is missing.
CREATE TABLE deleted_histories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    history TEXT NOT NULL
) STRICT;
