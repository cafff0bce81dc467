-- Digests of what identifies a call that has been charged, so that a report of it adds nothing.
CREATE TABLE sightings (
    id     TEXT PRIMARY KEY,
    run_id TEXT NOT NULL
);
