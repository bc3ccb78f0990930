// What the list of a run's steps tells.

/** @param {Step} step */
export const isGroup = (step) => Boolean(step.progress);

/** @type {WeakMap<Step[], Map<number | null, Step[]>>} */
const indexes = new WeakMap();

/**
 * @param {Step[]} steps
 * @param {number | null} group Null for the steps at the top.
 */
export function membersOf(steps, group) {
  const index =
    indexes.get(steps) ??
    Map.groupBy(
      steps.filter(({ id }) => id),
      ({ parent }) => parent,
    );
  indexes.set(steps, index);
  return index.get(group) ?? [];
}

/**
 * The failures below a group, but for groups that only pass one on.
 * @param {Step[]} steps
 * @param {Step} group
 * @returns {Step[]}
 */
export const failuresIn = (steps, group) =>
  membersOf(steps, group.id).flatMap((member) => {
    const deeper = failuresIn(steps, member);
    return member.status === "FAILED" && !deeper.length ? member : deeper;
  });

/**
 * How a group's members stand, such as ["28 succeeded", "1 failed", "11 skipped"].
 * @param {Step[]} steps
 * @param {Step} group
 */
export function tally(steps, group) {
  const members = membersOf(steps, group.id);
  const count = (/** @type {string} */ wanted) =>
    members.filter(({ status }) => status === wanted).length;
  const unmade = Math.max((group.progress?.total ?? 0) - members.length, 0);
  const counts = {
    succeeded: count("SUCCEEDED"),
    failed: count("FAILED"),
    cancelled: count("CANCELLED"),
    skipped: count("SKIPPED") + (group.finished_at ? unmade : 0),
    "under way": members.filter((one) => !one.finished_at && one.status !== "PENDING").length,
    "to do": count("PENDING") + (group.finished_at ? 0 : unmade),
  };
  return Object.entries(counts).flatMap(([name, n]) => (n ? `${n} ${name}` : []));
}

/**
 * The step that a failed run's error names. A loop may have visited it more than once.
 * @param {Run} run
 */
export function failedStep({ status, error, steps }) {
  if (status !== "FAILED") return undefined;
  const failed = steps.filter((step) => step.status === "FAILED");
  return (
    failed.findLast(({ name }) => name === error?.step) ?? failed.find((step) => !isGroup(step))
  );
}

/**
 * The step that most needs looking at.
 * @param {Run} run
 */
export function foremostStep(run) {
  const reached = run.steps.filter((step) => step.id && step.started_at && !isGroup(step));
  const commands = reached.filter((step) => step.kind === "run" && step.attempts.length);
  return (
    failedStep(run) ??
    commands.find((step) => !step.finished_at) ??
    run.steps.find((step) => step.waiting?.pool) ??
    commands.at(-1) ??
    reached.at(-1)
  );
}

/**
 * Its `if`, where that ran, and then its attempts.
 * @param {Step} step
 */
export const attemptsOf = ({ condition, attempts }) =>
  condition ? [condition, ...attempts] : attempts;

/**
 * Its name, with the value that an item stands for.
 * @param {Step} step
 */
export const stepLabel = ({ name, item }) => (item ? `${name} ${item}` : name);
