-- A person's word that two open values are synonyms, or are not. Only ever added to; the latest counts.
CREATE TABLE synonyms (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    field_id TEXT NOT NULL,
    column_id TEXT NOT NULL,  -- empty unless the field holds records
    name TEXT NOT NULL,
    other TEXT NOT NULL,
    same INTEGER NOT NULL,
    at REAL NOT NULL
);

-- Each use of an open value as it was written, with what its row maps it to. It follows from the other tables.
CREATE TABLE tallied_names (
    paper_id INTEGER NOT NULL,
    review_id INTEGER NOT NULL,
    facet TEXT NOT NULL,
    name TEXT NOT NULL,
    standard TEXT NOT NULL,
    proposal TEXT NOT NULL,
    source TEXT NOT NULL
);
CREATE INDEX tallied_names_by_paper ON tallied_names (paper_id);
CREATE INDEX tallied_names_by_facet ON tallied_names (review_id, facet, source, name, standard, proposal);

CREATE TRIGGER tally_names_changed_scheme AFTER UPDATE OF scheme_version ON reviews BEGIN
    DELETE FROM tallied_names WHERE review_id = NEW.id;
END;

-- Open values are now counted under their normalised spelling.
UPDATE papers SET present = present;
