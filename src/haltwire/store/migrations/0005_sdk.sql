-- The steps that a program does once, and their results.
CREATE TABLE once_steps (
    id          TEXT PRIMARY KEY,
    run_id      TEXT NOT NULL,
    name        TEXT NOT NULL,
    begun_us    BIGINT NOT NULL,
    result_json TEXT NOT NULL
);

ALTER TABLE conduct ADD COLUMN released_json TEXT NOT NULL DEFAULT '[]';
