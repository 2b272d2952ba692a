-- Series in a unit that the hub no longer uses. They take no more readings, which go to a new
-- series of the same name, and they are converted as they are read. So no clock need be right.
CREATE TABLE history_old_units (series INTEGER PRIMARY KEY, unit TEXT NOT NULL);

INSERT OR IGNORE INTO history_old_units
SELECT id, unit FROM history_series JOIN home_old_units AS old
    ON old.device = history_series.device AND property = name
WHERE unit != new_unit;
