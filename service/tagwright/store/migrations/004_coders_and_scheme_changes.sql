CREATE TABLE opinions (
    id INTEGER PRIMARY KEY,
    paper_id INTEGER NOT NULL REFERENCES papers,
    field_id TEXT NOT NULL,
    coder TEXT NOT NULL,
    route TEXT NOT NULL,
    labels TEXT NOT NULL,
    rows TEXT NOT NULL,
    in_tags INTEGER NOT NULL,
    verdicts_before INTEGER NOT NULL,
    scheme_version TEXT NOT NULL,
    at REAL NOT NULL
);
CREATE INDEX opinions_by_paper ON opinions (paper_id);
CREATE TRIGGER opinions_never_change BEFORE UPDATE ON opinions
    BEGIN SELECT RAISE(ABORT, 'opinions are append-only'); END;
CREATE TRIGGER opinions_never_go BEFORE DELETE ON opinions
    BEGIN SELECT RAISE(ABORT, 'opinions are append-only'); END;

CREATE TABLE assignments (
    paper_id INTEGER NOT NULL REFERENCES papers,
    coder TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (paper_id, coder)
);

CREATE TABLE blind_papers (
    paper_id INTEGER PRIMARY KEY REFERENCES papers,
    drawn_at REAL NOT NULL,
    verdicts_while_blind INTEGER  -- NULL while the suggestions are withheld
);

CREATE TABLE blind_shares (
    review_id INTEGER PRIMARY KEY REFERENCES reviews,
    share REAL NOT NULL
);

CREATE TABLE scheme_changes (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    body TEXT NOT NULL
);
CREATE INDEX scheme_changes_by_review ON scheme_changes (review_id);

ALTER TABLE verdicts ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE holds ADD COLUMN rename TEXT;
