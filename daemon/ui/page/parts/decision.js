import { h } from "../lib/dom.js";
import { asText, localTime } from "../lib/format.js";

/**
 * How an approval ended, as a sentence.
 * @param {Step} step
 * @returns {View}
 */
export function decisionOf({ status, output, error, finished_at, reused }) {
  const { by, at, comment } = /** @type {Partial<Record<string, string>>} */ (output ?? {});
  const answers = Object.entries(/** @type {{input?: object} | null} */ (output)?.input ?? {}).map(
    ([name, value], index) => [index ? ", " : " with ", `${name} `, h("code", {}, asText(value))],
  );
  const time = at ?? finished_at;
  const on = time && [" on ", h("time", { datetime: time }, localTime(time))];
  const remark = comment ? [": ", h("q", {}, comment)] : ".";
  if (by) {
    const verb = status === "SUCCEEDED" ? "Approved" : "Rejected";
    return [
      `${verb} by `,
      h("strong", {}, by),
      on,
      answers,
      reused && ", in the earlier run",
      remark,
    ];
  }
  if (status === "CANCELLED") return ["Cancelled", on, ", with no answer."];
  if (error?.type !== "ApprovalRejectedError") return error?.message;
  // Such a rejection has only its message: "Rejected by WHO: COMMENT".
  const [who, ...said] = error.message.split(": ");
  return [who, on, said.length ? [": ", h("q", {}, said.join(": "))] : "."];
}

/** @param {Step} step */
export const questionOf = ({ asked, waiting, name }) =>
  asked || waiting?.message || `Approve ${name}?`;
