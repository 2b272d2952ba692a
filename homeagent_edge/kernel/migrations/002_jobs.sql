CREATE TABLE jobs (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    job TEXT NOT NULL,
    PRIMARY KEY (owner, id)
);

-- seen is the latest time that the hub has seen: a clock that starts out earlier is wrong.
CREATE TABLE clock (id INTEGER PRIMARY KEY CHECK (id = 1), seen REAL NOT NULL, expiry REAL NOT NULL);

-- Notices that stay until someone has seen them.
CREATE TABLE notices (id TEXT PRIMARY KEY, notice TEXT NOT NULL);
