-- At most one row: the totals behind the metrics that the ledger's other tables cannot give.
CREATE TABLE counts (
    id          TEXT PRIMARY KEY,
    totals_json TEXT NOT NULL
);

CREATE INDEX runs_by_halt_reason ON runs (halt_reason) WHERE halt_reason <> '';
