-- A run that only shares its budget among the runs below it.
ALTER TABLE runs ADD COLUMN is_pool BIGINT NOT NULL DEFAULT 0;
