import { parseJson } from "../lib/api.js";
import { h, valueOf } from "../lib/dom.js";
import { asText } from "../lib/format.js";
import { field, select } from "./fields.js";
import { refuseMask, secretControl } from "./secrets.js";

/** @import { Action } from "../lib/action.js" */
/** @typedef {Record<string, DeclaredInput>} Inputs */

/** Starts the value of each option, so that an empty choice differs from no choice. */
const CHOSEN = "=";

/** @param {DeclaredInput} input */
const choicesOf = (input) =>
  input.secret ? undefined : (input.enum ?? (input.type === "boolean" ? [true, false] : undefined));

/**
 * A text area keeps pasted lines, which a one-line field would join. Enter still submits,
 * where that can mean only one thing.
 * @param {KeyboardEvent} event
 */
function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  const { form } = /** @type {HTMLTextAreaElement} */ (event.target);
  if (form?.querySelectorAll("button.acts").length === 1) form.requestSubmit();
}

/**
 * What is not JSON goes as text, for the daemon to refuse.
 * @param {string} text
 */
function parsedIfJson(text) {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

/** The fields for declared inputs. A value that one shows is changed only by the user. */
export class InputFields {
  /** @type {Map<string, string | undefined>} */
  #shown = new Map();

  /**
   * @param {string} scope
   * @param {string} [prefix] Of each field's name, where the form has others.
   */
  constructor(scope, prefix = "") {
    this.scope = scope;
    this.prefix = prefix;
  }

  /**
   * @param {string} name
   * @param {DeclaredInput} input
   */
  #control(name, input) {
    const usual = input.default ?? undefined;
    if (!this.#shown.has(name)) this.#shown.set(name, asText(usual));
    const shown = this.#shown.get(name);
    const choices = choicesOf(input)?.map(asText);
    if (choices) {
      // One that is no longer allowed stays chosen, for the daemon to refuse.
      const all = shown === undefined || choices.includes(shown) ? choices : [...choices, shown];
      const options = all.map((text) => [CHOSEN + text, text || "(empty)"]);
      const blank = usual === undefined || shown === undefined ? [["", "Choose…"]] : [];
      const onchange = (/** @type {Event} */ event) =>
        this.#shown.set(name, valueOf(event) ? valueOf(event).slice(1) : undefined);
      return select([...blank, ...options], shown === undefined ? "" : CHOSEN + shown, {
        onchange,
      });
    }
    const oninput = (/** @type {Event} */ event) => this.#shown.set(name, valueOf(event));
    const props = { ".value": shown ?? "", oninput };
    if (input.type === "string")
      return h("textarea", { ...props, rows: 1, onkeydown: submitOnEnter });
    const placeholder = asText(usual) ?? { array: "[ ]", object: "{ }" }[String(input.type)];
    const structured = input.type === "array" || input.type === "object";
    return h(structured ? "textarea" : "input", { ...props, placeholder });
  }

  /**
   * @param {Action} action
   * @param {Inputs} inputs
   */
  view(action, inputs) {
    const required = (/** @type {[string, DeclaredInput]} */ [, input]) => (input.required ? 1 : 0);
    const sorted = Object.entries(inputs).sort((a, b) => required(b) - required(a));
    return sorted.map(([name, input]) => {
      const traits = [input.type, input.required && "required", input.secret && "secret"];
      const label = [name, h("span.muted", {}, ` ${traits.filter(Boolean).join(", ")}`)];
      const own = this.prefix + name;
      return field(
        action,
        { name: own, reportedAs: name, label, hint: input.description, scope: this.scope },
        input.secret
          ? secretControl(action, own, input.type === "string")
          : this.#control(name, input),
      );
    });
  }

  /**
   * The texts that the daemon reads as their declared types. What is left out gets its default.
   * @param {Inputs} inputs
   * @param {Record<string, string>} values Of the form.
   */
  texts(inputs, values) {
    const given = Object.entries(inputs).flatMap(([name, input]) => {
      const text = values[this.prefix + name];
      if (input.secret) refuseMask(values, this.prefix + name);
      if (choicesOf(input)) return text ? [[name, text.slice(CHOSEN.length)]] : [];
      const emptied = input.type === "string" && !input.secret && input.default;
      return text || emptied ? [[name, text]] : [];
    });
    return Object.fromEntries(given);
  }

  /**
   * The same as values, where the daemon takes no texts.
   * @param {Inputs} inputs
   * @param {Record<string, string>} values
   */
  typed(inputs, values) {
    const texts = Object.entries(this.texts(inputs, values));
    return Object.fromEntries(
      texts.map(([name, text]) => [
        name,
        inputs[name].type === "string" ? text : parsedIfJson(text),
      ]),
    );
  }
}
