// The shapes that the modules share. Those with underscores in their names are the commands' own JSON.

/** A slice. `first` and `last` name its ends for a reader, such as 1920 and 1939. */
interface Period {
  name: string;
  first: string;
  last: string;
  /** The minute after its end, such as 1940-01-01T00:00. */
  after: string;
  documents: number;
  tokens: number;
  hasGraph: boolean;
}

interface Overview {
  title: string;
  periods: Period[];
  hasText: boolean;
  hasSenses: boolean;
  /** The two spans that are offered for a comparison. */
  opening: [string, string] | null;
  /** How many periods a single one is compared with. */
  periodsBefore: number;
  /** The most periods that a word's page shows. */
  mostPeriods: number;
  /** The most periods in which changes are searched for, unless the address names a span. */
  mostSearched: number;
}

/** Two spans, or with `by`, two cohorts within the span `to`. */
interface Comparison {
  from: string;
  to: string;
  by: string;
  first: string;
  second: string;
}

interface Answer<Row> {
  rows: Row[];
  notes: string[];
}

interface Passage {
  slice: string;
  time: string | null;
  id: string | null;
  text: string;
  /** Where the word is in `text`, in code points. */
  start?: number | null;
  end?: number | null;
  sense?: number | null;
  /** Its document's kept fields. A report has none. */
  fields?: Record<string, string | string[]>;
}

interface Sides<Item> {
  before: Item[];
  after: Item[];
}

interface Change extends Sides<string> {
  word: string;
  kind: string;
  direction: string | null;
  since?: string;
  per_million?: number[];
  phrase: string | null;
  change: number | null;
  q_value: number | null;
  examples: Sides<Passage>;
}

interface DatedChange extends Change {
  since: string;
  spans: [string, string];
}

interface Trend {
  word: string;
  score: number;
  count: number;
  edges: { word: string; weight: number }[];
}

type Neighbours = { slice: string; count: number; neighbors: string[] };
type Step = Neighbours & { drift: number | null } & (
    | { change_point: false }
    | {
        change_point: true;
        change: number | null;
        change_kind: string;
        change_direction: string | null;
        change_phrase: string | null;
        change_spans: [string, string];
        passages: Sides<Passage>;
      }
  );

interface Sense {
  sense: number;
  words: string[];
  /** These four are by slice, and have the slices with a use. */
  shares: Record<string, number>;
  counts: Record<string, number>;
  low: Record<string, number>;
  high: Record<string, number>;
  examples: Passage[];
}

interface Alert {
  id: number;
  event: number;
  state: State;
  slice: string;
  since: string;
  word: string;
  kind: string;
  words: string[];
  examples: Passage[];
  baseline: string;
  baseline_examples: Passage[];
  /** Uses in a million words, before and since. An old alert has none. */
  rates: number[];
  authors: number | null;
  fields: Record<string, string[]>;
  replaces: string | null;
}

type State = "open" | "handled" | "muted";

/** The newest events in one state, each as its alerts. */
interface Events {
  counts: Record<State, { meanings: number; others: number }>;
  meanings: Alert[][];
  others: Alert[][];
  /** Those by which posts can be muted. */
  fields: string[];
}

/** It has a word, or else a field and its value. */
interface Mute {
  word: string | null;
  field: string | null;
  value: string | null;
}

type Command = [name: "mark" | "mute", given: Arguments];

/** A mark or a mute, with what is said when it has been made. */
interface Decision {
  command: Command;
  done: string;
  opposite(): Decision;
}

interface Pulse {
  hasRun: boolean;
  secondsSinceCommit: number | null;
  /** It changes with the log of alerts, and with the marks and mutes. */
  alertsVersion: string;
}

/** The word in one slice, or another word that was near it. */
interface PathPoint {
  slice?: string;
  word?: string;
  x: number;
  y: number;
}

/** How the store spells what was typed. Or else why it cannot be shown, and what may have been meant. */
type Finding =
  { word: string; hasVector: boolean } | { word: null; reason: string; command?: string; near: string[] };

/** The questions that the page asks, each with the type of its rows. */
interface Rows {
  changes: DatedChange;
  cohorts: { field: string; values: string[] };
  compare: Change;
  completions: { word: string };
  drift: Change;
  event: Alert;
  events: Events;
  find: Finding;
  history: Step;
  muted: Mute;
  neighbours: Neighbours;
  path: PathPoint;
  senses: Sense;
  similarity: { slice: string; score: number };
  trending: Trend;
  uses: Passage;
}

type Arguments = Record<string, string | number | boolean>;

/** Where the page gets its answers: from the server, or from a report's recording. */
interface Source {
  overview: Overview;
  footnote: Child;
  /** Whether a word has a page. */
  covers(word: string): boolean;
  ask<Question extends keyof Rows>(question: Question, given: Arguments): Promise<Answer<Rows[Question]>>;
  /** Gives the command's notes. */
  write(command: Command): Promise<string[]>;
}

/** A view follows its address with `update`. If it cannot, that returns false and a new view is made. */
interface View {
  element: HTMLElement;
  update?(address: URLSearchParams): boolean;
  /** For a view that shows alerts, when they have changed. */
  onAlerts?(): void;
}

/** In Vega or Vega-Lite. */
type Specification = Record<string, unknown> & { encoding?: object };
type Chart = (width: number) => Specification;
/** Null for a word that has no page. */
type WordAddress = (word: string) => string | null;

/** What a figure's axis of time shows, and where a period leads. */
interface Time {
  periods: Period[];
  changes: string[];
  addressOf(slice: string, sense?: number): string;
}

interface Figure {
  title: string;
  caption: string;
  chart: Chart;
  /** What is said in its place, if it has nothing to show. */
  empty?: string | false;
  notes?: string[];
  below?: Child;
}

declare function vegaEmbed(
  element: HTMLElement,
  specification: Specification,
  options: object,
): Promise<{ view: { toSVG(): Promise<string> }; finalize(): void }>;

/** A report's data. */
interface Recording {
  overview: Overview;
  storePeriods: number;
  /** The address that the page opens on, if it is not given one. */
  start: string;
  /** Those that the report was written with, such as --by=party. */
  flags: string[];
  /** The key is the question, and then its arguments but `k` in the order of their names, one on a line. */
  answers: Record<string, Answer<unknown>>;
  /** Each covered word, with its vector in each slice that used it: signed bytes in base64. */
  words: [string, Record<string, string>][];
  /** The words that the author asked for, as they were typed and as the store spells them. */
  spellings: [string, string][];
}

type Child = Node | string | null | undefined | false | Child[];
type Attributes = Record<string, string | number>;
