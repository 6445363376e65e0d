CREATE TABLE IF NOT EXISTS events (
    -- Never reused, so the highest is the newest.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created TEXT NOT NULL DEFAULT (datetime()),
    question TEXT NOT NULL,
    answer TEXT NOT NULL,
    box_left REAL NOT NULL,
    box_top REAL NOT NULL,
    box_right REAL NOT NULL,
    box_bottom REAL NOT NULL,
    object TEXT,
    replaced_by INTEGER REFERENCES events ON DELETE SET NULL ON UPDATE CASCADE
) STRICT;
CREATE INDEX IF NOT EXISTS replacements ON events (replaced_by) WHERE replaced_by IS NOT NULL;
CREATE INDEX IF NOT EXISTS about_objects ON events (question) WHERE object IS NOT NULL;

-- Apart from the events, so that reading those passes over no pictures.
CREATE TABLE IF NOT EXISTS pictures (
    event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE ON UPDATE CASCADE,
    image BLOB NOT NULL,
    crop BLOB NOT NULL
) STRICT;

-- Little-endian 32-bit floats.
CREATE TABLE IF NOT EXISTS vectors (
    event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE ON UPDATE CASCADE,
    encoders TEXT NOT NULL,
    image BLOB NOT NULL,
    question BLOB NOT NULL
) STRICT;
CREATE INDEX IF NOT EXISTS by_encoders ON vectors (encoders);

CREATE TABLE IF NOT EXISTS tunings (
    number INTEGER PRIMARY KEY,
    up_to INTEGER NOT NULL,
    tunes_vision INTEGER NOT NULL,
    trained_on INTEGER NOT NULL,
    held_out INTEGER NOT NULL,
    right_before INTEGER NOT NULL,
    right_after INTEGER NOT NULL,
    is_adopted INTEGER NOT NULL,
    adapter BLOB NOT NULL
) STRICT;
