// The token is kept in local storage, which belongs to one port. A cookie would go to every
// program that listens on this machine's loopback.

import { amendAddress, followAddress } from "./route.js";

export const token = () => localStorage.getItem("token");

/** Moves a token out of the address, so that what is copied from there grants nothing. */
export function takeTokenFromAddress() {
  const given = followAddress().query.token;
  if (!given) return false;
  localStorage.setItem("token", given);
  amendAddress({ token: null });
  return true;
}
