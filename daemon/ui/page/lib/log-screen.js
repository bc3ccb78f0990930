import { paint } from "./ansi.js";

/** @import { Pen } from "./ansi.js" */
/** @typedef {{start: number, element: HTMLElement, time: Time | undefined}} Line */
/** @typedef {StreamEvent["times"]} Times When the bytes from each offset on were printed. */
/**
 * @typedef {object} Excerpt
 * @property {number} offset
 * @property {number} line The number of the one that holds its first byte.
 * @property {Uint8Array} data
 * @property {Times} times
 */

/** The tab holds about this much of a log, however long it is. */
export const PAGE_BYTES = 64_000;
export const PAGE_LINES = 1000;

const NEWLINE = 10;
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

/**
 * Where each line begins.
 * @param {Uint8Array} data
 */
function lineStarts(data) {
  const starts = data.length ? [0] : [];
  for (let at = 0; (at = data.indexOf(NEWLINE, at) + 1) && at < data.length;) starts.push(at);
  return starts;
}

/**
 * A page of whole lines. Only a line that is too long for one is cut.
 * @param {Excerpt} excerpt Unless it is the log's start, its first line may lack its beginning.
 * @param {number} wanted An offset in the line to keep.
 * @param {number} place Of that line in the page: 0 is first, and 1 last.
 * @param {boolean} goesOn Whether the log does, so that the last line may lack its end.
 * @returns {Excerpt}
 */
export function wholeLines({ offset, line, data, times }, wanted, place, goesOn) {
  const starts = lineStarts(data);
  const kept = starts.findLastIndex((start) => offset + start <= wanted);
  const cut = goesOn && data.at(-1) !== NEWLINE && kept < starts.length - 1;
  const last = starts.length - (cut ? 1 : 0);
  const first = Math.max(
    offset > 0 && kept > 0 ? 1 : 0,
    Math.min(kept - Math.floor((PAGE_LINES - 1) * place), last - PAGE_LINES),
  );
  const [from = 0, to] = [starts[first], starts[Math.min(first + PAGE_LINES, last)]];
  return { offset: offset + from, line: line + first, data: data.subarray(from, to), times };
}

/**
 * @param {string} text
 * @param {Element} element
 */
function* rangesOf(text, element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode());) {
    const own = node.textContent?.toLowerCase() ?? "";
    for (let at = 0; (at = own.indexOf(text.toLowerCase(), at)) >= 0; at += text.length) {
      const [startContainer, endContainer] = [node, node];
      yield new StaticRange({
        startContainer,
        endContainer,
        startOffset: at,
        endOffset: at + text.length,
      });
    }
  }
}

/** A stretch of a log, as numbered lines. It grows at its end, and is forgotten at its start. */
export class LogScreen {
  element = Object.assign(document.createElement("div"), { className: "log", tabIndex: 0 });
  /** Offsets in the log. */
  start = 0;
  end = 0;
  /** @type {Line[]} */
  #lines = [];
  #nextNumber = 1;
  /** The bytes of a last line that has no end yet. */
  #open = new Uint8Array();
  /** @type {Pen} */
  #pen = {};

  /** @param {(offset: number) => string} linkTo */
  constructor(linkTo) {
    this.linkTo = linkTo;
  }

  get isOverfull() {
    return this.#lines.length > 2 * PAGE_LINES || this.end - this.start > 2 * PAGE_BYTES;
  }

  /** @param {Excerpt} excerpt */
  replace(excerpt) {
    this.start = this.end = excerpt.offset;
    [this.#lines, this.#open, this.#pen] = [[], new Uint8Array(), {}];
    this.#nextNumber = excerpt.line;
    this.element.replaceChildren();
    this.append(excerpt.data, excerpt.times);
  }

  /**
   * @param {Uint8Array} bytes Those that follow `end`.
   * @param {Times} times
   */
  append(bytes, times = []) {
    if (!bytes.length) return;
    const reopened = this.#open.length ? this.#lines.pop() : undefined;
    reopened?.element.remove();
    const base = this.end - this.#open.length;
    const data = new Uint8Array(this.#open.length + bytes.length);
    data.set(this.#open);
    data.set(bytes, this.#open.length);
    this.end += bytes.length;
    this.#open = new Uint8Array();
    const starts = lineStarts(data);
    starts.forEach((at, index) => {
      const printed = times.findLast(({ offset }) => offset <= base + at)?.time;
      this.#addLine(
        base + at,
        data.slice(at, starts[index + 1]),
        (at === 0 && reopened?.time) || printed,
      );
    });
    this.element.style.setProperty("--digits", `${String(this.#nextNumber).length}ch`);
  }

  /**
   * @param {number} start
   * @param {Uint8Array<ArrayBuffer>} bytes
   * @param {Time | undefined} time
   */
  #addLine(start, bytes, time) {
    const ended = bytes.at(-1) === NEWLINE;
    // Streaming holds back a character of which only a part has come.
    const text = new TextDecoder().decode(ended ? bytes.subarray(0, -1) : bytes, {
      stream: !ended,
    });
    const link = Object.assign(document.createElement("a"), {
      href: this.linkTo(start),
      tabIndex: -1,
    });
    link.dataset.number = String(this.#nextNumber);
    if (time) [link.dataset.time, link.title] = [CLOCK.format(Date.parse(time)), time];
    const words = document.createElement("span");
    const pen = paint(words, text, this.#pen);
    if (ended) words.append("\n");
    const element = document.createElement("div");
    element.append(link, words);
    this.element.append(element);
    this.#lines.push({ start, element, time });
    if (ended) [this.#pen, this.#nextNumber] = [pen, this.#nextNumber + 1];
    else this.#open = bytes;
  }

  /** Forgets all but the last page. */
  trim() {
    const lines = this.#lines;
    const stays = lines.findIndex(({ start }) => this.end - start <= PAGE_BYTES);
    const count = Math.max(stays < 0 ? lines.length - 1 : stays, lines.length - PAGE_LINES);
    for (const { element } of lines.splice(0, count)) element.remove();
    this.start = lines[0]?.start ?? this.start;
  }

  /**
   * Marks the line that holds an offset, and a text within it.
   * @param {number | null} offset
   * @param {string} text
   */
  mark(offset, text) {
    this.element.querySelector(".marked")?.classList.remove("marked");
    const line = this.lineAt(offset ?? Infinity);
    line?.classList.add("marked");
    CSS.highlights?.set("found", new Highlight(...(line && text ? rangesOf(text, line) : [])));
  }

  /**
   * The line that holds an offset, if it is here.
   * @param {number} offset
   */
  lineAt(offset) {
    const line = this.#lines.findLast(({ start }) => start <= offset);
    return offset < this.end ? line?.element : undefined;
  }
}
