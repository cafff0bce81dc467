-- What the SDK, the console, OpenBox's protocol, OTLP and the metrics keep.

-- Digests of what identifies a call that has been charged, so that a report of it adds nothing.
CREATE TABLE sightings (
    id     TEXT PRIMARY KEY,
    run_id TEXT NOT NULL
);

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

-- The steps that a program does once, and their results.
CREATE TABLE once_steps (
    id          TEXT PRIMARY KEY,
    run_id      TEXT NOT NULL,
    name        TEXT NOT NULL,
    begun_us    BIGINT NOT NULL,
    result_json TEXT NOT NULL
);

ALTER TABLE conduct ADD COLUMN released_json TEXT NOT NULL DEFAULT '[]';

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

-- At most one row: the totals behind the metrics that the ledger's other tables cannot give.
CREATE TABLE counts (
    id          TEXT PRIMARY KEY,
    totals_json TEXT NOT NULL
);

CREATE INDEX runs_by_halt_reason ON runs (halt_reason) WHERE halt_reason <> '';

-- What keeps a span from being charged beside its own call: when it comes before that call has
-- ended, and when the two have no id in common.

CREATE TABLE deferred_spans (
    id        TEXT PRIMARY KEY,
    key       TEXT NOT NULL,
    behind_us BIGINT NOT NULL,
    call_json TEXT NOT NULL
);

CREATE TABLE unclaimed_calls (
    id         TEXT PRIMARY KEY,
    calls      BIGINT NOT NULL,
    expires_us BIGINT NOT NULL
);

CREATE INDEX unclaimed_calls_by_expiry ON unclaimed_calls (expires_us);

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
