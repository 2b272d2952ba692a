-- Timers become jobs of the kernel's scheduler.
INSERT INTO jobs
SELECT 'timers', id, json_object(
    'id', id,
    'data', json(timer),
    'due', iif(timer ->> 'paused_left' IS NULL, timer -> 'due', NULL),
    'local', json(iif(timer ->> 'seconds', 'false', 'true')),
    'outlives_restore', json(iif(timer ->> 'ending', 'true', 'false'))
) FROM timers;
INSERT INTO clock SELECT id, seen, seen FROM timers_clock;
DROP TABLE timers;
DROP TABLE timers_clock;
