// The part of the service's API that the add-on uses. `npm run contract` checks it against the service's description.

export type Status = "waiting" | "checked" | "attention";
export type Kind = "single" | "multi" | "open" | "number" | "text" | "records";
export type Standing = "accepted" | "inherited" | "suggested" | "rejected" | "other";
export type Row = Record<string, string | string[] | null>;
export const NONE_APPLIES = "(none)";

export interface Field {
  name: string;
  kind: Kind;
  question: string;
  labels: { name: string; definition: string }[];
  fields: Field[];
  only_if: string;
  unit: string;
}

export interface Branch {
  name: string;
  node: string;
  depth: number;
  heading: boolean;
  levels: Record<string, string>;
  asks: string[];
}

export interface PaperRow {
  id: number;
  key: string;
  status: Status | null;
  queued: boolean;
  excluded?: boolean;
  rows: Record<string, number>;
  values: Record<string, { value: string; suggested: boolean }>;
}

export interface Review {
  id: number;
  name: string;
  source: { library: { kind: "user" | "group"; id: number }; collection_key: string; subcollections: boolean };
  prefix: string;
  marks: Record<Status | "suggested", string>;
  scheme: { fields: Field[] };
  screening?: boolean;
  paused: boolean;
  held: { id: number; summary: string; papers: number }[];
  papers: PaperRow[];
}

export interface Evidence {
  quote: string;
  section: string;
  places: { page: number; rects: number[][] }[];
  header: string;
  own: boolean;
}

export interface LabelView {
  name: string;
  definition: string;
  standing: Standing;
  /** "unchecked" if it was accepted in bulk or by an audit. */
  status?: string | null;
  confidence: number | null;
  reasoning: string;
  evidence: Evidence[];
  derived: boolean;
  /** Where the first quote holds the value, in code points. */
  span: number[] | null;
}

export interface FieldView {
  name: string;
  kind: Kind;
  question: string;
  settled: boolean;
  none_applies: boolean;
  disputed: boolean;
  unit: string;
  none_name: string;
  applies: boolean | null;
  applies_when: string;
  labels: LabelView[];
  rows: Row[];
  suggested_rows: Row[];
  trees: Record<string, Branch[]>;
  passages: Evidence[];
  remark: string;
  doubts: string[];
  seen?: string;
}

export interface PaperView {
  id: number;
  key: string;
  status: Status | null;
  queued: boolean;
  blind: boolean;
  held_change: number | null;
  coding_id: number | null;
  reading: { source: string; attachment_key: string } | null;
  about: Record<string, string>;
  reasoning: string;
  problems: string[];
  fields: FieldView[];
  /** The reason, if a person has taken it out of the review. */
  exclusion?: string;
  /** Stands for all that is shown, so that the service can refuse a decision on an old view. */
  seen?: string;
}

export const QUOTE_DECISIONS = ["attach", "reject_quote", "detach"] as const;
type QuoteDecision = (typeof QUOTE_DECISIONS)[number];

export interface Decision {
  kind:
    | "accept"
    | "reject"
    | "withdraw"
    | "none"
    | "rows"
    | "confirm"
    | "reopen"
    | "check"
    | "uncheck"
    | "exclude"
    | "readmit"
    | QuoteDecision;
  field?: string;
  label?: string;
  rows?: Row[];
  quote?: string;
  page?: number | null;
  reason?: string;
  unchecked?: boolean;
}

export interface Action extends Decision {
  id: string;
  route: "addon";
  coder: string;
  coding_id: number | null;
  seen?: string;
}

export interface ReviewStatus {
  id: number;
  name: string;
  papers: number;
  checked: number;
  queued: number;
  screening: boolean;
  model: string;
  problems: string[];
}

export interface Models {
  current: string | null;
  frozen: boolean;
  cannot_train: string;
  last_training: {
    state: string;
    message: string;
    started_at: number;
    stage: string;
    done: number;
    total: number;
  } | null;
}

export interface NewReview {
  group: number | null;
  collection_key: string;
  scheme: string;
  name: string;
  start: boolean;
}

export type Verdict = "include" | "exclude" | "defer";
type Outcome =
  "unscreened" | "included" | "excluded" | "deferred" | "disputed" | "bulk" | "duplicate" | "removed" | "left";

export interface RecordView {
  id: number;
  key: string;
  title: string;
  abstract: string;
  byline: string;
  outcome: Outcome;
  reason: string;
  seen: string;
  notices: string[];
  model_view: { model: string; decision: "include" | "exclude"; quote: string; reasoning: string } | null;
}

export interface Screening {
  name: string;
  criteria: string;
  reasons: string[];
  counts: { records: number; screened: number; included: number; deferred: number };
  likely_duplicates: number;
  advice: { stop: boolean; message: string };
  problem: string;
}

/** A record to show, and how the screening stands. */
export interface Turn {
  record: RecordView | null;
  preparing: boolean;
  screening: Screening;
}

interface Route<Reply, Body = Record<never, never>> {
  reply: Reply;
  body: Body;
}

export interface Routes {
  "GET /status": Route<{ version: string; reviews: ReviewStatus[] }>;
  "GET /addon/overview": Route<{ addon_version?: string; reviews: Review[] }>;
  "GET /codebooks": Route<{ schemes: { name: string; description: string }[] }>;
  "POST /dashboard": Route<{ url: string }>;
  "POST /addon/changes": Route<unknown>;
  "GET /papers/{paper_id}": Route<PaperView>;
  "POST /papers/{paper_id}/code": Route<PaperView>;
  "POST /addon/papers/{paper_id}/actions": Route<PaperView, Action>;
  "POST /addon/papers/{paper_id}/actions/{action_id}/undo": Route<PaperView>;
  "POST /addon/papers/{paper_id}/tags": Route<unknown>;
  "POST /addon/papers/{paper_id}/attachment": Route<{ previous: string }, { key: string }>;
  "POST /addon/reviews/{review_id}/next": Route<{ paper: PaperView | null }, { skip: number[] }>;
  "POST /addon/reviews": Route<
    { papers: number; with_file: number; with_labels: number; example_tags: string[]; warnings: string[] },
    NewReview
  >;
  "POST /reviews/{review_id}/sync": Route<ReviewStatus, { refresh: boolean }>;
  "GET /reviews/{review_id}/models": Route<Models>;
  "POST /reviews/{review_id}/train": Route<Models>;
  "POST /reviews/{review_id}/dashboard": Route<{ url: string }>;
  "GET /reviews/{review_id}/exclusions": Route<{ reasons: string[] }>;
  "GET /addon/reviews/{review_id}/records/{key}": Route<Turn>;
  "POST /reviews/{review_id}/screening/next": Route<Turn, { deferred: boolean; after?: number }>;
  "POST /records/{paper_id}/decisions": Route<
    Turn,
    { id: string; decision: Verdict; reason: string; seen: string; route: "addon"; coder: string; deferred: boolean }
  >;
  "POST /records/{paper_id}/decisions/{decision_id}/undo": Route<Turn>;
  "POST /holds/{hold_id}": Route<unknown, { outcome: "checked" | "unchecked" | "dismissed" }>;
}
