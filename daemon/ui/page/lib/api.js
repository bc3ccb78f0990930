import { address, currentOrg } from "./route.js";
import { token } from "./session.js";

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

/**
 * @param {(string | number)[]} path
 * @param {Query | undefined} query
 * @param {RequestInit} options
 */
async function request(path, query, options) {
  const headers = {
    Authorization: `Bearer ${token() ?? ""}`,
    "X-Flow-Org": encodeURIComponent(currentOrg()),
  };
  const prepared = new Request(`/v1${address(path, query)}`, { ...options, headers });
  const reply = await fetch(prepared).catch(() => Promise.reject(unreachable()));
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
 */
export async function get(path, query) {
  return parseJson(await (await request(path, query, {})).text());
}

/**
 * @param {string} method
 * @param {(string | number)[]} path
 * @param {object} [body]
 * @param {Query} [query]
 */
export async function send(method, path, body = {}, query = {}) {
  const reply = await request(path, query, { method, body: JSON.stringify(body) });
  return parseJson(await reply.text());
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
    const { value } = await reader.read().catch(() => Promise.reject(unreachable()));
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
