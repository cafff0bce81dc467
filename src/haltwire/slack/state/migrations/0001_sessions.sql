CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    team TEXT NOT NULL,
    state TEXT NOT NULL,
    active_at REAL NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX sessions_by_state ON sessions (state, active_at);

CREATE TABLE transcripts (
    seq INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX transcripts_by_session ON transcripts (session_id, seq);

-- What people have said that no turn has taken yet.
CREATE TABLE inbox (
    seq INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX inbox_by_session ON inbox (session_id, seq);

-- Events that were acknowledged to Slack, until they have been acted on.
CREATE TABLE arrivals (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL
);

CREATE TABLE seen (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL
);
CREATE INDEX seen_by_age ON seen (at);

-- Messages that the router took, which a button or a new channel may yet lead back to.
CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX requests_by_age ON requests (at);

CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    lane TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX outbox_by_lane ON outbox (lane, seq);

-- Where each message went that may be edited or referred to later.
CREATE TABLE posted (
    lane TEXT NOT NULL,
    name TEXT NOT NULL,
    ts TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (lane, name)
);

-- What haltwire has yet to be told.
CREATE TABLE memos (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    body TEXT NOT NULL
);
