-- The text of a paper that every engine failed on, so that a person's labels on it can still be trained on.
CREATE TABLE uncoded_texts (paper_id INTEGER PRIMARY KEY REFERENCES papers, text_version TEXT NOT NULL REFERENCES texts);
