-- Commands that are still to be sent follow the units that have changed: see `home_old_units`.
CREATE TEMP TABLE edits (owner, id, path, value);
CREATE TEMP TRIGGER edit AFTER INSERT ON edits BEGIN
    UPDATE jobs SET job = json_set(job, new.path, new.value) WHERE owner = new.owner AND id = new.id;
END;
INSERT INTO edits
SELECT owner, jobs.id, command.fullkey || '.set' || substr(number.fullkey, 2),
    0 + printf(digits, (number.value - zero) * size)
FROM jobs, json_each(job, '$.data.actions') AS command, json_each(command.value -> 'set') AS number
JOIN home_old_units ON device = command.value ->> 'device' AND property = number.key
WHERE owner = 'timers' AND number.type IN ('integer', 'real');
DROP TABLE edits;
