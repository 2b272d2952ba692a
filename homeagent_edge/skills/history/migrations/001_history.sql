-- Times are Unix milliseconds. Readings are stored as described in `tracks.py`.

CREATE TABLE history_series (
    id INTEGER PRIMARY KEY,
    device TEXT NOT NULL,
    name TEXT NOT NULL
);

-- One row for each flush, so that a flush touches few pages however many devices reported.
-- `tracks` is zlib over a MessagePack map from a series' id to the next piece of its track.
CREATE TABLE history_journal (
    id INTEGER PRIMARY KEY,
    sheet INTEGER NOT NULL,
    until INTEGER NOT NULL,
    tracks BLOB NOT NULL
);

-- About once a day the journal's sheet is cut into a batch, with a block for each series.
-- A week of old batches is rolled up into one. `first` and `last` span all of a batch's blocks.
CREATE TABLE history_batches (
    id INTEGER PRIMARY KEY,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    last_series INTEGER NOT NULL,
    rolled INTEGER NOT NULL
);

-- `id` is the batch times 2^32, plus the series, so a batch is only ever appended. An index by
-- series would have a page rewritten for every series at every cut. `track` is zlib over a track.
CREATE TABLE history_blocks (
    id INTEGER PRIMARY KEY,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    track BLOB NOT NULL
);

-- The days on which the hub ran. Age is counted in these, so a wrong clock cannot erase the past.
CREATE TABLE history_days (day INTEGER PRIMARY KEY);
