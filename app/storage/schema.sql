-- Format 2. A change to these tables, or to a JSON document in them, needs a new format and a migration.

CREATE TABLE state (
    counter INTEGER NOT NULL,  -- rises with every change to the knowledge
    vocabulary TEXT NOT NULL,  -- the version that chunks and other derived columns were made with
    erased INTEGER NOT NULL DEFAULT 0  -- rises with every erasure
);
INSERT INTO state VALUES (0, '', 0);

-- A hash for each erasure after which the file is yet to be rewritten.
CREATE TABLE erasures (key TEXT PRIMARY KEY);

-- A list of feature names, shared by all profiles that were measured on it.
CREATE TABLE platforms (
    id TEXT PRIMARY KEY,
    features TEXT NOT NULL,
    size INTEGER NOT NULL DEFAULT 0,
    mapped INTEGER NOT NULL DEFAULT 0  -- derived for cohorts: the features that measure a known gene
);

CREATE TABLE cohorts (
    id TEXT PRIMARY KEY,
    study TEXT NOT NULL,
    platform TEXT NOT NULL REFERENCES platforms,
    source TEXT NOT NULL,
    published INTEGER NOT NULL,
    patient_column TEXT,
    notes TEXT NOT NULL,  -- they name no sample or patient
    digest TEXT NOT NULL,  -- of its values
    scale TEXT,  -- as the user stated it
    found_scale TEXT  -- as its values show it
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

-- Two samples of a cohort that are the same array.
CREATE TABLE duplicates (
    sample TEXT NOT NULL REFERENCES samples ON DELETE CASCADE,
    original TEXT NOT NULL REFERENCES samples ON DELETE CASCADE,
    PRIMARY KEY (sample, original)
);
CREATE INDEX duplicates_by_original ON duplicates (original);

-- A task's definition. It stays when there are too few samples to fit it.
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    label_columns TEXT NOT NULL,
    selector TEXT NOT NULL,
    study_column TEXT,
    spellings TEXT NOT NULL,
    -- Derived from its cohorts: the counter at their last change, its classes' sizes, and its inputs' digest.
    revision INTEGER NOT NULL DEFAULT 0,
    census TEXT NOT NULL DEFAULT '{}',
    digest TEXT NOT NULL DEFAULT '',
    fitted_digest TEXT DEFAULT '',  -- `digest` at the last fit. NULL, from a migration, means the present one
    failure TEXT                    -- why the last fit gave no model
);

CREATE TABLE task_cohorts (
    task TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    cohort TEXT NOT NULL REFERENCES cohorts ON DELETE CASCADE,
    PRIMARY KEY (task, cohort)
);
CREATE INDEX task_cohorts_by_cohort ON task_cohorts (cohort);

CREATE TABLE fits (
    task TEXT PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    document TEXT NOT NULL,
    findings TEXT NOT NULL,
    model BLOB  -- the model's file. It may hold patients' values, so it goes with any reference sample
);

-- The observed labels of samples outside the task's cohorts. A member's label is a cell of its attributes.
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
    tasks TEXT NOT NULL,
    queued_at TEXT,
    started_at TEXT,
    finished_at TEXT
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
