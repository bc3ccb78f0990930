// The replies of docs/api.md and docs/triggers.md, as far as the page reads them.

type Time = string;

interface Failure {
  type: string;
  message: string;
  step?: string | null;
}

interface Span {
  started_at: Time | null;
  finished_at: Time | null;
}

interface Attempt extends Span {
  id: number;
  number: number;
  status: string;
  exit_code: number | null;
  error: Failure | null;
  child_run_id: string | null;
}

/** An approval has `question` and `message`, and a pause `signal` and `correlation`. */
interface Wait {
  question?: string;
  message?: string;
  signal?: string;
  correlation?: string;
  until: Time | null;
}

interface Step extends Span {
  id: number | null;
  parent: number | null;
  run_id: string;
  name: string;
  visit: number;
  kind: string;
  status: string;
  output: unknown;
  error: Failure | null;
  reused: boolean;
  next_attempt_at: Time | null;
  max_attempts: number;
  waiting: Wait | null;
  progress: { done: number; total: number } | null;
  child_run_id: string | null;
  attempts: Attempt[];
}

interface RunSummary extends Span {
  id: string;
  flow: string;
  project: string | null;
  folder: string | null;
  version: number;
  status: string;
  trigger: string;
  parent_id: string | null;
  retry_of: string | null;
  error: Failure | null;
  created_at: Time;
}

interface Run extends RunSummary {
  input: unknown;
  output: unknown;
  notices: string[];
  steps: Step[];
}

interface RunList {
  runs: RunSummary[];
  next: string | null;
}

interface WaitingList {
  steps: (Step & { flow: string })[];
  next: string | null;
}

interface RunLimits {
  max_concurrent_runs: number;
  max_runs_per_window: number;
  window_seconds: number;
  cooldown_seconds: number;
  key: string | null;
}

interface Budget {
  key: string | null;
  in_progress: number;
  holders: string[];
  started_in_window: number;
  last_started_at: Time | null;
  allowed: boolean;
  allowed_at: Time | null;
  refusal: string | null;
}

interface Limits {
  version: number;
  pinned: Partial<RunLimits>;
  run_limits: RunLimits;
  budgets: Budget[];
}

/** The project is null where it is unknown. */
interface FlowId {
  name: string;
  project: string | null;
}

interface FlowSummary extends FlowId {
  path: string;
  applied: boolean;
  pinned: Partial<RunLimits>;
  description: string | null;
  version: number;
  run_limits: RunLimits;
  in_flight: number;
  last_run: RunSummary | null;
}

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

interface Flow extends FlowId {
  version: number;
  definition: Definition;
  yaml?: string;
}

interface Version {
  version: number;
  current: boolean;
  created_at: Time;
  run_limits: RunLimits;
}

interface Trigger {
  id: string;
  name: string | null;
  flow: string;
  kind: "cron" | "at" | "event" | "webhook";
  cron?: string;
  at?: Time;
  event?: string;
  webhook?: string;
  timezone?: string;
  path?: string;
  status: string;
  last_run_at: Time | null;
  last_run_id: string | null;
  next_run_at: Time | null;
}

interface Delivery {
  id: number;
  created_at: Time;
  trigger_id: string | null;
  trigger_name: string | null;
  kind: string;
  flow: string | null;
  outcome: string;
  status: number;
  message: string | null;
  run_id: string | null;
  event: string | null;
  retry_at: Time | null;
  replay_of: number | null;
}

interface ErrorBody {
  code: string;
  message: string;
  fields?: Record<string, string>;
  allowed_at?: Time;
  blocking_runs?: string[];
  /** What to run in a shell instead. */
  command?: string;
}

/** A line of a stream. The page adds `data`, the bytes that follow an `output` line. */
interface StreamEvent {
  event: string;
  runs?: string[];
  offset?: number;
  bytes?: number;
  data?: Uint8Array;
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
  /** Whether a change of these runs calls for another load. Without it, every change does. */
  dependsOn?(runs: string[]): boolean;
  close?(): void;
}

interface JSON {
  rawJSON(text: string): unknown;
}
