-- Devices that their driver has dropped, so that what still needs one can name it.
CREATE TABLE home_gone (id TEXT PRIMARY KEY, device TEXT NOT NULL);
