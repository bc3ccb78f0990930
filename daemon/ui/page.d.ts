// The page's types. Those of replies are in api.d.ts, which `npm run types` makes from
// docs/openapi.yaml.

type Attempt = import("./api.js").Attempt;
type Budget = import("./api.js").Budget;
type Delivery = import("./api.js").Delivery;
type Drain = import("./api.js").Drain;
type ErrorBody = import("./api.js").ErrorBody;
type FlowSummary = import("./api.js").FlowSummary;
type Lease = import("./api.js").Lease;
type Limits = import("./api.js").Limits;
type LogMatches = { matches: import("./api.js").LogMatch[]; more: boolean };
type Pool = import("./api.js").Pool;

type Run = import("./api.js").Run;
type RunLimits = import("./api.js").RunLimits;
type RunList = import("./api.js").RunList;
type RunSummary = import("./api.js").RunSummary;
type Stats = import("./api.js").Stats;
type Step = import("./api.js").Step;
type Trigger = import("./api.js").Trigger;
type Version = import("./api.js").Version;
type WaitingList = import("./api.js").WaitingList;

type Time = import("./api.js").Time;
type Failure = NonNullable<import("./api.js").Failure>;
type Wait = NonNullable<Step["waiting"]>;
type RecentRun = NonNullable<FlowSummary["recent_runs"]>[number];
type QueuePage = { requests: import("./api.js").Queued[]; next: number | null };
type Span = Pick<Step, "started_at" | "finished_at">;
type FlowId = Pick<FlowSummary, "name" | "project">;
type Flow = import("./api.js").StoredFlow & { definition: Definition };

/** A line of a stream. The page adds `data`, the bytes that follow an `output` line. */
type StreamEvent = import("./api.js").EventLine & { data?: Uint8Array };

// A flow's definition, as far as the page reads it.

interface DeclaredInput {
  type: string;
  required?: boolean;
  secret?: boolean;
  description?: string;
  default?: unknown;
  enum?: unknown[];
}

interface DeclaredStep {
  name: string;
  needs?: string[];
  parallel?: DeclaredStep[];
  for_each?: unknown;
}

interface Definition {
  description?: string;
  inputs?: Record<string, DeclaredInput>;
  steps?: DeclaredStep[];
  finally?: DeclaredStep[];
}

// The page's own types.

interface Tag {
  name: string;
  props: Record<string, unknown>;
  children: View[];
}

/** What to show. A string is always text. */
type View = Tag | Node | string | number | false | null | undefined | View[];

interface Route {
  path: string[];
  query: Record<string, string>;
}

/** A page lives for as long as the path, the organization and a flow's project stay the same. */
interface Page {
  title: string;
  /** Fetches all that the page shows, and gives the function that shows it. */
  load(query: Route["query"]): Promise<() => View>;
  /** Whether a change of these runs, or with null of anything, calls for a load. By default, yes. */
  noteChange?(runs: string[] | null): boolean;
  close?(): void;
}

interface JSON {
  rawJSON(text: string): unknown;
}
