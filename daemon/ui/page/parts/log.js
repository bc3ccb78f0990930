import { ApiError, stream } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { size } from "../lib/format.js";
import { LogScreen, PAGE_BYTES, wholeLines } from "../lib/log-screen.js";
import { href } from "../lib/route.js";
import { redraw } from "../lib/updates.js";
import { LogFiles } from "./log-files.js";
import { LogSearch } from "./log-search.js";

/** @import { Excerpt } from "../lib/log-screen.js" */

/** A phone has little room for them. */
let showsTimes = matchMedia("(width >= 720px)").matches;

function switchTimes() {
  showsTimes = !showsTimes;
  redraw();
}

/** One attempt's output: its end, followed, or any other page. */
export class Log {
  #screen;
  #files;
  #search;
  #following = new AbortController();
  #paging = new AbortController();
  /** Whether the screen is to show what comes. */
  #atEnd = true;
  #size = 0;
  /** @type {"loading" | "live" | "ended"} */
  #state = "loading";
  #problem = "";
  /** @type {string | undefined} The offset that the address names. */
  #asked;
  /** @type {number | null} An offset in the marked line. */
  #marked = null;
  #sought = "";

  /**
   * @param {Step} step
   * @param {Attempt} attempt
   */
  constructor({ id, run_id, name }, attempt) {
    this.attempt = attempt.id;
    this.path = ["runs", run_id, "attempts", attempt.id, "log"];
    const link = href(["runs", run_id], { step: id, attempt: attempt.id });
    this.#screen = new LogScreen((offset) => `${link}&at=${offset}`);
    this.#files = new LogFiles(this.path, `${run_id}-${name}-${attempt.number}.log`);
    this.#search = new LogSearch({ run: run_id, attempt: attempt.id }, (offset, text) => {
      this.#sought = text;
      this.mark(offset);
    });
    document.addEventListener("visibilitychange", this.#resume);
    this.#follow();
  }

  close() {
    this.#following.abort();
    this.#paging.abort();
    this.#search.close();
    document.removeEventListener("visibilitychange", this.#resume);
  }

  /** Reads again, if the connection broke. */
  recover() {
    if (this.#problem) this.#follow();
  }

  /** A hidden tab gives up its connection. */
  #resume = () => {
    if (this.#state === "ended") return;
    if (document.hidden) this.#following.abort();
    else this.#follow();
  };

  /** Whether the reader has left the end, or has selected something. */
  isBeingRead() {
    const { element } = this.#screen;
    const selection = getSelection();
    const selecting = selection?.type === "Range" && element.contains(selection.anchorNode);
    const below = element.scrollHeight - element.scrollTop - element.clientHeight;
    return !this.#atEnd || this.#marked !== null || selecting || below > 30;
  }

  /**
   * @param {import("../lib/route.js").Query} query
   * @param {AbortSignal} signal
   * @param {(excerpt: Excerpt) => void} take
   */
  async #read(query, signal, take) {
    this.#problem = "";
    const events = stream(this.path, { ...query, times: "true" }, signal);
    try {
      for await (const { event, offset = 0, line = 1, times, data } of events) {
        if (signal.aborted) return;
        if (event === "output" && data) {
          this.#size = Math.max(this.#size, offset + data.length);
          take({ offset, line, data, times });
        }
        if (event === "end" && query.follow) this.#state = "ended";
        redraw();
      }
    } catch (thrown) {
      if (!signal.aborted) this.#problem = ApiError.from(thrown).message;
      redraw();
    }
  }

  /** It goes on while another page shows, so that the log's size stays true. */
  #follow() {
    this.#following.abort();
    const { signal } = (this.#following = new AbortController());
    const query = { bytes: PAGE_BYTES, follow: document.hidden ? null : "true" };
    this.#read(query, signal, (excerpt) => this.#showTail(excerpt));
  }

  /** @param {Excerpt} excerpt */
  #showTail(excerpt) {
    const screen = this.#screen;
    const fresh = this.#state === "loading";
    if (fresh) this.#state = "live";
    if (!this.#atEnd) return;
    const held = !fresh && this.isBeingRead();
    const follows = !fresh && excerpt.offset <= screen.end && !screen.isOverfull;
    const news = excerpt.data.subarray(screen.end - excerpt.offset);
    // A burst is cheaper to start afresh from, and a reader is better left with a still page.
    if (follows && news.length < PAGE_BYTES / 8) screen.append(news, excerpt.times);
    else if (held) this.#atEnd = false;
    else screen.replace(wholeLines(excerpt, Infinity, 1, false));
    if (held) return;
    screen.trim();
    screen.element.scrollTop = screen.element.scrollHeight;
  }

  #showEnd = () => {
    this.#paging.abort();
    [this.#atEnd, this.#marked, this.#state] = [true, null, "loading"];
    this.#follow();
  };

  /**
   * Shows the page around an offset.
   * @param {number} offset
   * @param {number} place Of its line in the box: 0 is the top, and 1 the bottom.
   */
  async #showAround(offset, place) {
    const screen = this.#screen;
    this.#paging.abort();
    const { signal } = (this.#paging = new AbortController());
    this.#atEnd = false;
    const from = Math.max(offset - Math.floor((PAGE_BYTES - 1) * place), 0);
    await this.#read({ from, bytes: PAGE_BYTES }, signal, (excerpt) => {
      screen.replace(wholeLines(excerpt, offset, place, excerpt.data.length === PAGE_BYTES));
      this.#scrollTo(offset, place);
    });
  }

  /**
   * @param {number} offset
   * @param {number} place
   */
  #scrollTo(offset, place) {
    const { element } = this.#screen;
    this.#screen.mark(this.#marked, this.#sought);
    const line = this.#screen.lineAt(offset);
    if (!line) return;
    const room = Math.max(element.clientHeight - line.offsetHeight, 0);
    element.scrollTop = line.offsetTop - room * place;
  }

  /**
   * Marks the line that holds an offset, and brings it into view.
   * @param {number | null} offset
   */
  async mark(offset) {
    this.#marked = offset;
    if (offset === null) return this.#screen.mark(null, "");
    const { element } = this.#screen;
    const line = this.#screen.lineAt(offset);
    if (!line) return this.#showAround(offset, 0.5);
    this.#paging.abort();
    const place = (line.offsetTop - element.scrollTop) / (element.clientHeight - line.offsetHeight);
    this.#scrollTo(offset, place >= 0 && place <= 1 ? place : 0.5);
  }

  /** @param {string | undefined} offset From the address. */
  goTo(offset) {
    if (offset === this.#asked) return;
    this.#asked = offset;
    if (/^\d{1,15}$/.test(offset ?? "")) this.mark(Number(offset));
  }

  #pager() {
    const { start, end } = this.#screen;
    const behind = end < this.#size;
    /** @type {(name: string, useful: boolean, turn: () => void) => View} */
    const button = (name, useful, turn) =>
      h(
        "button.button.small",
        { "aria-disabled": !useful && "true", onclick: () => useful && turn() },
        name,
      );
    const paged = start > 0 || behind;
    const paused = this.#state === "live" && this.isBeingRead();
    const share = `${Math.round((100 * end) / this.#size)}%`;
    const extent = paged
      ? `${size(end - start)} of ${size(this.#size)}, at ${share}`
      : size(this.#size);
    return h(
      "div.inline.log-pager",
      {},
      h("span.muted", {}, extent),
      paged && [
        button("Start", start > 0, () => this.#showAround(0, 0)),
        button("Earlier", start > 0, () => this.#showAround(start - 1, 1)),
        button("Later", behind, () => this.#showAround(end, 0)),
      ],
      (paged || paused) && button(paused ? "Follow" : "End", this.isBeingRead(), this.#showEnd),
    );
  }

  view() {
    const silence = { ended: "No output.", live: "No output yet.", loading: "" }[this.#state];
    const remark = this.#problem || (!this.#size && silence);
    return [
      h(
        "div.inline.log-tools",
        {},
        this.#search.view(),
        h(
          "button.button.small",
          { "aria-pressed": String(showsTimes), onclick: switchTimes },
          "Times",
        ),
        this.#files.buttons(this.#size),
      ),
      h(
        "div.terminal",
        { class: showsTimes && "timed" },
        remark && h("p", {}, remark),
        this.#screen.element,
      ),
      this.#pager(),
      h("div.log-outcome", {}, this.#files.outcome()),
    ];
  }
}
