import { paint } from "../lib/ansi.js";
import { ApiError, stream } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { size } from "../lib/format.js";
import { redraw } from "../lib/updates.js";

/** @import { Pen } from "../lib/ansi.js" */

/** The tab holds about this much of a log, however long it is. */
const PAGE_BYTES = 64_000;

/** Text that grows at its end and is forgotten at its start. */
class Screen {
  element = Object.assign(document.createElement("pre"), { className: "log", tabIndex: 0 });
  /** Offsets in the log. */
  start = 0;
  end = 0;
  /** @type {{element: Element, end: number}[]} */
  #blocks = [];
  #openLine = "";
  #openElement = document.createElement("div");
  #decoder = new TextDecoder();
  /** @type {Pen} */
  #pen = {};

  /** @param {number} offset */
  #clear(offset) {
    this.start = this.end = offset;
    [this.#blocks, this.#openLine, this.#pen, this.#decoder] = [[], "", {}, new TextDecoder()];
    this.element.replaceChildren(this.#openElement);
  }

  /**
   * @param {number} offset
   * @param {Uint8Array} bytes
   * @param {boolean} fresh Whether to start again though the bytes follow on.
   */
  add(offset, bytes, fresh) {
    if (fresh || offset !== this.end) this.#clear(offset);
    this.end += bytes.length;
    const text = this.#openLine + this.#decoder.decode(bytes, { stream: true });
    const whole = text.lastIndexOf("\n") + 1 || (text.length > PAGE_BYTES ? text.length : 0);
    if (whole) {
      const element = document.createElement("div");
      this.#pen = paint(element, text.slice(0, whole), this.#pen);
      this.#openElement.before(element);
      this.#blocks.push({ element, end: this.end });
    }
    this.#openLine = text.slice(whole);
    this.#openElement.replaceChildren();
    paint(this.#openElement, this.#openLine, this.#pen);
    while (this.#blocks.length > 1 && this.end - this.#blocks[0].end > PAGE_BYTES) {
      const [oldest] = this.#blocks.splice(0, 1);
      oldest.element.remove();
      this.start = oldest.end;
    }
  }
}

/** One attempt's output: its end, followed, or any earlier page. */
export class Log {
  #screen = new Screen();
  #reading = new AbortController();
  /** @type {number | null} The page's first byte; null at the end. */
  #from = null;
  #size = 0;
  #state = "loading";
  #problem = "";

  /**
   * @param {string} run
   * @param {number} attempt
   */
  constructor(run, attempt) {
    this.path = ["runs", run, "attempts", attempt, "log"];
    this.attempt = attempt;
    document.addEventListener("visibilitychange", this.#resume);
    this.#read(null);
  }

  close() {
    this.#reading.abort();
    document.removeEventListener("visibilitychange", this.#resume);
  }

  /** Reads again, if the connection broke. */
  recover() {
    if (this.#problem) this.#read(this.#from);
  }

  /** A hidden tab gives up its connection. */
  #resume = () => {
    if (this.#state === "ended") return;
    if (document.hidden) this.#reading.abort();
    else this.#read(this.#from);
  };

  /** @param {number | null} from */
  async #read(from) {
    this.#reading.abort();
    const { signal } = (this.#reading = new AbortController());
    [this.#from, this.#state, this.#problem] = [from, "loading", ""];
    const query = {
      bytes: PAGE_BYTES,
      from,
      follow: from === null && !document.hidden ? "true" : null,
    };
    try {
      for await (const { event, offset = 0, data } of stream(this.path, query, signal)) {
        if (signal.aborted) return;
        if (event === "output" && data) this.#show(offset, data);
        if (event === "end" && (from !== null || query.follow)) this.#state = "ended";
        redraw();
      }
    } catch (thrown) {
      if (!signal.aborted) this.#problem = ApiError.from(thrown).message;
      redraw();
    }
  }

  /**
   * @param {number} offset
   * @param {Uint8Array} bytes
   */
  #show(offset, bytes) {
    const { element } = this.#screen;
    const fresh = this.#state === "loading";
    const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 30;
    this.#screen.add(offset, bytes, fresh);
    this.#size = Math.max(this.#size, this.#screen.end);
    this.#state = "reading";
    if (fresh || atEnd) element.scrollTop = this.#from === null ? element.scrollHeight : 0;
  }

  #pager() {
    const { start, end } = this.#screen;
    /** @type {(name: string, from: number | null, useful: boolean) => View} */
    const button = (name, from, useful) =>
      h(
        "button.button.small",
        { "aria-disabled": !useful && "true", onclick: () => useful && this.#read(from) },
        name,
      );
    const share = (/** @type {number} */ offset) => `${Math.round((100 * offset) / this.#size)}%`;
    return h(
      "div.inline.log-pager",
      {},
      h(
        "span.muted",
        {},
        `${size(end - start)} of ${size(this.#size)}, at ${share(this.#from === null ? end : start)}`,
      ),
      button("Start", 0, start > 0),
      button("Earlier", Math.max(start - PAGE_BYTES, 0), start > 0),
      button("Later", end + PAGE_BYTES < this.#size ? end : null, this.#from !== null),
      button("End", null, this.#from !== null),
    );
  }

  view() {
    const { element, start } = this.#screen;
    const silence = { ended: "No output.", reading: "No output yet." }[this.#state];
    const remark = this.#problem || (!this.#size && silence);
    return [
      (start > 0 || this.#from !== null) && this.#pager(),
      h("div.terminal", {}, remark && h("p", {}, remark), element),
    ];
  }
}
