tagwright-name = Tagwright
tagwright-section =
    .label = Tagwright
tagwright-sidenav =
    .tooltiptext = Tagwright

## States

tagwright-state-waiting = To check
tagwright-state-checked = Checked
tagwright-state-attention = Needs attention
tagwright-state-queued = Not coded yet
tagwright-standing-accepted = Accepted
tagwright-standing-inherited = Was on the paper before the review
tagwright-standing-suggested = Suggested
tagwright-standing-rejected = Rejected
tagwright-standing-other = A guess, too unsure to suggest
tagwright-settled-count = { $settled } of { $all } settled
tagwright-field-settled = Settled
tagwright-field-none = None applies
tagwright-field-empty = Nothing suggested
tagwright-not-applicable = Not applicable
tagwright-applies-when = Only with { $condition }
tagwright-derived = Derived: this is not in its quote, so the model worked it out or reworded it.
tagwright-own-quote = Chosen by a person
tagwright-page = p. { $page }
tagwright-reasoning = Reasoning

## Commands

tagwright-do-down = Next Label
tagwright-do-up = Previous Label
tagwright-do-next-field = Next Field
tagwright-do-previous-field = Previous Field
tagwright-do-accept = Accept
tagwright-do-reject = Reject
tagwright-do-choose = Other Label…
tagwright-do-edit = Edit
tagwright-do-none = None Applies
tagwright-do-confirm = Confirm Field
tagwright-do-reopen = Reopen Field
tagwright-do-quote = Show Quote in PDF
tagwright-do-keep-quote = Choose Quote as Evidence
tagwright-do-reject-quote = Reject Quote
tagwright-do-check = Confirm Paper
tagwright-do-uncheck = Reopen Paper
tagwright-do-next = Next Paper
tagwright-do-previous = Previous Paper
tagwright-do-undo = Undo
tagwright-do-attachment = Read Another File…
tagwright-do-review = Switch Review
tagwright-do-help = Keys
tagwright-add-row = Add Row…
tagwright-edit-value = Type Value…
tagwright-not-reported = Not Reported
tagwright-editor-keys = { $title }: Enter keeps it, Escape discards it.
tagwright-use-value = Value of { $field }
tagwright-use-evidence = Evidence for { $field }: { $label }
tagwright-use-rows = Evidence for { $field }
tagwright-use-other = Use in Tagwright…
tagwright-picker-use = Which field or label is the selection for?
tagwright-picker-closed = Search labels
tagwright-picker-open = Search or type a label
tagwright-picker-file = Which file is the paper?
tagwright-picker-new = New
tagwright-picker-empty = Nothing matches.
tagwright-cell-keep = Keep “{ $value }”
tagwright-cell-skip = Leave empty
tagwright-cell-clear = Clear

## Notices in the pane

tagwright-offline = { $problem } You can still accept, reject and confirm the paper: that edits its tags, which count once Tagwright is back. Quotes, numbers, texts, rows and confirming a field need Tagwright.
tagwright-service-down = Tagwright is not answering; “tagwright serve” starts it.
tagwright-token-refused = Tagwright no longer knows this add-on. Run “tagwright addon”, then pair again in the settings.
tagwright-address-not-local = Tagwright’s address must be on this computer, like http://127.0.0.1:23180.
tagwright-needs-service = No tag can say this, so it has to wait until Tagwright is back.
tagwright-decision-unanswered = Tagwright stopped before it answered. This decision is kept, and counts once when it is back.
tagwright-nothing-to-undo = There is nothing to undo on this paper.
tagwright-nothing-to-decide = Nothing is suggested here. Give a label or value (L), or say that there is none (0).
tagwright-rows-together = Rows are accepted together: correct them, then confirm the field (C).
tagwright-rows-unsaved = These rows count once you confirm the field (C).
tagwright-rows-first = First confirm these rows (C), or undo your changes (U).
tagwright-typed-unsaved = Not saved yet: “{ $typed }”. E opens it again.
tagwright-typed-first = First save what you typed (E, then Enter), or discard it (E, then Escape).
tagwright-no-quote-here = There is no quote here. Select text in the PDF to give one.
tagwright-no-rows = There are no rows. Add one (L), or choose “None Applies” (0).
tagwright-left-open = Still open: { $fields }.
tagwright-no-quote = No quote here has a place in a PDF.
tagwright-no-file = The file that was read is not on this computer.
tagwright-no-previous = This is the first paper of this sitting.
tagwright-no-review = There is no review yet. Right-click a collection to start one.
tagwright-all-checked = No other paper is waiting to be checked.
tagwright-not-synced = The next paper is not in this Zotero yet. Sync, and try again.
tagwright-read-only = This library is read-only for you.
tagwright-read-abstract = Only the title and abstract were read.
tagwright-read-ocr = This scan was read by OCR, so quotes may hold misread words.
tagwright-blind = This paper is in the blind sample. Its suggestions are withheld until you have coded and confirmed it.
tagwright-disputed = Another coder disagrees. The dashboard shows both values and records your consensus.
tagwright-just-replaced = The suggestions changed a moment ago, so nothing was recorded. Look at the new ones first.
tagwright-being-coded = This paper is being coded again.
tagwright-attachment-chosen = This file will be read next.
tagwright-review-paused = This review is paused, so no tags are written; “tagwright resume” starts it again.
tagwright-held =
    { $summary } { $papers ->
        [one] This paper waits
       *[other] { $papers } papers wait
    } for your word.
tagwright-held-pending = Changes to this paper’s tags are held.
tagwright-hold-checked = Count as Checked
tagwright-hold-unchecked = Count as Unchecked
tagwright-hold-dismissed = Don’t Count

## Columns

tagwright-column-state = Review state ({ $review })
tagwright-column-field = { $field } ({ $review })
tagwright-cell-not-reported = Not reported
tagwright-cell-rows =
    { $count ->
        [0] (none)
        [one] 1 row
       *[other] { $count } rows
    }

## Menus

tagwright-menu-keyboard = Check Papers with Tagwright
tagwright-menu-check = Check Papers
tagwright-menu-code-now = Code Now
tagwright-menu-dashboard = Open Dashboard
tagwright-menu-start = Start a Review…
tagwright-menu-code-again = Code Again
tagwright-menu-accept = Accept Without Checking…
tagwright-menu-undo = Undo Last Decision
tagwright-start-scheme = Which scheme should the papers be coded under?
tagwright-start-own-scheme = A file of your own…
tagwright-start-name = The review’s name, which appears in its status tags:
tagwright-start-preview =
    { $papers ->
        [one] The paper in this collection gets
       *[other] Each of the { $papers } papers in this collection and those below it gets
    } one note, and tags such as { $tags }. “tagwright undo” takes them back.
tagwright-start-without-file = Without a file: { $papers }. These are coded from title and abstract until one arrives.
tagwright-start-with-labels = Already tagged under this scheme: { $papers }. “tagwright adopt” can count those tags.
tagwright-start-agree = Start Review
tagwright-started = The review has started.
tagwright-coding-now = Coding has started.
tagwright-accept-question =
    Accept the suggestions on { $papers ->
        [one] this paper
       *[other] these { $papers } papers
    } without checking? They become labels, but are never learnt from or scored on.
tagwright-accept-agree = Accept
tagwright-accept-nothing = None of these papers is waiting to be checked.
tagwright-some-failed =
    { $papers ->
        [one] One paper was left as it was.
       *[other] { $papers } papers were left as they were.
    } { $problem }

## Pairing and settings

tagwright-unpaired = The add-on is not paired with Tagwright yet.
tagwright-pair = Pair…
tagwright-pair-again = Pair Again…
tagwright-pair-with-file = Pair with a File…
tagwright-unpair = Unpair
tagwright-pairing-question =
    Allow Tagwright to add and remove tags, notes and highlights in your libraries?

    It runs on this computer at { $url }, according to { $path }.
tagwright-pairing-api = This also turns on Zotero’s local API, through which Tagwright and other programs on this computer can read your libraries.
tagwright-pairing-allow = Allow
tagwright-pairing-file-missing = Tagwright’s pairing file is not in its usual place. Run “tagwright addon”, which writes it and says where it is.
tagwright-pairing-file-choose = Choose the File…
tagwright-pairing-file-title = Choose Tagwright’s pairing file
tagwright-pairing-file-bad = This is not Tagwright’s pairing file. “tagwright addon” writes a new one.
tagwright-connected = Connected to Tagwright { $version }.
tagwright-settings-connection = Connection
tagwright-settings-check = Check Connection
tagwright-settings-address = Address:
tagwright-settings-checking = Checking
tagwright-settings-coder = Record my decisions as:
tagwright-settings-keys = { $key } puts the keyboard in the Tagwright section, where ? lists the keys.
tagwright-settings-review = Review: { $review }
tagwright-settings-progress = Papers: { $papers }. Checked: { $checked }. Waiting to be coded: { $queued }.
tagwright-settings-model = Model: { $model }
tagwright-settings-version = Trained version in use: { $id }
tagwright-settings-frozen = Trained version in use: { $id } (frozen)
tagwright-settings-never-trained = Last training: none yet.
tagwright-settings-training = Training since { $when }: { $stage }, { $done } of { $total }.
tagwright-settings-trained = Last training, { $when }: { $outcome }
tagwright-settings-retrain = Retrain Now
