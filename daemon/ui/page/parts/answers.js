import { get, nullIfGone } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { asText } from "../lib/format.js";
import { flowOfRun, listFlows, tellingOriginOfRun } from "../lib/projects.js";
import { redraw } from "../lib/updates.js";
import { AnswerCard } from "./answer-card.js";
import { jsonBlock, runLink } from "./basics.js";
import { flowLink, originLine } from "./projects.js";

const PAGE = 50;
/** An input that is longer than this, as JSON, is folded. */
const MOST_INPUT_LETTERS = 240;

/** @param {Omit<Run, "steps">} run */
function inputOf({ id, input }) {
  const entries = Object.entries(input ?? {});
  if (JSON.stringify(entries).length > MOST_INPUT_LETTERS) {
    return h("details.given", {}, h("summary", {}, "Input"), jsonBlock(input, `show ${id} --json`));
  }
  const pairs = entries.map(([name, value]) =>
    h("span", {}, `${name} `, h("code", {}, asText(value))),
  );
  return pairs.length > 0 && h("p.inline.given", {}, pairs);
}

/**
 * The cards of the steps that wait on one page. None moves while the page is open: a new one goes
 * below, and one that has ended stays until it is cleared.
 */
export class Answers {
  /** @type {Map<Step["id"], AnswerCard>} */
  #cards = new Map();
  /** @type {FlowSummary[]} */
  #flows = [];
  /** @type {Set<AnswerCard>} Those that newer ones pushed off the page, and that still wait. */
  #unchanged = new Set();
  /** @type {WaitingList["next"]} Where the next page begins. */
  next = null;

  /** @param {number} room How many to show before more are asked for. */
  constructor(room = Infinity) {
    this.room = room;
  }

  get isEmpty() {
    return this.#cards.size === 0;
  }

  /** @param {string[] | null} runs */
  noteChange(runs) {
    for (const card of this.#unchanged) {
      if (!runs || runs.includes(card.run.id)) this.#unchanged.delete(card);
    }
  }

  /** @param {import("../lib/route.js").Query} query */
  async load(query) {
    /** @type {WaitingList} */
    const { steps, next } = await get(["waiting"], { ...query, limit: PAGE });
    const fresh = steps.filter(({ id }) => !this.#cards.has(id)).reverse();
    const missing = [...this.#cards.values()].filter(
      (card) =>
        card.isOpen && !this.#unchanged.has(card) && !steps.some(({ id }) => id === card.step.id),
    );
    for (const card of missing) this.#unchanged.add(card);
    const ids = new Set([...fresh, ...missing.map(({ step }) => step)].map(({ run_id }) => run_id));
    /** @type {(Run | null)[]} */
    const runs = await Promise.all([...ids].map((id) => get(["runs", id]).catch(nullIfGone)));
    if (fresh.length) this.#flows = await listFlows();

    const runOf = (/** @type {Step} */ step) => runs.find((run) => run?.id === step.run_id);
    for (const card of missing) {
      card.update(runOf(card.step)?.steps.find(({ id }) => id === card.step.id));
    }
    for (const step of fresh) {
      const run = runOf(step);
      if (run && !this.#cards.has(step.id)) this.#cards.set(step.id, new AnswerCard(step, run));
    }
    this.next = next;
  }

  /** @param {AnswerCard} card */
  #origin({ run }) {
    const runs = [...this.#cards.values()].map((card) => card.run);
    return [
      flowLink(flowOfRun(run, this.#flows)),
      runLink(run.id, { "data-row": true }),
      run.parent_id && h("span.muted", {}, "child of ", runLink(run.parent_id)),
      originLine(tellingOriginOfRun(run, runs, this.#flows)),
    ];
  }

  /** @param {string} [ownRun] The run that the page is about. */
  view(ownRun) {
    const cards = [...this.#cards.values()];
    const unseen = cards.slice(this.room).filter((card) => card.isOpen).length;
    const button = (/** @type {string} */ label, /** @type {() => void} */ change) =>
      h("button.button.small", { key: label, onclick: () => (change(), redraw()) }, label);
    const clear = () => {
      for (const card of cards) if (!card.isOpen) this.#cards.delete(card.step.id);
    };
    const footer = [
      unseen > 0 && button(`Show ${unseen} more`, () => (this.room = Infinity)),
      cards.some((card) => !card.isOpen) && button("Clear the answered", clear),
      ownRun && this.next && h("span.muted", {}, "More are waiting. They appear as these end."),
    ];
    return [
      cards
        .slice(0, this.room)
        .map((card) => card.view(card.run.id !== ownRun && this.#origin(card), inputOf(card.run))),
      footer.some(Boolean) && h("div.inline", {}, footer),
    ];
  }
}
