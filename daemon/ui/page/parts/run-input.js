import { h } from "../lib/dom.js";
import { isExec } from "../lib/projects.js";
import { card, command, jsonBlock } from "./basics.js";

/**
 * Of an `exec`, the daemon gives the program, and one mask for all of its arguments.
 * @param {Run} run
 */
export function inputCard({ id, flow, input }) {
  const words = isExec(flow) && /** @type {{command?: unknown} | null} */ (input)?.command;
  if (!Array.isArray(words)) return card("Input", null, jsonBlock(input, `show ${id} --json`));
  const sealed = words.length > 1;
  return card(
    "Command",
    null,
    h(
      "div.stack.pad",
      {},
      h(
        "p.inline",
        {},
        h("code", {}, String(words[0])),
        sealed && h("span.chip", {}, "arguments sealed"),
      ),
      sealed &&
        h(
          "p.muted",
          {},
          "They may hold a password. On the daemon's machine, its owner sees them with ",
          command(`show ${id}`),
        ),
    ),
  );
}
