import { ApiError, get } from "../lib/api.js";
import { h, valueOf } from "../lib/dom.js";
import { redraw } from "../lib/updates.js";

const MATCHES_AT_ONCE = 1000;
const TYPING_PAUSE_MS = 200;

/** Finds text in the whole of an attempt's log. The daemon does the reading. */
export class LogSearch {
  #text = "";
  /** @type {number[]} The offsets of the matching lines, as far as they are known. */
  #offsets = [];
  #more = false;
  #index = 0;
  #problem = "";
  #busy = false;
  #timer = 0;
  #asking = new AbortController();

  /**
   * @param {{run: string, attempt: number}} log
   * @param {(offset: number | null, text: string) => void} show Gets null where there is no match.
   */
  constructor(log, show) {
    this.log = log;
    this.show = show;
  }

  close() {
    clearTimeout(this.#timer);
    this.#asking.abort();
  }

  /**
   * Adds the next matches. False where that failed, or another search has begun.
   * @param {number} limit
   */
  async #extend(limit) {
    this.close();
    const { signal } = (this.#asking = new AbortController());
    const from = (this.#offsets.at(-1) ?? -1) + 1;
    const query = {
      ...this.log,
      grep: this.#text,
      fixed: "true",
      ignore_case: "true",
      from,
      limit,
    };
    this.#busy = true;
    /** @type {LogMatches | ApiError} */
    const found = await get(["logs"], query, signal).catch(ApiError.from);
    if (signal.aborted) return false;
    this.#busy = false;
    this.#problem = found instanceof ApiError ? found.message : "";
    if (!(found instanceof ApiError)) {
      this.#offsets.push(...found.matches.map(({ line_offset }) => line_offset));
      this.#more = found.more;
    }
    redraw();
    return !this.#problem;
  }

  /** @param {number} index */
  #goTo(index) {
    this.#index = index;
    this.show(this.#offsets[index] ?? null, this.#text);
    redraw();
  }

  /** The first match shows before the rest are counted. */
  async #begin() {
    if (!this.#text) return this.#goTo(0);
    if (!(await this.#extend(1))) return;
    this.#goTo(0);
    if (this.#more) await this.#extend(MATCHES_AT_ONCE - 1);
  }

  /** @param {Event} event */
  #type = (event) => {
    this.close();
    [this.#text, this.#offsets, this.#more, this.#problem] = [valueOf(event), [], false, ""];
    this.#busy = Boolean(this.#text);
    this.#timer = setTimeout(() => this.#begin(), TYPING_PAUSE_MS);
    redraw();
  };

  /** After the last known match it asks again, as the log may have grown. */
  #next = async () => {
    const known = this.#offsets.length;
    if (!known) return this.#begin();
    if (this.#index + 1 === known && !(await this.#extend(MATCHES_AT_ONCE))) return;
    this.#goTo((this.#index + 1) % this.#offsets.length);
  };

  #previous = () => {
    if (this.#index > 0) this.#goTo(this.#index - 1);
    else if (!this.#more && this.#offsets.length) this.#goTo(this.#offsets.length - 1);
  };

  #count() {
    const known = this.#offsets.length;
    if (known) return `${this.#index + 1} of ${known}${this.#more ? "+" : ""}`;
    return this.#busy ? "Searching…" : this.#text && "No match";
  }

  view() {
    const onkeydown = (/** @type {KeyboardEvent} */ { key, shiftKey }) => {
      if (key === "Enter") (shiftKey ? this.#previous : this.#next)();
    };
    const label = "Search the log";
    const box = { type: "search", name: "find", placeholder: label, "aria-label": label };
    /** @type {(name: string, onclick: () => void) => View} */
    const button = (name, onclick) => h("button.button.small", { onclick }, name);
    return h(
      "div.inline.log-search",
      { key: this.log.attempt, role: "search" },
      h("input", { ...box, oninput: this.#type, onkeydown }),
      this.#offsets.length > 0 && [button("Previous", this.#previous), button("Next", this.#next)],
      h("span.muted", { "aria-live": "polite" }, this.#problem || this.#count()),
    );
  }
}
