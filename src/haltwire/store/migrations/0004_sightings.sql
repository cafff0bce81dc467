-- A sighting is kept for a week. Those already here get theirs from their run's last use.

ALTER TABLE sightings ADD COLUMN expires_us BIGINT NOT NULL DEFAULT 0;

UPDATE sightings SET expires_us = 604800000000 + coalesce(
    (SELECT updated_us FROM runs WHERE runs.id = sightings.run_id), 0
);

CREATE INDEX sightings_by_expiry ON sightings (expires_us);
