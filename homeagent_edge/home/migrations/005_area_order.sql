-- The order in which people want their rooms, by folded name.
CREATE TABLE home_area_order (position INTEGER PRIMARY KEY, name TEXT NOT NULL);

-- Rooms that people removed, by folded name, so that a driver's list does not bring them back.
CREATE TABLE home_removed_areas (name TEXT PRIMARY KEY);
