-- The runs of workspaces' and people's days, until they are finished.
CREATE TABLE days (
    id TEXT PRIMARY KEY,
    day TEXT NOT NULL,
    body TEXT NOT NULL
);
