-- Money is in nano-dollars, times are microseconds since 1970 (UTC), and a limit of 0 is none.

CREATE TABLE runs (
    id              TEXT PRIMARY KEY,
    limit_nanos     BIGINT NOT NULL,
    limit_tokens    BIGINT NOT NULL,
    spent_nanos     BIGINT NOT NULL,
    input_tokens    BIGINT NOT NULL,
    output_tokens   BIGINT NOT NULL,
    held_nanos      BIGINT NOT NULL,
    held_tokens     BIGINT NOT NULL,
    open_holds      BIGINT NOT NULL,
    key             TEXT NOT NULL,
    name            TEXT NOT NULL,
    metadata_json   TEXT NOT NULL,
    limit_loops     BIGINT NOT NULL,
    limit_seconds   BIGINT NOT NULL,
    created_us      BIGINT NOT NULL,
    updated_us      BIGINT NOT NULL,
    loops           BIGINT NOT NULL,
    halt_reason     TEXT NOT NULL,
    cancelled_us    BIGINT NOT NULL,
    last_refusal    TEXT NOT NULL,
    bookmark_digest TEXT NOT NULL,
    bookmark_tokens BIGINT NOT NULL,
    chain_length    BIGINT NOT NULL,
    chain_head      TEXT NOT NULL
);

CREATE INDEX runs_by_age ON runs (created_us);

-- Almost always empty, so every process can afford to poll it for calls to end.
CREATE INDEX runs_to_interrupt ON runs (id) WHERE cancelled_us > 0 AND open_holds > 0;

-- One row for each key and day.
CREATE TABLE periods (
    id            TEXT PRIMARY KEY,
    limit_nanos   BIGINT NOT NULL,
    limit_tokens  BIGINT NOT NULL,
    spent_nanos   BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    held_nanos    BIGINT NOT NULL,
    held_tokens   BIGINT NOT NULL,
    open_holds    BIGINT NOT NULL
);

CREATE TABLE holds (
    id            TEXT PRIMARY KEY,
    holder        TEXT NOT NULL,
    run_id        TEXT NOT NULL,
    period_id     TEXT NOT NULL,
    step          BIGINT NOT NULL,
    provider      TEXT NOT NULL,
    model         TEXT NOT NULL,
    nanos         BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    output_limit  BIGINT NOT NULL,
    hosted_uses   BIGINT NOT NULL,
    opened_us     BIGINT NOT NULL,
    expired       BIGINT NOT NULL
);

CREATE TABLE leases (
    id         TEXT PRIMARY KEY,
    renewed_us BIGINT NOT NULL
);

-- Append-only. The rows of kind 'charge' and 'correction' are the ledger.
CREATE TABLE events (
    run_id        TEXT NOT NULL,
    seq           BIGINT NOT NULL,
    at_us         BIGINT NOT NULL,
    kind          TEXT NOT NULL,
    provider      TEXT NOT NULL,
    model         TEXT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    nanos         BIGINT NOT NULL,
    detail_json   TEXT NOT NULL,
    hash          TEXT NOT NULL,
    PRIMARY KEY (run_id, seq)
);
