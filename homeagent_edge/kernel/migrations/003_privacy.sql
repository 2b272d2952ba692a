-- A setting that was once secret stays so, whatever its plugin later says.
CREATE TABLE secret_settings (key TEXT PRIMARY KEY);

-- Users who have said or stored something. No owner may then make a way in to their account.
CREATE TABLE active_users (user TEXT PRIMARY KEY);
INSERT INTO active_users SELECT id FROM users WHERE password NOT NULL OR id IN (SELECT user FROM keys);
