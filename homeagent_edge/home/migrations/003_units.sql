-- Version 0.1.0 kept each reading in its driver's unit. These are the ones that are now converted:
-- a new value is (old - zero) * size. The migrations of rules, timers and history read this table.
CREATE TABLE home_old_units AS
WITH known (unit, spellings, new_unit, size, zero) AS (VALUES
    ('°F', ' f °f ºf ˚f ℉ fahrenheit degf degreesf degreesfahrenheit ', '°C', 1 / 1.8, 32),
    ('K', ' k °k kelvin ', '°C', 1.0, 273.15),
    ('mW', ' mw mwt milliwatt milliwatts ', 'W', 1e-3, 0),
    ('kW', ' kw kilowatt kilowatts ', 'W', 1e3, 0),
    ('MW', ' MW megawatt megawatts ', 'W', 1e6, 0),
    ('mWh', ' mwh ', 'kWh', 1e-6, 0),
    ('Wh', ' wh watthour watthours ', 'kWh', 1e-3, 0),
    ('MWh', ' MWh ', 'kWh', 1e3, 0)
), signs (pattern) AS (VALUES
    ('%calibrat%'), ('%offset%'), ('%delta%'), ('%hyster%'), ('%correction%'), ('%compensation%'),
    ('%dead%band%'), ('%dead%zone%'), ('%sensiti%'), ('%sensibi%'), ('%setback%'), ('%deviation%'),
    ('%variation%'), ('%accuracy%'), ('%precision%'), ('%diff%'), ('%toleran%'), ('%swing%'),
    ('%drop%'), ('step%'), ('%\_step%'), ('rise%'), ('%\_rise%')
), readings AS (
    SELECT driver, home_devices.key, item.fullkey AS path, item.value ->> 'name' AS name,
        replace(replace(replace(item.value ->> 'unit', ' ', ''), '-', ''), '·', '') AS spelling,
        EXISTS (SELECT 1 FROM signs WHERE item.value ->> 'name' LIKE pattern ESCAPE '\')
            AS difference,
        -- This driver converted such a sensor's values, but went on calling them F.
        driver = 'mqtt_discovery' AND item.value ->> 'unit' = 'F'
            AND item.value ->> 'settable' IS NULL AS converted
    FROM home_devices, json_each(iif(json_valid(info), info, '{}'), '$.properties') AS item
    WHERE item.value ->> 'type' = 'number'
)
SELECT driver || '.' || key AS device, name AS property, path, new_unit,
    iif(converted, new_unit, unit) AS unit, iif(converted, 1, size) AS size,
    iif(converted OR difference, 0, zero) AS zero, iif(new_unit = '°C', '%.2f', '%.12g') AS digits
FROM readings JOIN known
    ON instr(spellings, ' ' || iif(spelling IN ('MW', 'MWh'), spelling, lower(spelling)) || ' ')
WHERE unit != 'K' OR (name GLOB '*temp*' AND name NOT GLOB '*colo*' AND NOT difference);

-- A device is unavailable until its driver describes it again, which brings the limits back.
CREATE TEMP TABLE edits (device, path, unit);
CREATE TEMP TRIGGER edit AFTER INSERT ON edits BEGIN
    UPDATE home_devices SET info = json_remove(
        json_set(info, new.path || '.unit', new.unit),
        new.path || '.minimum', new.path || '.maximum', new.path || '.step'
    ) WHERE driver || '.' || key = new.device;
END;
INSERT INTO edits SELECT device, path, new_unit FROM home_old_units;
DROP TABLE edits;

-- The appliances that were last known to be running, so that a restart is no end of a run.
CREATE TABLE home_running (device TEXT PRIMARY KEY) WITHOUT ROWID;
