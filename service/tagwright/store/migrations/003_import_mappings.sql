CREATE TABLE import_mappings (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    headers TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (review_id, headers)
);
