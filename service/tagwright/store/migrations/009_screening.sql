-- A paper is `present` while its source lists it and no person has excluded it. The reason follows from its verdicts.
ALTER TABLE papers ADD COLUMN listed INTEGER NOT NULL DEFAULT 1;
ALTER TABLE papers ADD COLUMN exclusion TEXT NOT NULL DEFAULT '';
UPDATE papers SET listed = present;

-- A review that screens has a row here.
CREATE TABLE screenings (
    review_id INTEGER PRIMARY KEY REFERENCES reviews,
    records_version INTEGER NOT NULL DEFAULT 0,  -- counts the additions to its records, and changes of them
    compared_version INTEGER NOT NULL DEFAULT 0,  -- the version that was last searched for duplicates
    ranking TEXT NOT NULL DEFAULT '[]',  -- the ids of the likeliest unscreened records
    ranking_basis TEXT NOT NULL DEFAULT '',  -- a digest of what that ranking was made from
    boxes TEXT NOT NULL DEFAULT '{}'  -- the flow diagram's numbers that only the user knows
);

-- An imported file.
CREATE TABLE searches (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    file TEXT NOT NULL,
    records INTEGER NOT NULL,  -- in the file, whether or not they were new
    at REAL NOT NULL
);

CREATE TABLE records (
    paper_id INTEGER PRIMARY KEY REFERENCES papers,
    search_id INTEGER REFERENCES searches,
    source TEXT NOT NULL,  -- empty if the file did not say
    identity TEXT NOT NULL,  -- by which it is recognised in a later file
    details TEXT NOT NULL,
    abstract TEXT NOT NULL
);
CREATE INDEX records_by_search ON records (search_id, source);

-- Where each record stands. The outcome and reason follow from its verdicts; see domain/screening.py.
CREATE TABLE standings (
    paper_id INTEGER PRIMARY KEY REFERENCES papers,
    review_id INTEGER NOT NULL REFERENCES reviews,
    outcome TEXT NOT NULL DEFAULT 'unscreened',
    reason TEXT NOT NULL DEFAULT '',
    in_bulk INTEGER NOT NULL DEFAULT 0,
    gone TEXT NOT NULL DEFAULT '',  -- 'left' its source, or 'merged' there
    -- A record that was decided stays counted when it leaves, since people move finished items to other collections.
    state TEXT GENERATED ALWAYS AS (CASE
        WHEN gone = 'merged' THEN 'duplicate'
        WHEN gone = 'left' AND outcome IN ('unscreened', 'deferred', 'disputed') THEN 'left'
        ELSE outcome END) STORED,
    ranked_after INTEGER,  -- the last turn before a ranking first held it; NULL until one does
    offered INTEGER NOT NULL DEFAULT 0,  -- it came up as the likeliest
    turn INTEGER,  -- its place among the decisions
    drawn INTEGER NOT NULL DEFAULT 0,  -- it was decided because it came up, so the stopping test may count it
    model_seen TEXT NOT NULL DEFAULT ''  -- the language model whose view was shown with it before it was decided
);
CREATE INDEX standings_by_state ON standings (review_id, state, ranked_after);
CREATE INDEX standings_by_turn ON standings (review_id, turn) WHERE turn IS NOT NULL;

CREATE TRIGGER standing_follows_source AFTER UPDATE OF listed, merged_into ON papers
WHEN NEW.listed != OLD.listed OR NEW.merged_into IS NOT OLD.merged_into BEGIN
    UPDATE standings SET gone = iif(NEW.merged_into, 'merged', iif(NEW.listed, '', 'left')),
        ranked_after = iif(turn, ranked_after, NULL) WHERE paper_id = NEW.id;
END;

CREATE TABLE likely_duplicates (
    review_id INTEGER NOT NULL REFERENCES reviews,
    later_id INTEGER NOT NULL REFERENCES papers,
    earlier_id INTEGER NOT NULL REFERENCES papers,
    why TEXT NOT NULL,
    sure INTEGER NOT NULL,
    different INTEGER NOT NULL DEFAULT 0,  -- a person has said that they are
    PRIMARY KEY (review_id, later_id, earlier_id)
) WITHOUT ROWID;
