-- Entries that go by the id which another driver's entry for the same function had first.
CREATE TABLE home_shared_ids (own TEXT PRIMARY KEY, shared TEXT NOT NULL);
