-- Everything here follows from the other tables. It is kept so that pages need not work through every paper.
CREATE TABLE tallied_labels (
    paper_id INTEGER NOT NULL,
    facet TEXT NOT NULL,  -- a field's name, or that of a records field and one of its columns
    label TEXT NOT NULL,  -- folded
    review_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    PRIMARY KEY (paper_id, facet, label)
) WITHOUT ROWID;
CREATE INDEX tallied_labels_by_label ON tallied_labels (review_id, facet, label, source, name);

-- Whether the answer that a model had given was what a person then settled.
CREATE TABLE tallied_answers (
    review_id INTEGER NOT NULL,
    paper_id INTEGER NOT NULL,
    field TEXT NOT NULL,
    blind INTEGER NOT NULL,
    exact INTEGER NOT NULL,
    checked_at REAL NOT NULL,
    PRIMARY KEY (review_id, paper_id, field)
) WITHOUT ROWID;

-- An id is never used again, which tells a change made during a count from the one that caused it.
CREATE TABLE untallied (id INTEGER PRIMARY KEY AUTOINCREMENT, paper_id INTEGER NOT NULL UNIQUE);
INSERT INTO untallied (paper_id) SELECT id FROM papers;

CREATE TRIGGER tally_changed_paper AFTER UPDATE OF tags, coding_id, present, merged_into ON papers BEGIN
    DELETE FROM untallied WHERE paper_id = NEW.id;
    INSERT INTO untallied (paper_id) VALUES (NEW.id);
END;

CREATE TRIGGER tally_changed_scheme AFTER UPDATE OF scheme_version ON reviews BEGIN
    DELETE FROM tallied_labels WHERE review_id = NEW.id;
    DELETE FROM tallied_answers WHERE review_id = NEW.id;
    UPDATE papers SET present = present WHERE review_id = NEW.id;
END;
