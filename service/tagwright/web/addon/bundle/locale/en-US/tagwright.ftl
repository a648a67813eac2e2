tagwright-name = Tagwright
tagwright-review-section =
    .label = Tagwright
tagwright-review-sidenav =
    .tooltiptext = Tagwright
tagwright-screening-section =
    .label = Tagwright Screening
tagwright-screening-sidenav =
    .tooltiptext = Tagwright Screening

## States

tagwright-state-waiting = To check
tagwright-state-checked = Checked
tagwright-state-attention = Needs attention
tagwright-state-queued = Not coded yet
tagwright-state-excluded = Excluded
tagwright-standing-unchecked = Accepted, but nobody has checked it. Accept it (A) once you have.
tagwright-unchecked = unchecked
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
tagwright-do-exclude = Exclude…
tagwright-do-readmit = Take Back In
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
tagwright-picker-reason = Why is the paper excluded? Choose or type a reason
tagwright-picker-file = Which file is the paper?
tagwright-picker-new = New
tagwright-picker-empty = Nothing matches.
tagwright-cell-keep = Keep “{ $value }”
tagwright-cell-skip = Leave empty
tagwright-cell-clear = Clear

## Notices in the pane

tagwright-offline = You can still accept, reject and confirm the paper: that edits its tags, which count once Tagwright is back. Quotes, numbers, texts, rows and confirming a field need Tagwright.
tagwright-service-down = Tagwright is not answering.
tagwright-token-refused = Tagwright no longer knows this add-on. Pair it again.
tagwright-address-not-local = Tagwright’s address must be on this computer, like http://127.0.0.1:23180.
tagwright-needs-service = This has to wait until Tagwright is back.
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
tagwright-just-replaced = This paper’s labels changed a moment ago, so nothing was recorded. Look at them first.
tagwright-just-shown = That came as this paper appeared, so nothing was recorded.
tagwright-just-widened = Your last decision brought up new suggestions, so the keys after it recorded nothing. Look at them first.
tagwright-is-excluded = This paper is excluded. Take it back in (⇧I) to code it.
tagwright-excluded-because = Reason: { $reason }. It is in no count or result; what was decided on it is kept.
tagwright-rows-changed = While you were editing, other rows were recorded here: { $rows }. Confirm again (C) to replace them with yours.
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

## Screening

tagwright-screen-name = Tagwright Screening
tagwright-screen-include = Include
tagwright-screen-exclude = Exclude
tagwright-screen-defer = Defer
tagwright-screen-undo = Undo
tagwright-screen-next = Likeliest
tagwright-screen-deferred = Deferred ({ $deferred })
tagwright-screen-exclude-as = Exclude as:
tagwright-screen-criteria = Criteria of { $review }
tagwright-screen-progress = { $screened } of { $records } screened, { $included } included.
tagwright-screen-duplicates = Likely duplicates to confirm in the dashboard: { $pairs }.
tagwright-screen-no-abstract = This record has no abstract.
tagwright-screen-model-include = { $model } would include it.
tagwright-screen-model-exclude = { $model } would exclude it.
tagwright-screen-among-deferred = You are going through the deferred records. N goes back to new ones.
tagwright-screen-preparing = The records are being ranked…
tagwright-screen-unknown = This item is not among the review’s records yet.
tagwright-screen-just-shown = That came as this record appeared, so nothing was recorded.
tagwright-screen-nothing-to-undo = There is nothing to undo.
tagwright-screen-offline = Meanwhile you can screen by tags, which count once it is back.
tagwright-screen-unrecorded = Tagwright is not answering, so nothing was recorded.
tagwright-screen-unanswered = Tagwright stopped before it answered. When it is back, this record shows whether your decision counted.
tagwright-screen-none-left =
    { $deferred ->
        [0] No record is left to screen.
       *[other] Only deferred records are left. L goes through them.
    }
tagwright-outcome-unscreened = Not screened
tagwright-outcome-included = Included
tagwright-outcome-excluded = Excluded
tagwright-outcome-deferred = Deferred
tagwright-outcome-disputed = In dispute
tagwright-outcome-bulk = Excluded unread
tagwright-outcome-duplicate = Duplicate
tagwright-outcome-removed = Removed before screening
tagwright-outcome-left = No longer in the collection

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
tagwright-menu-tools-dashboard = Tagwright Dashboard
tagwright-menu-check = Check Papers
tagwright-menu-screen = Screen Records
tagwright-menu-code-now = Code Now
tagwright-menu-dashboard = Open Dashboard
tagwright-menu-start = Start a Review…
tagwright-menu-code-again = Code Again
tagwright-menu-accept = Accept Without Checking…
tagwright-menu-undo = Undo Last Decision
tagwright-start-scheme = Which scheme should the papers be coded under?
tagwright-start-own-scheme = A codebook of your own…
tagwright-codebooks = Codebooks (Excel, CSV, TOML, YAML)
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

## Starting and updating

tagwright-start-service = Start Tagwright
tagwright-stop-service = Stop Tagwright
tagwright-service-starting = Tagwright is starting…
tagwright-start-failed = Tagwright could not start: { $cause }
tagwright-program-question =
    Allow the add-on to start Tagwright, now and when Zotero starts?

    It will run { $python } on your reviews in { $home }.
tagwright-program-changed = Tagwright has been installed in another place, and starts from there only with your consent.
tagwright-program-unknown = The add-on cannot find out where Tagwright is installed. Run “tagwright dashboard” once in a terminal; if your reviews have moved, pair again too.
tagwright-program-gone = Tagwright is no longer at { $python }. Run “tagwright dashboard” once in a terminal, and the add-on will find it again.
tagwright-addon-older = This add-on ({ $version }) is older than the one that comes with Tagwright ({ $offered }).
tagwright-service-older = Tagwright is older than this add-on: it expects { $offered }, and this is { $version }. Run “uv tool upgrade tagwright” in a terminal, then restart Tagwright and Zotero.
tagwright-update-addon = Update Add-on…
tagwright-update-question = Install the add-on from { $path }?
tagwright-update-agree = Install
tagwright-update-failed = { $path } cannot be installed. Restart Tagwright, which writes it again.

## Pairing and settings

tagwright-unpaired = The add-on is not paired with Tagwright yet.
tagwright-pair = Pair…
tagwright-pair-again = Pair Again…
tagwright-pair-with-file = Pair with a File…
tagwright-unpair = Unpair
tagwright-pairing-question =
    Allow Tagwright to add and remove tags, notes and highlights in your libraries?

    It runs on this computer at { $url }, according to { $path }.
tagwright-pairing-program = The add-on will start it for you, by running { $python }.
tagwright-pairing-api = This also turns on Zotero’s local API, through which Tagwright and other programs on this computer can read your libraries.
tagwright-pairing-allow = Allow
tagwright-pairing-file-missing = Tagwright’s pairing file is not in its usual place. Run “tagwright addon”, which writes it and says where it is.
tagwright-pairing-file-choose = Choose the File…
tagwright-pairing-file-title = Choose Tagwright’s pairing file
tagwright-pairing-file-bad = This is not Tagwright’s pairing file. “tagwright addon” writes a new one.
tagwright-connected = Connected to Tagwright { $version }, with the add-on { $addon }.
tagwright-settings-connection = Connection
tagwright-settings-check = Check Connection
tagwright-settings-address = Address:
tagwright-settings-start = Start Tagwright when Zotero starts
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
