import { address, currentOrg } from "./route.js";
import { token } from "./session.js";
import { sleep } from "./updates.js";

/** @import { Query } from "./route.js" */

export class ApiError extends Error {
  /**
   * @param {number} status 0 where no reply came.
   * @param {ErrorBody} body
   */
  constructor(status, body) {
    super(body.message);
    this.status = status;
    this.body = body;
  }

  /** @param {unknown} error */
  static from(error) {
    if (error instanceof ApiError) return error;
    return new ApiError(500, { code: "page_failed", message: String(error) });
  }
}

function unreachable() {
  return new ApiError(0, { code: "unreachable", message: "flowd does not answer." });
}

/** @returns {never} */
function brokeOff() {
  throw unreachable();
}

/**
 * @param {(string | number)[]} path
 * @param {Query | undefined} query
 * @param {RequestInit & {headers?: Record<string, string>}} options
 */
async function request(path, query, options) {
  const headers = {
    ...options.headers,
    Authorization: `Bearer ${token() ?? ""}`,
    "X-Flow-Org": encodeURIComponent(currentOrg()),
  };
  const prepared = new Request(`/v1${address(path, query)}`, { ...options, headers });
  const reply = await fetch(prepared).catch(brokeOff);
  if (!reply.ok) throw new ApiError(reply.status, (await reply.json()).error);
  return reply;
}

/**
 * Keeps the digits of an integer that a JavaScript number would round.
 * @param {string} _key
 * @param {unknown} value
 * @param {{source: string}} [context]
 */
function keepDigits(_key, value, context) {
  const rounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return rounded && context ? JSON.rawJSON(context.source) : value;
}

/**
 * @param {string} text
 * @returns {any}
 */
export const parseJson = (text) => JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);

/**
 * @param {(string | number)[]} path What follows /v1, unescaped.
 * @param {Query} [query]
 * @param {AbortSignal} [signal]
 */
export async function get(path, query, signal) {
  return parseJson(await (await request(path, query, { signal })).text().catch(brokeOff));
}

/**
 * Handles a failure that only means "it is gone".
 * @param {unknown} thrown
 */
export function nullIfGone(thrown) {
  if (ApiError.from(thrown).status === 404) return null;
  throw thrown;
}

/**
 * @param {(string | number)[]} path
 * @param {Query} query
 */
export const getFile = async (path, query) =>
  (await request(path, query, {})).blob().catch(brokeOff);

/** For this long, the same request again counts as a resend of one whose reply was lost. */
const RESEND_WITHIN_MS = 10 * 60_000;
const RESEND_DELAYS_MS = [200, 1000];

/** @type {Map<string, string>} The ids of requests that got no reply, by what they asked. */
const unanswered = new Map();

/**
 * A write. It has an id, which makes the daemon carry it out once however often it is sent.
 * @param {string} method
 * @param {(string | number)[]} path
 * @param {object} [content]
 * @param {Query} [query]
 */
export async function send(method, path, content = {}, query = {}) {
  const body = JSON.stringify(content);
  const asked = [currentOrg(), method, address(path, query), body].join(" ");
  const id = unanswered.get(asked) ?? crypto.randomUUID();
  unanswered.delete(asked);
  const options = { method, body, headers: { "X-Flow-Request-Id": id } };
  for (const delay of [0, ...RESEND_DELAYS_MS]) {
    if (delay) await sleep(delay);
    try {
      return parseJson(await (await request(path, query, options)).text().catch(brokeOff));
    } catch (thrown) {
      if (ApiError.from(thrown).status !== 0) throw thrown;
    }
  }
  unanswered.set(asked, id);
  setTimeout(() => unanswered.get(asked) === id && unanswered.delete(asked), RESEND_WITHIN_MS);
  const message =
    "No reply came from flowd, so this may have been done. " +
    "Trying again from this page does not do it twice.";
  throw new ApiError(0, { code: "unreachable", message });
}

/**
 * The events of a stream, as they come.
 * @param {(string | number)[]} path
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<StreamEvent>}
 */
export async function* stream(path, query, signal) {
  const { body } = await request(path, query, { signal });
  if (!body) throw unreachable();
  const reader = body.getReader();

  let unread = new Uint8Array();
  for (;;) {
    const { value } = await reader.read().catch(brokeOff);
    if (!value) return;
    const joined = new Uint8Array(unread.length + value.length);
    joined.set(unread);
    joined.set(value, unread.length);
    unread = joined;
    for (let end; (end = unread.indexOf(10) + 1);) {
      /** @type {StreamEvent} */
      const event = JSON.parse(new TextDecoder().decode(unread.subarray(0, end)));
      const size = end + (event.bytes ?? 0);
      if (unread.length < size) break;
      yield { ...event, data: unread.subarray(end, size) };
      unread = unread.subarray(size);
    }
  }
}
