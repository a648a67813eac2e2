BEGIN TRANSACTION;
CREATE TABLE actions (
    id TEXT PRIMARY KEY,
    paper_id INTEGER NOT NULL REFERENCES papers,
    reversal TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "actions" VALUES('595f868dbc0a4445ba72ce8fbcfa08a0',1,'{"verdicts":[[["arms","347896111a4549a39897dbec16f4da6f"],null],[["arms",""],null]],"tags":[],"check":{"accepted":[["design","rct"],["outcome","pain"]],"adopted":[],"confirmed":["design","outcome","country"],"covers":["design","outcome","country"]},"touched_at":1800000000.0,"scheme_changes":0,"check_removed":false,"quotes":null,"deferred":[]}',0);
CREATE TABLE assignments (
    paper_id INTEGER NOT NULL REFERENCES papers,
    coder TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (paper_id, coder)
);
CREATE TABLE audit_draws (
    audit_id INTEGER NOT NULL REFERENCES audits,
    position INTEGER NOT NULL,
    paper_id INTEGER NOT NULL REFERENCES papers,
    coding_id INTEGER REFERENCES codings,
    field_id TEXT NOT NULL,
    label_id TEXT NOT NULL,
    label TEXT NOT NULL,
    score REAL NOT NULL,
    answer TEXT NOT NULL DEFAULT 'open',
    PRIMARY KEY (audit_id, position)
);
CREATE TABLE audits (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    terms TEXT NOT NULL,
    outcome TEXT NOT NULL DEFAULT 'open',
    void TEXT NOT NULL DEFAULT '',
    last_verdict INTEGER NOT NULL,
    last_opinion INTEGER NOT NULL,
    started_at REAL NOT NULL,
    ended_at REAL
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
CREATE TABLE codings (
    id INTEGER PRIMARY KEY,
    paper_id INTEGER NOT NULL REFERENCES papers,
    replaces INTEGER REFERENCES codings,
    scheme_version TEXT NOT NULL,
    reason TEXT NOT NULL,
    basis TEXT NOT NULL,
    model TEXT NOT NULL,
    doubt REAL NOT NULL,
    text_version TEXT NOT NULL REFERENCES texts,
    reading TEXT NOT NULL,
    body TEXT NOT NULL,
    created_at REAL NOT NULL
);
INSERT INTO "codings" VALUES(1,1,NULL,'91fd2b60d1ca','new','004a1b547df23d95dd11c788','scripted',0.8,'c84ae45b200e096c','{"source":"abstract","attachment_key":"","filename":"","warnings":[],"error":"","reader":2}','{"paper_id": "1", "model": "scripted", "fields": {"design": {"scores": [{"label": "RCT", "score": 0.9, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "c84ae45b200e096c", "places": [], "header": ""}], "reasoning": "Because of RCT.", "derived": false}], "answer": ["RCT"], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "c84ae45b200e096c", "places": [], "header": ""}], "remark": "", "measure": ""}, "outcome": {"scores": [{"label": "pain", "score": 0.8, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "c84ae45b200e096c", "places": [], "header": ""}], "reasoning": "Because of pain.", "derived": false}, {"label": "sleep", "score": 0.7, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "c84ae45b200e096c", "places": [], "header": ""}], "reasoning": "Because of sleep.", "derived": false}, {"label": "mood", "score": 0.2, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "c84ae45b200e096c", "places": [], "header": ""}], "reasoning": "Because of mood.", "derived": false}], "answer": ["pain", "sleep"], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "c84ae45b200e096c", "places": [], "header": ""}], "remark": "", "measure": ""}, "country": {"scores": [], "answer": [], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "c84ae45b200e096c", "places": [], "header": ""}], "remark": "", "measure": ""}, "arms": {"scores": [], "answer": [], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "c84ae45b200e096c", "places": [], "header": ""}], "remark": "", "measure": ""}}, "reasoning": "", "shortened": "", "dropped_labels": 0, "dropped_quotes": 0, "notice": "", "mixed": false}',1800000000.0);
INSERT INTO "codings" VALUES(2,2,NULL,'91fd2b60d1ca','new','004a1b547df23d95dd11c788','scripted',0.8,'ef66490feaaaa815','{"source":"abstract","attachment_key":"","filename":"","warnings":[],"error":"","reader":2}','{"paper_id": "2", "model": "scripted", "fields": {"design": {"scores": [{"label": "RCT", "score": 0.9, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "ef66490feaaaa815", "places": [], "header": ""}], "reasoning": "Because of RCT.", "derived": false}], "answer": ["RCT"], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "ef66490feaaaa815", "places": [], "header": ""}], "remark": "", "measure": ""}, "outcome": {"scores": [{"label": "pain", "score": 0.8, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "ef66490feaaaa815", "places": [], "header": ""}], "reasoning": "Because of pain.", "derived": false}, {"label": "sleep", "score": 0.7, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "ef66490feaaaa815", "places": [], "header": ""}], "reasoning": "Because of sleep.", "derived": false}, {"label": "mood", "score": 0.2, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "ef66490feaaaa815", "places": [], "header": ""}], "reasoning": "Because of mood.", "derived": false}], "answer": ["pain", "sleep"], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "ef66490feaaaa815", "places": [], "header": ""}], "remark": "", "measure": ""}, "country": {"scores": [], "answer": [], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "ef66490feaaaa815", "places": [], "header": ""}], "remark": "", "measure": ""}, "arms": {"scores": [], "answer": [], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "ef66490feaaaa815", "places": [], "header": ""}], "remark": "", "measure": ""}}, "reasoning": "", "shortened": "", "dropped_labels": 0, "dropped_quotes": 0, "notice": "", "mixed": false}',1800000000.0);
INSERT INTO "codings" VALUES(3,3,NULL,'91fd2b60d1ca','new','004a1b547df23d95dd11c788','scripted',0.8,'9863438df667e814','{"source":"abstract","attachment_key":"","filename":"","warnings":[],"error":"","reader":2}','{"paper_id": "3", "model": "scripted", "fields": {"design": {"scores": [{"label": "RCT", "score": 0.9, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "9863438df667e814", "places": [], "header": ""}], "reasoning": "Because of RCT.", "derived": false}], "answer": ["RCT"], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "9863438df667e814", "places": [], "header": ""}], "remark": "", "measure": ""}, "outcome": {"scores": [{"label": "pain", "score": 0.8, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "9863438df667e814", "places": [], "header": ""}], "reasoning": "Because of pain.", "derived": false}, {"label": "sleep", "score": 0.7, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "9863438df667e814", "places": [], "header": ""}], "reasoning": "Because of sleep.", "derived": false}, {"label": "mood", "score": 0.2, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "9863438df667e814", "places": [], "header": ""}], "reasoning": "Because of mood.", "derived": false}], "answer": ["pain", "sleep"], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "9863438df667e814", "places": [], "header": ""}], "remark": "", "measure": ""}, "country": {"scores": [], "answer": [], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "9863438df667e814", "places": [], "header": ""}], "remark": "", "measure": ""}, "arms": {"scores": [], "answer": [], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "9863438df667e814", "places": [], "header": ""}], "remark": "", "measure": ""}}, "reasoning": "", "shortened": "", "dropped_labels": 0, "dropped_quotes": 0, "notice": "", "mixed": false}',1800000000.0);
INSERT INTO "codings" VALUES(4,4,NULL,'91fd2b60d1ca','new','004a1b547df23d95dd11c788','scripted',0.8,'4a154d9c8464bb50','{"source":"abstract","attachment_key":"","filename":"","warnings":[],"error":"","reader":2}','{"paper_id": "4", "model": "scripted", "fields": {"design": {"scores": [{"label": "RCT", "score": 0.9, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "4a154d9c8464bb50", "places": [], "header": ""}], "reasoning": "Because of RCT.", "derived": false}], "answer": ["RCT"], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "4a154d9c8464bb50", "places": [], "header": ""}], "remark": "", "measure": ""}, "outcome": {"scores": [{"label": "pain", "score": 0.8, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "4a154d9c8464bb50", "places": [], "header": ""}], "reasoning": "Because of pain.", "derived": false}, {"label": "sleep", "score": 0.7, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "4a154d9c8464bb50", "places": [], "header": ""}], "reasoning": "Because of sleep.", "derived": false}, {"label": "mood", "score": 0.2, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "4a154d9c8464bb50", "places": [], "header": ""}], "reasoning": "Because of mood.", "derived": false}], "answer": ["pain", "sleep"], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "4a154d9c8464bb50", "places": [], "header": ""}], "remark": "", "measure": ""}, "country": {"scores": [], "answer": [], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "4a154d9c8464bb50", "places": [], "header": ""}], "remark": "", "measure": ""}, "arms": {"scores": [], "answer": [], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "4a154d9c8464bb50", "places": [], "header": ""}], "remark": "", "measure": ""}}, "reasoning": "", "shortened": "", "dropped_labels": 0, "dropped_quotes": 0, "notice": "", "mixed": false}',1800000000.0);
INSERT INTO "codings" VALUES(5,5,NULL,'91fd2b60d1ca','new','004a1b547df23d95dd11c788','scripted',0.8,'7607a66fdef45766','{"source":"abstract","attachment_key":"","filename":"","warnings":[],"error":"","reader":2}','{"paper_id": "5", "model": "scripted", "fields": {"design": {"scores": [{"label": "RCT", "score": 0.9, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "7607a66fdef45766", "places": [], "header": ""}], "reasoning": "Because of RCT.", "derived": false}], "answer": ["RCT"], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "7607a66fdef45766", "places": [], "header": ""}], "remark": "", "measure": ""}, "outcome": {"scores": [{"label": "pain", "score": 0.8, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "7607a66fdef45766", "places": [], "header": ""}], "reasoning": "Because of pain.", "derived": false}, {"label": "sleep", "score": 0.7, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "7607a66fdef45766", "places": [], "header": ""}], "reasoning": "Because of sleep.", "derived": false}, {"label": "mood", "score": 0.2, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "7607a66fdef45766", "places": [], "header": ""}], "reasoning": "Because of mood.", "derived": false}], "answer": ["pain", "sleep"], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "7607a66fdef45766", "places": [], "header": ""}], "remark": "", "measure": ""}, "country": {"scores": [], "answer": [], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "7607a66fdef45766", "places": [], "header": ""}], "remark": "", "measure": ""}, "arms": {"scores": [], "answer": [], "none_score": 0.0, "rows": [], "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "7607a66fdef45766", "places": [], "header": ""}], "remark": "", "measure": ""}}, "reasoning": "", "shortened": "", "dropped_labels": 0, "dropped_quotes": 0, "notice": "", "mixed": false}',1800000000.0);
CREATE TABLE held_papers (
    paper_id INTEGER PRIMARY KEY REFERENCES papers,
    hold_id INTEGER NOT NULL REFERENCES holds,
    tags TEXT NOT NULL
);
CREATE TABLE holds (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    kind TEXT NOT NULL,
    summary TEXT NOT NULL,
    created_at REAL NOT NULL,
    outcome TEXT
, rename TEXT);
CREATE TABLE import_mappings (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    headers TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (review_id, headers)
);
CREATE TABLE jobs (
    paper_id INTEGER PRIMARY KEY REFERENCES papers,
    reason TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    not_before REAL NOT NULL DEFAULT 0,
    error TEXT NOT NULL DEFAULT ''
);
CREATE TABLE likely_duplicates (
    review_id INTEGER NOT NULL REFERENCES reviews,
    later_id INTEGER NOT NULL REFERENCES papers,
    earlier_id INTEGER NOT NULL REFERENCES papers,
    why TEXT NOT NULL,
    sure INTEGER NOT NULL,
    different INTEGER NOT NULL DEFAULT 0,  -- a person has said that they are
    PRIMARY KEY (review_id, later_id, earlier_id)
) WITHOUT ROWID;
CREATE TABLE model_changes (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    action TEXT NOT NULL,
    version_id TEXT NOT NULL,
    by_gate INTEGER NOT NULL,
    at REAL NOT NULL
);
INSERT INTO "model_changes" VALUES(1,1,'promote','1732fac1937d45eb',0,1800000000.0);
CREATE TABLE nights (review_id INTEGER PRIMARY KEY REFERENCES reviews, ended_at REAL NOT NULL);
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
INSERT INTO "opinions" VALUES(1,4,'design','AB','import','{"survey": "survey"}','[]',1,0,'91fd2b60d1ca',1.79869099987698841092e+09);
INSERT INTO "opinions" VALUES(2,4,'design','CD','import','{"rct": "RCT"}','[]',0,1,'91fd2b60d1ca',1.79869099987933325768e+09);
CREATE TABLE papers (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    key TEXT NOT NULL,
    title TEXT NOT NULL,
    title_key TEXT NOT NULL,
    doi TEXT NOT NULL,
    url TEXT NOT NULL DEFAULT '',
    held_out INTEGER NOT NULL,
    entered_at REAL NOT NULL,
    present INTEGER NOT NULL DEFAULT 1,
    merged_into INTEGER REFERENCES papers,
    item_digest TEXT NOT NULL DEFAULT '',
    input_digest TEXT NOT NULL DEFAULT '',
    chosen_attachment TEXT NOT NULL DEFAULT '',
    coding_id INTEGER REFERENCES codings,
    tags TEXT NOT NULL,
    status TEXT,
    adoptable INTEGER NOT NULL DEFAULT 0,
    begun INTEGER NOT NULL DEFAULT 0,
    needs_write INTEGER NOT NULL DEFAULT 0,
    write_problem TEXT NOT NULL DEFAULT '',
    write_attempts INTEGER NOT NULL DEFAULT 0,
    write_not_before REAL NOT NULL DEFAULT 0,
    note_key TEXT NOT NULL DEFAULT '',
    note_topic TEXT NOT NULL DEFAULT '', quotes TEXT NOT NULL DEFAULT '[]', file_hash TEXT NOT NULL DEFAULT '', file_stamp TEXT NOT NULL DEFAULT '', checked INTEGER DEFAULT 0, complete INTEGER NOT NULL DEFAULT 0, listed INTEGER NOT NULL DEFAULT 1, exclusion TEXT NOT NULL DEFAULT '',
    UNIQUE (review_id, key)
);
INSERT INTO "papers" VALUES(1,1,'HLWIBRMA','Checked paper on exercise','checkedpaperonexercise','','',0,1800000000.0,1,NULL,'f966f2c5f169b89ddc7e843e','55bcdbd3e868c156d97dfaeb','',1,'{"seen":["country: Côte d''Ivoire","mine","outcome: pain","✅ trials","design: RCT"],"written":[["design","rct"],["outcome","pain"],["outcome","sleep"]],"check":{"accepted":[["design","rct"],["outcome","pain"]],"confirmed":["design","outcome","country"],"covers":["design","outcome","country"]},"touched_at":1800000000.0}','checked',0,1,0,'',0,0.0,'XZTWCRWP','5308165861ed7cab4907293c','[]','','',1,1,1,'');
INSERT INTO "papers" VALUES(2,1,'H5GMXYHV','Begun paper on exercise','begunpaperonexercise','','',0,1800000000.0,1,NULL,'dddbb3208e7e7084d0f1993b','08d9a3ef4497b45788022ec4','',2,'{"seen":["design: longitudinal","outcome: (none)","❓ trials"],"written":[["design","rct"],["outcome","pain"],["outcome","sleep"]],"touched_at":1800000000.0}','waiting',0,1,0,'',0,0.0,'ATK2QFUP','fbef20479abb6ac465775389','[]','','',0,0,1,'');
INSERT INTO "papers" VALUES(3,1,'2IVACV8K','Untouched paper on exercise','untouchedpaperonexercise','','',0,1800000000.0,1,NULL,'83333caa8d2d5bcd70804e28','6d0c9e55509d7dc11d985e7c','',3,'{"seen":["? outcome: pain","? outcome: sleep","? design: RCT","❓ trials"],"written":[["design","rct"],["outcome","pain"],["outcome","sleep"]]}','waiting',0,0,0,'',0,0.0,'9YTG4CIX','9bc869a299129a7e8ff2d4c7','[]','','',0,0,1,'');
INSERT INTO "papers" VALUES(4,1,'5KQKTJYL','Imported paper on exercise','importedpaperonexercise','','',0,1800000000.0,1,NULL,'95054fa8da30e3450194d164','3f60067d979b614f6f106934','',4,'{"seen":["? outcome: pain","? outcome: sleep","design: survey","❓ trials"],"written":[["design","rct"],["outcome","pain"],["outcome","sleep"]]}','waiting',0,1,0,'',0,0.0,'LGLEKB88','d29bb90a537fae5274dc82e8','[]','','',0,0,1,'');
INSERT INTO "papers" VALUES(5,1,'MNH4SVXU','Annotated paper on exercise','annotatedpaperonexercise','','',0,1800000000.0,1,NULL,'f356912002c96a6d1e764fbf','495b6b339ca859d697c2f9a9','',5,'{"seen":["? outcome: pain","? outcome: sleep","? design: RCT","❓ trials"],"written":[["design","rct"],["outcome","pain"],["outcome","sleep"]],"touched_at":1798691000.5083237}','waiting',0,1,0,'',0,0.0,'WXJEQBTV','2391c43d3647519aa577a068','[]','','',0,0,1,'');
CREATE TABLE records (
    paper_id INTEGER PRIMARY KEY REFERENCES papers,
    search_id INTEGER REFERENCES searches,
    source TEXT NOT NULL,  -- empty if the file did not say
    identity TEXT NOT NULL,  -- by which it is recognised in a later file
    details TEXT NOT NULL,
    abstract TEXT NOT NULL
);
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    source TEXT NOT NULL,
    prefix TEXT NOT NULL,
    marks TEXT NOT NULL,
    scheme_version TEXT NOT NULL,
    created_at REAL NOT NULL,
    paused INTEGER NOT NULL DEFAULT 0,
    server_id TEXT,
    library_version INTEGER,
    passed_at REAL,
    refreshed_at REAL,
    problem TEXT NOT NULL DEFAULT '',
    engine_problem TEXT NOT NULL DEFAULT ''
, generation INTEGER NOT NULL DEFAULT 1, taking_over INTEGER NOT NULL DEFAULT 0);
INSERT INTO "reviews" VALUES(1,'trials','{"kind":"zotero","library":{"kind":"user","id":0,"name":""},"collection_key":"USFAIFSC","path":"Included","subcollections":true,"screened_by":null}','','{"suggested":"?","waiting":"❓","checked":"✅","attention":"⚠️"}','d7f1e70d2cfd',1800000000.0,0,'StandIn00001',34,1800000000.0,1800000000.0,'','',1,0);
CREATE TABLE routes (
    review_id INTEGER NOT NULL REFERENCES reviews,
    model TEXT NOT NULL,
    papers INTEGER NOT NULL,
    quick_fields TEXT NOT NULL,
    PRIMARY KEY (review_id, model)
);
CREATE TABLE scheme_changes (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    body TEXT NOT NULL
);
INSERT INTO "scheme_changes" VALUES(1,1,'{"at":1798691000.107336,"summary":["Rename “cohort” to “longitudinal” in “design”."],"fields":{"design":{"reopened":false,"labels":{"cohort":["cohort","longitudinal"]},"columns":{},"restores":[],"parted":{},"unread":[]}},"last_verdict":11,"last_opinion":2,"last_coding":5}');
CREATE TABLE schemes (
    review_id INTEGER NOT NULL REFERENCES reviews,
    version TEXT NOT NULL,
    body TEXT NOT NULL,
    applied_at REAL NOT NULL,
    PRIMARY KEY (review_id, version)
);
INSERT INTO "schemes" VALUES(1,'91fd2b60d1ca','{"name":"trials","fields":[{"name":"design","id":"design","kind":"single","question":"What kind of study is it?","labels":[{"name":"RCT","id":"rct","definition":"Chance decides who gets what."},{"name":"cohort","id":"cohort","definition":"A group is followed."},{"name":"survey","id":"survey","definition":"People are asked once."}]},{"name":"outcome","id":"outcome","kind":"multi","labels":[{"name":"pain","id":"pain"},{"name":"sleep","id":"sleep"},{"name":"mood","id":"mood"}],"none_applies":true},{"name":"country","id":"country","kind":"open"},{"name":"arms","id":"arms","kind":"records","fields":[{"name":"name","id":"name","kind":"open"},{"name":"role","id":"role","kind":"single","labels":[{"name":"active","id":"active"},{"name":"control","id":"control"}]}]}]}',1800000000.0);
INSERT INTO "schemes" VALUES(1,'d7f1e70d2cfd','{"name":"trials","fields":[{"name":"design","id":"design","kind":"single","question":"What kind of study is it?","labels":[{"name":"RCT","id":"rct","definition":"Chance decides who gets what."},{"name":"longitudinal","id":"cohort","formerly":["cohort"],"definition":"A group is followed."},{"name":"survey","id":"survey","definition":"People are asked once."}]},{"name":"outcome","id":"outcome","kind":"multi","labels":[{"name":"pain","id":"pain"},{"name":"sleep","id":"sleep"},{"name":"mood","id":"mood"}],"none_applies":true},{"name":"country","id":"country","kind":"open"},{"name":"arms","id":"arms","kind":"records","fields":[{"name":"name","id":"name","kind":"open"},{"name":"role","id":"role","kind":"single","labels":[{"name":"active","id":"active"},{"name":"control","id":"control"}]}]}]}',1.79869100010740590091e+09);
CREATE TABLE screenings (
    review_id INTEGER PRIMARY KEY REFERENCES reviews,
    records_version INTEGER NOT NULL DEFAULT 0,  -- counts the additions to its records, and changes of them
    compared_version INTEGER NOT NULL DEFAULT 0,  -- the version that was last searched for duplicates
    ranking TEXT NOT NULL DEFAULT '[]',  -- the ids of the likeliest unscreened records
    ranking_basis TEXT NOT NULL DEFAULT '',  -- a digest of what that ranking was made from
    boxes TEXT NOT NULL DEFAULT '{}'  -- the flow diagram's numbers that only the user knows
);
CREATE TABLE searches (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    file TEXT NOT NULL,
    records INTEGER NOT NULL,  -- in the file, whether or not they were new
    at REAL NOT NULL
);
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
INSERT INTO "synonyms" VALUES(1,1,'arms','name','exercise','physical activity',1,1.79869099994394731518e+09);
CREATE TABLE tallied_answers (
    review_id INTEGER NOT NULL,
    paper_id INTEGER NOT NULL,
    field TEXT NOT NULL,
    blind INTEGER NOT NULL,
    hits INTEGER NOT NULL,
    checked_at REAL NOT NULL, total INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (review_id, paper_id, field)
) WITHOUT ROWID;
CREATE TABLE tallied_labels (
    paper_id INTEGER NOT NULL,
    facet TEXT NOT NULL,  -- a field's name, or that of a records field and one of its columns
    label TEXT NOT NULL,  -- folded
    review_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    PRIMARY KEY (paper_id, facet, label)
) WITHOUT ROWID;
CREATE TABLE tallied_names (
    paper_id INTEGER NOT NULL,
    review_id INTEGER NOT NULL,
    facet TEXT NOT NULL,
    name TEXT NOT NULL,
    standard TEXT NOT NULL,
    proposal TEXT NOT NULL,
    source TEXT NOT NULL
);
CREATE TABLE texts (version TEXT PRIMARY KEY, body BLOB NOT NULL);
INSERT INTO "texts" VALUES('c84ae45b200e096c',X'789C3DCBC10980301044D156863D8B3D8865480E311950D46CD8AC68F9E6E4F9BFBFC8BC311DCCA8B1D2A0057C69696F940132E5FBF4868746582C59AF1E325C7F0535189B8F9D2FA12F716D6E31B9840FD9091FD7');
INSERT INTO "texts" VALUES('ef66490feaaaa815',X'789C3DCB410A80300C05D1AB7CB216EFA0D7902E621B44D0A624297A7CBB723D6F365AE5E8158D9B18B4425EB17CBAD0045A4ABFC2F188098C6BD17B8482D05F410D261EF3E05B1A0BEF1EC639287D983D1F21');
INSERT INTO "texts" VALUES('9863438df667e814',X'789C3DCB310A80300C46E1ABFC6416EFE0219CA4436C030ADA9424458F6F27E7F7BD8DD61ADAF321058D9B18B4425EB17CBAD0045A4ABFC2F188098C6BD17B8482D05F410D261EF3E05B1A0BEF1EC639287D37E120DF');
INSERT INTO "texts" VALUES('4a154d9c8464bb50',X'789C3DCBB10D80300C05D155BE5C2376A064862885495C209138B28D607C5251DFBB447B1B6A2115838718B4435EB172BAD002DAEA7D85E3111318F7AA6D868AD05F410D261EEBE429CF850F0FE312943F10A42074');
INSERT INTO "texts" VALUES('7607a66fdef45766',X'789C3DCBB10D80300C05D155BE522376C81C2885895D20811DD946303EA9A8EFDD56AAAA25A530060D7198425EF17E849405A5F27D66E011173829DB350323ED5730874BE43AF9D6E6427BA453CFD23E319720CE');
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
CREATE TABLE uncoded_texts (paper_id INTEGER PRIMARY KEY REFERENCES papers, text_version TEXT NOT NULL REFERENCES texts);
CREATE TABLE untallied (id INTEGER PRIMARY KEY AUTOINCREMENT, paper_id INTEGER NOT NULL UNIQUE);
INSERT INTO "untallied" VALUES(96,1);
INSERT INTO "untallied" VALUES(97,2);
INSERT INTO "untallied" VALUES(98,3);
INSERT INTO "untallied" VALUES(99,4);
INSERT INTO "untallied" VALUES(100,5);
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY,
    paper_id INTEGER NOT NULL REFERENCES papers,
    field_id TEXT NOT NULL,
    label_id TEXT NOT NULL,
    label TEXT NOT NULL,
    decision TEXT NOT NULL,
    route TEXT NOT NULL,
    coder TEXT NOT NULL,
    unchecked INTEGER NOT NULL,
    suggested INTEGER NOT NULL,
    row TEXT,
    coding_id INTEGER REFERENCES codings,
    scheme_version TEXT NOT NULL,
    at REAL NOT NULL
, outdated INTEGER NOT NULL DEFAULT 0, evidence_json TEXT);
INSERT INTO "verdicts" VALUES(1,1,'outcome','sleep','sleep','no','tag','',0,1,NULL,1,'91fd2b60d1ca',1800000000.0,0,'{"label": "sleep", "score": 0.7, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "c84ae45b200e096c", "places": [], "header": ""}], "reasoning": "Because of sleep.", "derived": false, "model": "scripted", "own": 0}');
INSERT INTO "verdicts" VALUES(2,1,'country','côte d''ivoire','Côte d''Ivoire','yes','tag','',0,0,NULL,1,'91fd2b60d1ca',1800000000.0,0,NULL);
INSERT INTO "verdicts" VALUES(3,1,'design','rct','RCT','yes','check','',0,1,NULL,1,'91fd2b60d1ca',1800000000.0,0,'{"label": "RCT", "score": 0.9, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "c84ae45b200e096c", "places": [], "header": ""}], "reasoning": "Because of RCT.", "derived": false, "model": "scripted", "own": 0}');
INSERT INTO "verdicts" VALUES(4,1,'outcome','pain','pain','yes','check','',0,1,NULL,1,'91fd2b60d1ca',1800000000.0,0,'{"label": "pain", "score": 0.8, "evidence": [{"quote": "Adults were randomised to exercise or rest.", "section": "Abstract", "text_version": "c84ae45b200e096c", "places": [], "header": ""}], "reasoning": "Because of pain.", "derived": false, "model": "scripted", "own": 0}');
INSERT INTO "verdicts" VALUES(5,1,'outcome','','','confirmed','check','',0,0,NULL,1,'91fd2b60d1ca',1800000000.0,0,NULL);
INSERT INTO "verdicts" VALUES(6,1,'country','','','confirmed','check','',0,0,NULL,1,'91fd2b60d1ca',1800000000.0,0,NULL);
INSERT INTO "verdicts" VALUES(7,1,'arms','347896111a4549a39897dbec16f4da6f','','yes','api','AB',0,0,'{"name": "exercise", "role": "active"}',1,'91fd2b60d1ca',1800000000.0,0,NULL);
INSERT INTO "verdicts" VALUES(8,1,'arms','','','confirmed','api','AB',0,0,NULL,1,'91fd2b60d1ca',1800000000.0,0,NULL);
INSERT INTO "verdicts" VALUES(9,2,'design','cohort','cohort','yes','tag','',0,0,NULL,2,'91fd2b60d1ca',1800000000.0,0,NULL);
INSERT INTO "verdicts" VALUES(10,2,'outcome','(none)','(none)','none','tag','',0,0,NULL,2,'91fd2b60d1ca',1800000000.0,0,NULL);
INSERT INTO "verdicts" VALUES(11,4,'design','survey','survey','yes','import','AB',0,0,NULL,NULL,'91fd2b60d1ca',1.79869099987698841092e+09,0,NULL);
CREATE TABLE writes (
    id INTEGER PRIMARY KEY,
    paper_id INTEGER NOT NULL REFERENCES papers,
    kind TEXT NOT NULL,
    body TEXT NOT NULL,
    state TEXT NOT NULL,
    at REAL NOT NULL
);
INSERT INTO "writes" VALUES(1,1,'tags','{"add":["? outcome: pain","? outcome: sleep","? design: RCT","❓ trials"],"remove":[],"witnesses":["? outcome: pain","? outcome: sleep","? design: RCT","❓ trials"],"changes_suggestions":[]}','done',1800000000.0);
INSERT INTO "writes" VALUES(2,1,'note','{"digest":"e6d8226170ff7d3514f56e133da4bbebf1de085b8f33fb73306da91067268902","stored_digest":"e6d8226170ff7d3514f56e133da4bbebf1de085b8f33fb73306da91067268902","key":"XZTWCRWP"}','done',1800000000.0);
INSERT INTO "writes" VALUES(3,2,'tags','{"add":["? outcome: pain","? outcome: sleep","? design: RCT","❓ trials"],"remove":[],"witnesses":["? outcome: pain","? outcome: sleep","? design: RCT","❓ trials"],"changes_suggestions":[]}','done',1800000000.0);
INSERT INTO "writes" VALUES(4,2,'note','{"digest":"ef7b55820ee83e68bc98b2e8de908b16d137a11a2ebcff89dfcb9ae05f5b9de7","stored_digest":"ef7b55820ee83e68bc98b2e8de908b16d137a11a2ebcff89dfcb9ae05f5b9de7","key":"ATK2QFUP"}','done',1800000000.0);
INSERT INTO "writes" VALUES(5,3,'tags','{"add":["? outcome: pain","? outcome: sleep","? design: RCT","❓ trials"],"remove":[],"witnesses":["? outcome: pain","? outcome: sleep","? design: RCT","❓ trials"],"changes_suggestions":[]}','done',1800000000.0);
INSERT INTO "writes" VALUES(6,3,'note','{"digest":"a9202271cb227eee7d10d48f59d19b6819ceabb14d05b58891d29b75a7643d92","stored_digest":"a9202271cb227eee7d10d48f59d19b6819ceabb14d05b58891d29b75a7643d92","key":"9YTG4CIX"}','done',1800000000.0);
INSERT INTO "writes" VALUES(7,4,'tags','{"add":["? outcome: pain","? outcome: sleep","? design: RCT","❓ trials"],"remove":[],"witnesses":["? outcome: pain","? outcome: sleep","? design: RCT","❓ trials"],"changes_suggestions":[]}','done',1800000000.0);
INSERT INTO "writes" VALUES(8,4,'note','{"digest":"66f375237209f7a2a146d2c3b21c4741b3dc34e027698fa3883e95fe4c6f2754","stored_digest":"66f375237209f7a2a146d2c3b21c4741b3dc34e027698fa3883e95fe4c6f2754","key":"LGLEKB88"}','done',1800000000.0);
INSERT INTO "writes" VALUES(9,5,'tags','{"add":["? outcome: pain","? outcome: sleep","? design: RCT","❓ trials"],"remove":[],"witnesses":["? outcome: pain","? outcome: sleep","? design: RCT","❓ trials"],"changes_suggestions":[]}','done',1800000000.0);
INSERT INTO "writes" VALUES(10,5,'note','{"digest":"03b8b51b1bba49932a897cb8a98e62185457bd9b9ec78103df37b4482d6ae46b","stored_digest":"03b8b51b1bba49932a897cb8a98e62185457bd9b9ec78103df37b4482d6ae46b","key":"WXJEQBTV"}','done',1800000000.0);
INSERT INTO "writes" VALUES(11,1,'tags','{"add":["design: RCT","outcome: pain"],"remove":["? outcome: pain","? design: RCT","❓ trials"],"witnesses":[],"changes_suggestions":[]}','done',1800000000.0);
INSERT INTO "writes" VALUES(12,1,'note','{"digest":"314fcd7519d563aafb6b4e998e6922a51c2a8902b30397e0a141f3e9396692ea","stored_digest":"314fcd7519d563aafb6b4e998e6922a51c2a8902b30397e0a141f3e9396692ea","key":"XZTWCRWP"}','done',1800000000.0);
INSERT INTO "writes" VALUES(13,1,'note','{"digest":"729ac252a4bd40c1bd24cb3cb860ff4da3169be5f961df52c61dc9d53f7700ea","stored_digest":"729ac252a4bd40c1bd24cb3cb860ff4da3169be5f961df52c61dc9d53f7700ea","key":"XZTWCRWP"}','done',1800000000.0);
INSERT INTO "writes" VALUES(14,2,'tags','{"add":[],"remove":["? outcome: pain","? outcome: sleep","? design: RCT"],"witnesses":[],"changes_suggestions":[]}','done',1800000000.0);
INSERT INTO "writes" VALUES(15,2,'note','{"digest":"23990daaace18c0d14ae72a6fce84d73543f5d11db37040ffb81d8685507254b","stored_digest":"23990daaace18c0d14ae72a6fce84d73543f5d11db37040ffb81d8685507254b","key":"ATK2QFUP"}','done',1800000000.0);
INSERT INTO "writes" VALUES(16,1,'note','{"digest":"575f9a6b759b589455785f536da6e1a26a449be0ba33ec8f93fae56695b05a53","stored_digest":"575f9a6b759b589455785f536da6e1a26a449be0ba33ec8f93fae56695b05a53","key":"XZTWCRWP"}','done',1.79869100020295953753e+09);
INSERT INTO "writes" VALUES(17,2,'tags','{"add":["design: longitudinal"],"remove":["design: cohort"],"witnesses":[],"changes_suggestions":[]}','done',1.7986910002402701378e+09);
INSERT INTO "writes" VALUES(18,2,'note','{"digest":"e9bfb64576afa30a46b6e84101c8b11d01268ba2b27825e880530fabd22d1733","stored_digest":"e9bfb64576afa30a46b6e84101c8b11d01268ba2b27825e880530fabd22d1733","key":"ATK2QFUP"}','done',1.79869100028058028222e+09);
INSERT INTO "writes" VALUES(19,3,'note','{"digest":"82c8bdf01c89504da177a83ebd333164ded5687fc751c9823b988db335c6c901","stored_digest":"82c8bdf01c89504da177a83ebd333164ded5687fc751c9823b988db335c6c901","key":"9YTG4CIX"}','done',1.79869100038960599893e+09);
INSERT INTO "writes" VALUES(20,4,'tags','{"add":["design: survey"],"remove":["? design: RCT"],"witnesses":[],"changes_suggestions":[]}','done',1.79869100042884731294e+09);
INSERT INTO "writes" VALUES(21,4,'note','{"digest":"6cb9f25017bcb74fc4d9b2383dbba017416ca9a252b2c5fb7ca00b82158ac291","stored_digest":"6cb9f25017bcb74fc4d9b2383dbba017416ca9a252b2c5fb7ca00b82158ac291","key":"LGLEKB88"}','done',1.79869100046554660802e+09);
CREATE INDEX papers_by_merge ON papers (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX papers_by_title ON papers (review_id, title_key);
CREATE INDEX papers_by_doi ON papers (review_id, doi COLLATE NOCASE);
CREATE INDEX codings_by_paper ON codings (paper_id);
CREATE INDEX verdicts_by_paper ON verdicts (paper_id);
CREATE TRIGGER verdicts_never_go BEFORE DELETE ON verdicts
    BEGIN SELECT RAISE(ABORT, 'verdicts are append-only'); END;
CREATE INDEX actions_by_paper ON actions (paper_id);
CREATE INDEX writes_by_paper ON writes (paper_id, kind);
CREATE INDEX trainings_by_review ON trainings (review_id);
CREATE UNIQUE INDEX one_open_training ON trainings (review_id) WHERE finished_at IS NULL;
CREATE INDEX opinions_by_paper ON opinions (paper_id);
CREATE TRIGGER opinions_never_change BEFORE UPDATE ON opinions
    BEGIN SELECT RAISE(ABORT, 'opinions are append-only'); END;
CREATE TRIGGER opinions_never_go BEFORE DELETE ON opinions
    BEGIN SELECT RAISE(ABORT, 'opinions are append-only'); END;
CREATE INDEX scheme_changes_by_review ON scheme_changes (review_id);
CREATE INDEX tallied_labels_by_label ON tallied_labels (review_id, facet, label, source, name);
CREATE TRIGGER tally_changed_paper AFTER UPDATE OF tags, coding_id, present, merged_into ON papers BEGIN
    DELETE FROM untallied WHERE paper_id = NEW.id;
    INSERT INTO untallied (paper_id) VALUES (NEW.id);
END;
CREATE TRIGGER tally_changed_scheme AFTER UPDATE OF scheme_version ON reviews BEGIN
    DELETE FROM tallied_labels WHERE review_id = NEW.id;
    DELETE FROM tallied_answers WHERE review_id = NEW.id;
    UPDATE papers SET present = present WHERE review_id = NEW.id;
END;
CREATE INDEX tallied_names_by_paper ON tallied_names (paper_id);
CREATE INDEX tallied_names_by_facet ON tallied_names (review_id, facet, source, name, standard, proposal);
CREATE TRIGGER tally_names_changed_scheme AFTER UPDATE OF scheme_version ON reviews BEGIN
    DELETE FROM tallied_names WHERE review_id = NEW.id;
END;
CREATE TRIGGER verdicts_never_change BEFORE UPDATE ON verdicts
    BEGIN SELECT RAISE(ABORT, 'verdicts are append-only'); END;
CREATE INDEX papers_to_upgrade ON papers (review_id) WHERE checked IS NULL;
CREATE INDEX records_by_search ON records (search_id, source);
CREATE INDEX standings_by_state ON standings (review_id, state, ranked_after);
CREATE INDEX standings_by_turn ON standings (review_id, turn) WHERE turn IS NOT NULL;
CREATE TRIGGER standing_follows_source AFTER UPDATE OF listed, merged_into ON papers
WHEN NEW.listed != OLD.listed OR NEW.merged_into IS NOT OLD.merged_into BEGIN
    UPDATE standings SET gone = iif(NEW.merged_into, 'merged', iif(NEW.listed, '', 'left')),
        ranked_after = iif(turn, ranked_after, NULL) WHERE paper_id = NEW.id;
END;
CREATE INDEX audit_draws_by_paper ON audit_draws (paper_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('untallied',100);
COMMIT;
PRAGMA user_version = 11;
PRAGMA journal_mode = WAL;
