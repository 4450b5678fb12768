
-- An assistant with no row here has its guard off.
CREATE TABLE guards (
    assistant TEXT PRIMARY KEY,
    level TEXT NOT NULL
) STRICT;
