-- Rules, watches and scenes follow the readings whose unit has changed: see `home_old_units`.
CREATE TEMP TABLE edits (plugin, key, path, value);
CREATE TEMP TRIGGER edit AFTER INSERT ON edits BEGIN
    UPDATE plugin_values SET value = json_set(value, new.path, new.value)
    WHERE plugin = new.plugin AND key = new.key;
END;

-- A part is a trigger, a condition or a command: any object that names a device.
CREATE TEMP TABLE parts AS
SELECT plugin, stored.key, part.fullkey AS path, part.value, part.value ->> 'device' AS device
FROM plugin_values AS stored, json_tree(iif(json_valid(stored.value), stored.value, '{}')) AS part
WHERE plugin IN ('rules', 'scenes') AND part.type = 'object';

INSERT INTO edits
SELECT plugin, parts.key, parts.path || substr(number.fullkey, 2),
    0 + printf(digits, (number.value - iif(number.key = 'hysteresis', 0, zero)) * size)
FROM parts JOIN home_old_units USING (device), json_tree(parts.value) AS number
WHERE number.type IN ('integer', 'real') AND iif(
    number.path = '$.set',
    number.key = property,
    parts.value ->> 'property' = property AND number.key IN ('above', 'below', 'equals', 'hysteresis')
);
DROP TABLE edits;
DROP TABLE parts;

UPDATE rules_readings SET value = printf(digits, (value - zero) * size)
FROM home_old_units AS old
WHERE old.device = rules_readings.device AND old.property = rules_readings.property
    AND json_type(value) IN ('integer', 'real');
