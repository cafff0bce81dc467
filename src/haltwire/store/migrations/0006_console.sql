-- The console's sign-in links and sessions.
CREATE TABLE passes (
    id           TEXT PRIMARY KEY,
    key_digest   TEXT NOT NULL,
    expires_us   BIGINT NOT NULL,
    proof_digest TEXT NOT NULL
);

-- In this order a month is added up with no sort. A charge changes none of these columns.
DROP INDEX spend_by_day;
CREATE INDEX spend_by_day ON spend (day, model, key, team);
