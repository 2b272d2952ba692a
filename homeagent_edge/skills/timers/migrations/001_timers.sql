CREATE TABLE timers (id TEXT PRIMARY KEY, timer TEXT NOT NULL);

-- The latest time that the hub has seen. A clock that starts out earlier is wrong.
CREATE TABLE timers_clock (id INTEGER PRIMARY KEY CHECK (id = 1), seen REAL NOT NULL);
