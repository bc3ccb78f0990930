import { Action } from "../lib/action.js";
import { plainText } from "../lib/ansi.js";
import { ApiError, getFile } from "../lib/api.js";
import { size } from "../lib/format.js";
import { actionButton } from "./fields.js";
import { notice, outcomeOf } from "./notices.js";

const MOST_COPIED_BYTES = 10_000_000;
const DOWNLOAD_PATIENCE_MS = 60_000;

/** Copies and downloads the whole of a log. */
export class LogFiles {
  #action = new Action();

  /**
   * @param {(string | number)[]} path
   * @param {string} name Of the file.
   */
  constructor(path, name) {
    this.fetch = () => getFile(path, { whole: "true" });
    this.name = name;
  }

  /** @param {number} bytes */
  async #copy(bytes) {
    if (bytes > MOST_COPIED_BYTES) {
      const message = `${size(bytes)} is too much to copy. Download it, or select a part.`;
      throw new ApiError(400, { code: "too_large", message });
    }
    const file = await this.fetch();
    await navigator.clipboard.writeText(plainText(await file.text()));
    return notice("good", `Copied the whole log, ${size(file.size)}, without its colours.`);
  }

  /** A plain link could not carry the token. */
  async #download() {
    const href = URL.createObjectURL(await this.fetch());
    Object.assign(document.createElement("a"), { href, download: this.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_PATIENCE_MS);
  }

  /** @param {number} bytes The log's size. */
  buttons(bytes) {
    const action = this.#action;
    return [
      actionButton(action, "small", { onclick: () => action.run(() => this.#copy(bytes)) }, "Copy"),
      actionButton(
        action,
        "small",
        { onclick: () => action.run(() => this.#download()) },
        "Download",
      ),
    ];
  }

  outcome() {
    return outcomeOf(this.#action);
  }
}
