-- What an OpenBox client's next model call would carry, for each run.

CREATE TABLE conversations (
    id           TEXT PRIMARY KEY,
    expires_us   BIGINT NOT NULL,
    newest       TEXT NOT NULL,
    unjudged     TEXT NOT NULL,
    approval_ids TEXT NOT NULL,
    barred       TEXT NOT NULL
);

CREATE INDEX conversations_by_expiry ON conversations (expires_us);
