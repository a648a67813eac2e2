CREATE TABLE training_parts (paper_id INTEGER PRIMARY KEY REFERENCES papers, part TEXT NOT NULL);

CREATE TABLE trainings (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    cause TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    message TEXT NOT NULL DEFAULT '',
    started_at REAL NOT NULL,
    finished_at REAL,
    stage TEXT NOT NULL DEFAULT '',
    done INTEGER NOT NULL DEFAULT 0,
    total INTEGER NOT NULL DEFAULT 0,
    job_id TEXT NOT NULL DEFAULT '',
    version_id TEXT NOT NULL DEFAULT '',
    recoded INTEGER NOT NULL DEFAULT 0,
    learnt TEXT,
    decision TEXT
);
CREATE INDEX trainings_by_review ON trainings (review_id);
CREATE UNIQUE INDEX one_open_training ON trainings (review_id) WHERE finished_at IS NULL;

CREATE TABLE model_changes (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    action TEXT NOT NULL,
    version_id TEXT NOT NULL,
    by_gate INTEGER NOT NULL,
    at REAL NOT NULL
);

CREATE TABLE routes (
    review_id INTEGER NOT NULL REFERENCES reviews,
    model TEXT NOT NULL,
    papers INTEGER NOT NULL,
    quick_fields TEXT NOT NULL,
    PRIMARY KEY (review_id, model)
);

CREATE TABLE nights (review_id INTEGER PRIMARY KEY REFERENCES reviews, ended_at REAL NOT NULL);
