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
