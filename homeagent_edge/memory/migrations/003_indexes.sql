-- Telling a fact must not read all the others about its subject.
DROP INDEX memory_facts_by_subject;
CREATE INDEX memory_facts_by_subject ON memory_facts (subject_key, relation_key, object_key);
CREATE INDEX memory_facts_current ON memory_facts (subject_key, relation_key) WHERE ended IS NULL;
-- An earlier version ends at the very time of the fact that took its place.
CREATE INDEX memory_facts_by_end ON memory_facts (ended) WHERE ended NOT NULL;

-- Notes whose passages are being rewritten, which a power cut may interrupt.
CREATE TABLE memory_unindexed (owner TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (owner, name));
