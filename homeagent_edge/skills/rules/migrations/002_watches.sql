-- Watches were the history plugin's. Each becomes a rule with a cooldown.
-- json_patch leaves out the tests that a watch does not have.
INSERT INTO plugin_values
SELECT 'rules', 'rule/' || (value ->> 'id'), json_object(
    'id', value ->> 'id',
    'cooldown', value -> 'cooldown',
    'maker', json('{"actor": {"id": "household", "name": "the household", "role": "member"},
        "channel": "sensors"}'),
    'definition', json_object(
        'when', json_patch(reading, json_object(
            'above', value -> 'above',
            'below', iif(value ->> 'above' IS NULL, value -> 'below', NULL),
            'equals', value -> 'equals'
        )),
        'or_when', iif(
            value ->> 'above' IS NOT NULL AND value ->> 'below' IS NOT NULL,
            json_array(json_patch(reading, json_object('below', value -> 'below'))),
            json_array()
        ),
        'then', json_array(iif(
            value ->> 'instruction' = '',
            json_object('message', 'Sensor alert'),
            json_object('prompt', value ->> 'instruction')
        ))
    )
)
FROM (
    SELECT value, json_object(
        'device', value ->> 'device', 'property', value ->> 'property', 'hysteresis', 0
    ) AS reading
    FROM plugin_values WHERE plugin = 'history' AND key GLOB 'watch/*'
);

DELETE FROM plugin_values WHERE plugin = 'history' AND key GLOB 'watch/*';
