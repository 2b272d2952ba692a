-- What each rule last knew of the readings that it watches. NULL waits for the first report.
CREATE TABLE rules_readings (
    rule TEXT NOT NULL,
    device TEXT NOT NULL,
    property TEXT NOT NULL,
    value TEXT,
    PRIMARY KEY (rule, device, property)
);

-- Version 0.1.0 kept these, and the waits under way, in a note that it left at a clean stop.
-- The rules drop the rows that they have no trigger for.
INSERT OR IGNORE INTO rules_readings
SELECT rule.value ->> 'id', known.value ->> 0, known.value ->> 1, known.value -> 2
FROM plugin_values AS note, json_each(note.value, '$.values') AS known, plugin_values AS rule
WHERE note.plugin = 'rules' AND note.key = 'handover'
    AND rule.plugin = 'rules' AND rule.key GLOB 'rule/*'
    AND instr(rule.value, json_quote(known.value ->> 0));

INSERT INTO jobs
SELECT 'rules/waits', id, json_object('id', id, 'data', json_object('chain', json(chain)), 'due', due)
FROM (
    SELECT
        (hold.value ->> 'rule') || ' ' || (hold.value ->> 'trigger') AS id,
        hold.value -> 'chain' AS chain,
        (note.value ->> 'time') + (hold.value ->> 'left') AS due
    FROM plugin_values AS note, json_each(note.value, '$.holds') AS hold
    WHERE note.plugin = 'rules' AND note.key = 'handover'
);

DELETE FROM plugin_values WHERE plugin = 'rules' AND key = 'handover';

-- It also wrote the words of people's reminders into the audit trail.
UPDATE audit SET entry = json_set(entry, '$.detail.audience', entry ->> '$.cause.user')
WHERE entry ->> 'kind' = 'admin' AND entry ->> 'summary' GLOB '* the rule “*say “*'
    AND entry ->> '$.cause.user' IN (SELECT id FROM users);
UPDATE audit SET entry = json_set(entry, '$.cause.label', 'a rule')
WHERE entry ->> '$.cause.label' GLOB 'the rule “*say “*';
