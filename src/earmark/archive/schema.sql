CREATE TABLE model (
    labels  TEXT NOT NULL,  -- JSON list: every label that can be searched for
    file    BLOB NOT NULL,  -- the model file that made every result
    network BLOB            -- a model file whose network made the sketches, if `file` has none
);
CREATE TABLE recordings (
    id       INTEGER PRIMARY KEY,
    path     TEXT NOT NULL UNIQUE,  -- from the folder that holds the index, with forward slashes
    size     INTEGER NOT NULL,
    mtime_ns INTEGER NOT NULL,
    sha256   TEXT,
    track    INTEGER,
    seconds  REAL,
    error    TEXT
);
CREATE TABLE segments (
    recording  INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    voices     INTEGER NOT NULL,  -- 0: the timeline; 1: the timeline with voices
    start      REAL NOT NULL,
    stop       REAL NOT NULL,
    label      TEXT NOT NULL,
    confidence REAL NOT NULL,
    PRIMARY KEY (recording, voices, start)
) WITHOUT ROWID;
CREATE TABLE candidates (
    recording  INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    label      TEXT NOT NULL,
    start      REAL NOT NULL,
    stop       REAL NOT NULL,
    confidence REAL NOT NULL,
    score      REAL NOT NULL,
    PRIMARY KEY (recording, label, start)
) WITHOUT ROWID;
CREATE INDEX candidates_by_score ON candidates (label, score DESC);
CREATE TABLE sketches (
    recording  INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    components INTEGER NOT NULL,
    prints     BLOB NOT NULL,  -- one little-endian uint32 for each 0.08 s
    embeddings BLOB NOT NULL   -- `components` int8 for each 0.96 s
);
