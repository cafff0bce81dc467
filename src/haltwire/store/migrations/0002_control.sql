-- Families of runs, keys and teams, approvals, checkpoints, facts, policies and daily totals.

-- A daemon of the first release that is still running knows nothing of keys, months or the global
-- stop. Without this column it can load no run, and so refuses every call.
ALTER TABLE runs RENAME COLUMN last_refusal TO refusal_code;

ALTER TABLE runs ADD COLUMN unsealed_us BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN parent_id TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN lineage TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN policy TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN by_operator BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN ending TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN pending_approvals BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN checkpoint_seq BIGINT NOT NULL DEFAULT 0;
UPDATE runs SET unsealed_us = created_us;

DROP INDEX runs_to_interrupt;
DROP INDEX runs_by_age;
CREATE INDEX runs_by_age ON runs (created_us, id);
CREATE INDEX runs_by_key ON runs (key, created_us, id);
CREATE INDEX runs_by_parent ON runs (parent_id, created_us, id) WHERE parent_id <> '';
CREATE INDEX runs_open ON runs (created_us, id) WHERE halt_reason = '' AND ending = '';
CREATE INDEX runs_halted ON runs (created_us, id) WHERE halt_reason <> '';
CREATE INDEX runs_failed ON runs (created_us, id) WHERE ending = 'failed';
CREATE INDEX runs_by_name ON runs (substr(name, 1, 64), created_us, id);
CREATE INDEX runs_unsealed ON runs (unsealed_us, id) WHERE unsealed_us > 0;

ALTER TABLE holds ADD COLUMN team TEXT NOT NULL DEFAULT '';

-- A key's month, 'month:YYYY-MM:KEY', is the sum of its days, 'day:YYYY-MM-DD:KEY'.
ALTER TABLE periods ADD COLUMN warned_nanos BIGINT NOT NULL DEFAULT 0;
INSERT INTO periods
SELECT 'month:' || substr(id, 5, 7) || substr(id, 15), 0, 0, sum(spent_nanos), sum(input_tokens),
    sum(output_tokens), sum(held_nanos), sum(held_tokens), sum(open_holds), 0
FROM periods GROUP BY 1;

-- Exactly one row.
CREATE TABLE control (
    version    BIGINT NOT NULL,
    signals    BIGINT NOT NULL,
    stopped_us BIGINT NOT NULL
);
INSERT INTO control VALUES (0, 0, 0);

-- A budget of -1 is the daemon's default.
CREATE TABLE keys (
    id            TEXT PRIMARY KEY,
    digest        TEXT NOT NULL,
    role          TEXT NOT NULL,
    team          TEXT NOT NULL,
    policy        TEXT NOT NULL,
    daily_nanos   BIGINT NOT NULL,
    monthly_nanos BIGINT NOT NULL,
    created_us    BIGINT NOT NULL,
    revoked_us    BIGINT NOT NULL
);

CREATE TABLE run_tokens (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    key        TEXT NOT NULL,
    key_digest TEXT NOT NULL
);

CREATE TABLE teams (
    id            TEXT PRIMARY KEY,
    daily_nanos   BIGINT NOT NULL,
    monthly_nanos BIGINT NOT NULL
);

CREATE TABLE policies (
    id         TEXT PRIMARY KEY,
    spec_json  TEXT NOT NULL,
    created_us BIGINT NOT NULL,
    updated_us BIGINT NOT NULL
);

CREATE TABLE approvals (
    id           TEXT PRIMARY KEY,
    run_id       TEXT NOT NULL,
    key          TEXT NOT NULL,
    digest       TEXT NOT NULL,
    call_json    TEXT NOT NULL,
    state        TEXT NOT NULL,
    created_us   BIGINT NOT NULL,
    expires_us   BIGINT NOT NULL,
    asked_by     TEXT NOT NULL,
    askers       BIGINT NOT NULL,
    decided_by   TEXT NOT NULL,
    on_behalf_of TEXT NOT NULL,
    reason       TEXT NOT NULL,
    decided_us   BIGINT NOT NULL,
    used_us      BIGINT NOT NULL
);

CREATE INDEX approvals_by_age ON approvals (created_us, id);
CREATE INDEX approvals_by_state ON approvals (state, created_us, id);
CREATE INDEX approvals_by_run ON approvals (run_id, created_us, id);

CREATE TABLE askings (
    id          TEXT PRIMARY KEY,
    approval_id TEXT NOT NULL
);

CREATE TABLE conduct (
    id          TEXT PRIMARY KEY,
    tools_json  TEXT NOT NULL,
    marks_json  TEXT NOT NULL,
    last_digest TEXT NOT NULL,
    repeats     BIGINT NOT NULL
);

CREATE TABLE held_replies (
    id           TEXT PRIMARY KEY,
    run_id       TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    expires_us   BIGINT NOT NULL,
    sealed       TEXT NOT NULL
);

CREATE INDEX held_replies_by_run ON held_replies (run_id, request_hash, id);
CREATE INDEX held_replies_by_expiry ON held_replies (expires_us);

CREATE TABLE kept_calls (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    calls_json TEXT NOT NULL,
    expires_us BIGINT NOT NULL
);

CREATE INDEX kept_calls_by_expiry ON kept_calls (expires_us);

CREATE TABLE checkpoints (
    id            TEXT PRIMARY KEY,
    run_id        TEXT NOT NULL,
    name          TEXT NOT NULL,
    loops         BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    spent_nanos   BIGINT NOT NULL,
    payload_json  TEXT NOT NULL,
    created_us    BIGINT NOT NULL
);

CREATE TABLE facts (
    id         TEXT PRIMARY KEY,
    namespace  TEXT NOT NULL,
    name       TEXT NOT NULL,
    value      TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    key        TEXT NOT NULL,
    updated_us BIGINT NOT NULL
);

-- How far each run, policy and file of RiskKernel's has been imported.
CREATE TABLE imports (
    id          TEXT PRIMARY KEY,
    origin      TEXT NOT NULL,
    key         TEXT NOT NULL,
    stamp       TEXT NOT NULL,
    charges     BIGINT NOT NULL,
    tool_calls  BIGINT NOT NULL,
    checkpoints BIGINT NOT NULL,
    loops       BIGINT NOT NULL,
    barred      BIGINT NOT NULL
);

CREATE TABLE notices (
    id          TEXT PRIMARY KEY,
    topic       TEXT NOT NULL,
    subject     TEXT NOT NULL,
    detail_json TEXT NOT NULL,
    created_us  BIGINT NOT NULL
);

-- The ledger by day, so that a summary need not read it. Several rows may have the same labels.
CREATE TABLE spend (
    id            TEXT PRIMARY KEY,
    day           BIGINT NOT NULL,
    key           TEXT NOT NULL,
    team          TEXT NOT NULL,
    provider      TEXT NOT NULL,
    model         TEXT NOT NULL,
    run_id        TEXT NOT NULL,
    calls         BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    nanos         BIGINT NOT NULL
);

INSERT INTO spend
SELECT min(e.hash), e.at_us / 86400000000, r.key, '', e.provider, e.model, min(r.id),
    sum(CASE WHEN e.kind = 'charge' THEN 1 ELSE 0 END),
    sum(e.input_tokens), sum(e.output_tokens), sum(e.nanos)
FROM events AS e JOIN runs AS r ON r.id = e.run_id
WHERE e.kind IN ('charge', 'correction')
GROUP BY e.at_us / 86400000000, r.key, e.provider, e.model, r.name, r.metadata_json;

CREATE INDEX spend_by_day ON spend (day);

CREATE TABLE seals (
    id        TEXT PRIMARY KEY,
    run_id    TEXT NOT NULL,
    first_seq BIGINT NOT NULL,
    last_seq  BIGINT NOT NULL,
    head      TEXT NOT NULL,
    sealed_us BIGINT NOT NULL,
    signer    TEXT NOT NULL,
    signature TEXT NOT NULL
);

CREATE INDEX seals_by_run ON seals (run_id, first_seq);

CREATE INDEX notices_by_subject ON notices (subject);

CREATE TABLE deliveries (
    id        TEXT PRIMARY KEY,
    notice_id TEXT NOT NULL,
    channel   TEXT NOT NULL,
    attempts  BIGINT NOT NULL,
    due_us    BIGINT NOT NULL,
    receipt   TEXT NOT NULL
);

CREATE INDEX deliveries_by_notice ON deliveries (notice_id, channel);

CREATE TABLE parked_calls (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    call_id    TEXT NOT NULL,
    call_json  TEXT NOT NULL,
    expires_us BIGINT NOT NULL,
    claimed    BIGINT NOT NULL
);

CREATE INDEX parked_calls_by_expiry ON parked_calls (expires_us);

-- Recordings. `began`, `ended`, `horizon` and `last_write` are on a tape's own `clock`.
ALTER TABLE runs ADD COLUMN tape_id TEXT NOT NULL DEFAULT '';

CREATE TABLE tapes (
    id          TEXT PRIMARY KEY,
    attempt     BIGINT NOT NULL,
    clock       BIGINT NOT NULL,
    horizon     BIGINT NOT NULL,
    diverged_in BIGINT NOT NULL,
    last_write  BIGINT NOT NULL,
    replies     BIGINT NOT NULL,
    size_bytes  BIGINT NOT NULL,
    replayed    BIGINT NOT NULL,
    too_large   BIGINT NOT NULL
);

CREATE TABLE takes (
    id           TEXT PRIMARY KEY,
    tape_id      TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    form         TEXT NOT NULL,
    holder       TEXT NOT NULL,
    attempt      BIGINT NOT NULL,
    fate         TEXT NOT NULL,
    began        BIGINT NOT NULL,
    ended        BIGINT NOT NULL,
    horizon      BIGINT NOT NULL,
    size_bytes   BIGINT NOT NULL
);

CREATE INDEX takes_by_request ON takes (tape_id, request_hash, fate, attempt DESC, began);

CREATE TABLE recorded_replies (
    id     TEXT PRIMARY KEY,
    sealed TEXT NOT NULL
);
