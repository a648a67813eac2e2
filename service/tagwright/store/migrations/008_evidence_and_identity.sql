-- A verdict keeps the evidence that it was given with. For those already stored it comes from the coding that was in
-- view, and from no other. Adopted tags are older than any suggestion, so they get no quotes.
ALTER TABLE verdicts ADD COLUMN evidence_json TEXT;
DROP TRIGGER verdicts_never_change;
UPDATE verdicts SET evidence_json = (
    SELECT json_patch(
        json_set(score.value, '$.model', codings.model),
        iif(verdicts.route IN ('adoption', 'recovery'), '{"evidence": [], "reasoning": ""}', '{}')
    )
    FROM codings
    JOIN papers ON papers.id = codings.paper_id
    JOIN schemes AS coded ON coded.review_id = papers.review_id AND coded.version = codings.scheme_version
    JOIN schemes AS decided ON decided.review_id = papers.review_id AND decided.version = verdicts.scheme_version
    JOIN json_each(coded.body, '$.fields') AS field ON json_extract(field.value, '$.id') = verdicts.field_id
    JOIN json_each(codings.body, '$.fields') AS result ON result.key = json_extract(field.value, '$.name')
    JOIN json_each(result.value, '$.scores') AS score
    WHERE codings.id = verdicts.coding_id AND (
        CASE WHEN json_extract(field.value, '$.kind') = 'open'
        THEN lower(json_extract(score.value, '$.label')) = lower(verdicts.label)
        ELSE json_extract(score.value, '$.label') IN (
            SELECT json_extract(label.value, '$.name') FROM json_each(field.value, '$.labels') AS label
            WHERE json_extract(label.value, '$.id') = verdicts.label_id
        ) END
        -- The label was renamed or merged between the coding and the verdict.
        OR codings.scheme_version != verdicts.scheme_version AND json_extract(score.value, '$.label') IN (
            SELECT former.value
            FROM json_each(decided.body, '$.fields') AS later, json_each(later.value, '$.labels') AS label,
                 json_each(label.value, '$.formerly') AS former
            WHERE json_extract(later.value, '$.id') = verdicts.field_id
              AND json_extract(label.value, '$.id') = verdicts.label_id
        )
    )
    ORDER BY score.key LIMIT 1
) WHERE coding_id IS NOT NULL AND decision IN ('yes', 'no') AND row IS NULL;
CREATE TRIGGER verdicts_never_change BEFORE UPDATE ON verdicts
    BEGIN SELECT RAISE(ABORT, 'verdicts are append-only'); END;

-- The passages that people attached or rejected; see domain/quotes.py.
ALTER TABLE papers ADD COLUMN quotes TEXT NOT NULL DEFAULT '[]';

-- A paper in a folder is known by the hash of its file. The stamp tells when the hash must be taken again.
ALTER TABLE papers ADD COLUMN file_hash TEXT NOT NULL DEFAULT '';
ALTER TABLE papers ADD COLUMN file_stamp TEXT NOT NULL DEFAULT '';

-- See domain/progress.py. NULL stands until the program has worked it out.
ALTER TABLE papers ADD COLUMN checked INTEGER DEFAULT 0;
ALTER TABLE papers ADD COLUMN complete INTEGER NOT NULL DEFAULT 0;
UPDATE papers SET checked = NULL WHERE begun OR status IN ('checked', 'attention');
CREATE INDEX papers_to_upgrade ON papers (review_id) WHERE checked IS NULL;

-- With suggestions in view, `hits` of the `total` shown were kept. On a blind paper the one answer was right or not.
DELETE FROM tallied_answers;
ALTER TABLE tallied_answers RENAME COLUMN exact TO hits;
ALTER TABLE tallied_answers ADD COLUMN total INTEGER NOT NULL DEFAULT 1;
UPDATE papers SET present = present;
