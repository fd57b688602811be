-- Format 1. A change to these tables, or to a JSON document in them, needs a new format and a migration.

CREATE TABLE state (
    counter INTEGER NOT NULL,  -- rises with every change to the knowledge
    vocabulary TEXT NOT NULL   -- the version that the chunks were rendered with
);
INSERT INTO state VALUES (0, '');

-- A list of feature names, shared by all profiles that were measured on it.
CREATE TABLE platforms (id TEXT PRIMARY KEY, features TEXT NOT NULL);

CREATE TABLE cohorts (
    id TEXT PRIMARY KEY,
    study TEXT NOT NULL,
    platform TEXT NOT NULL REFERENCES platforms,
    source TEXT NOT NULL,
    published INTEGER NOT NULL,
    patient_column TEXT,
    notes TEXT NOT NULL,
    digest TEXT NOT NULL,   -- of its values, when its tasks were last fitted
    revision TEXT NOT NULL  -- changes with its members or labels
);

CREATE TABLE samples (
    id TEXT PRIMARY KEY,
    study TEXT NOT NULL,
    name TEXT NOT NULL,
    attributes TEXT NOT NULL,
    UNIQUE (name, study)
);

-- A sample's values as little-endian floats, NaN for a gap. A posted sample has no cohort.
CREATE TABLE profiles (
    sample TEXT NOT NULL REFERENCES samples ON DELETE CASCADE,
    cohort TEXT REFERENCES cohorts ON DELETE CASCADE,
    platform TEXT NOT NULL REFERENCES platforms,
    dtype TEXT NOT NULL,
    measured BLOB NOT NULL,
    UNIQUE (sample, cohort)
);
CREATE INDEX profiles_by_cohort ON profiles (cohort);
CREATE INDEX profiles_by_platform ON profiles (platform);

CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    cohort TEXT NOT NULL REFERENCES cohorts ON DELETE CASCADE,
    document TEXT NOT NULL,
    findings TEXT NOT NULL
);

-- Observed labels only. Predictions are in `diagnoses`.
CREATE TABLE labels (
    sample TEXT NOT NULL REFERENCES samples ON DELETE CASCADE,
    task TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    label TEXT NOT NULL,
    PRIMARY KEY (sample, task)
);
CREATE INDEX labels_by_task ON labels (task);

CREATE TABLE diagnoses (
    sample TEXT NOT NULL REFERENCES samples ON DELETE CASCADE,
    task TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    document TEXT NOT NULL,
    PRIMARY KEY (sample, task)
);
CREATE INDEX diagnoses_by_task ON diagnoses (task);

-- A task's method comparison or minimal panel.
CREATE TABLE analyses (
    task TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    kind TEXT NOT NULL,
    document TEXT NOT NULL,
    PRIMARY KEY (task, kind)
);

CREATE TABLE ontologies (name TEXT PRIMARY KEY, document TEXT NOT NULL);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    status TEXT NOT NULL,
    progress REAL NOT NULL,
    step TEXT NOT NULL,
    error TEXT,
    tasks TEXT NOT NULL
);

-- The graph as N-Triples, derived from the tables above. NULL triples tell readers that an owner is gone,
-- and its name is then replaced by a hash.
CREATE TABLE chunks (
    owner TEXT PRIMARY KEY,
    counter INTEGER NOT NULL,
    shared INTEGER NOT NULL,  -- kept only while another chunk needs it
    triples TEXT
);
CREATE INDEX chunks_by_counter ON chunks (counter);

CREATE TABLE chunk_needs (owner TEXT NOT NULL, needed TEXT NOT NULL, PRIMARY KEY (owner, needed)) WITHOUT ROWID;
CREATE INDEX chunk_needs_by_needed ON chunk_needs (needed);
