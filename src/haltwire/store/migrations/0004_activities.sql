-- What OpenBox's clients need: keys that sign, a run's reason for ending, and open activities.

ALTER TABLE keys ADD COLUMN public_key TEXT NOT NULL DEFAULT '';
ALTER TABLE keys ADD COLUMN did TEXT NOT NULL DEFAULT '';

ALTER TABLE runs ADD COLUMN end_reason TEXT NOT NULL DEFAULT '';

CREATE TABLE nonces (
    id         TEXT PRIMARY KEY,
    request_id TEXT NOT NULL,
    expires_us BIGINT NOT NULL
);

CREATE INDEX nonces_by_expiry ON nonces (expires_us);

CREATE TABLE activities (
    id           TEXT PRIMARY KEY,
    run_id       TEXT NOT NULL,
    expires_us   BIGINT NOT NULL,
    started_us   BIGINT NOT NULL,
    ended_us     BIGINT NOT NULL,
    step         BIGINT NOT NULL,
    model        TEXT NOT NULL,
    call_json    TEXT NOT NULL,
    approval_ids TEXT NOT NULL,
    barred       TEXT NOT NULL
);

CREATE INDEX activities_by_expiry ON activities (expires_us);
