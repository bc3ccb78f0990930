import { h, valueOf } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { SECTIONS } from "../lib/keys.js";
import { currentOrg, currentRoute, go, href } from "../lib/route.js";
import { token } from "../lib/session.js";
import { empty, linkBar } from "./basics.js";
import { select } from "./fields.js";
import { notice } from "./notices.js";
import { themeButton } from "./theme.js";

/** @import { ApiError } from "../lib/api.js" */

/**
 * @typedef {object} ShellState
 * @property {string[]} orgs
 * @property {number} waiting
 * @property {(() => View) | null} content
 * @property {ApiError | null} error Of the page's latest load.
 * @property {ApiError | null} lost Why changes are not coming.
 */

const NEW_LINK = h("code.command", {}, "flowctl ui");

function currentSection() {
  const [first = "runs"] = currentRoute().path;
  return first === "deliveries" ? "triggers" : first;
}

/** @param {number} waiting */
function sections(waiting) {
  const count = waiting > 0 && h("span.count", {}, waiting > 99 ? "99+" : waiting);
  const items = SECTIONS.map((section) => ({
    name: [capitalized(section), section === "waiting" && count],
    link: href([section]),
    current: section === currentSection(),
  }));
  return linkBar("sections", "Sections", items);
}

/** @param {string[]} orgs */
function orgSwitch(orgs) {
  const names = [...new Set(["default", currentOrg(), ...orgs])].sort();
  const onchange = (/** @type {Event} */ event) => {
    const org = valueOf(event);
    go(href([currentSection()], { org: org === "default" ? null : org }));
  };
  const choices = names.map((name) => [name]);
  return select(choices, currentOrg(), {
    "aria-label": "Organization",
    title: "Organization",
    onchange,
  });
}

/**
 * @param {ShellState} state
 * @param {boolean} locked
 */
function topBar({ orgs, waiting, lost }, locked) {
  const brand = h(
    "a.brand",
    { href: href(["runs"]) },
    h("img", { src: "/icon.svg", alt: "" }),
    "flowctl",
  );
  const live = h("span.live", { class: lost ? "bad" : "good" }, lost ? "Offline" : "Live");
  const tools = h("div.tools", {}, !locked && [live, orgSwitch(orgs)], themeButton());
  return h("header.top", {}, h("div.wide", {}, brand, !locked && sections(waiting), tools));
}

function lockedView() {
  const title = token() ? "This link has expired" : "This page needs its private link";
  return h(
    "div.card",
    {},
    empty(title, "Run ", NEW_LINK, " in a terminal, and open the link that it prints."),
  );
}

/** @param {ShellState} state */
function pageView({ content, error, lost }) {
  const offline = lost?.status === 0 || error?.status === 0;
  const help = [
    "Steps carry on without it. If it was stopped or restarted, run ",
    NEW_LINK,
    " for a new link.",
  ];
  return [
    offline &&
      notice("warn", h("strong", {}, "flowd does not answer. Trying again…"), h("p", {}, help)),
    error &&
      !offline &&
      h(
        "div.card",
        {},
        empty(error.status === 404 ? "Not found" : "This page cannot load", error.message),
      ),
    (!error || offline) && content?.(),
  ];
}

function shortcuts() {
  const key = (/** @type {string} */ letter) => h("kbd", {}, letter);
  const places = SECTIONS.map((section) => h("span", {}, key(section[0]), section));
  return h("footer.wide", {}, places, h("span", {}, key("j"), key("k"), "next and previous row"));
}

/**
 * @param {ShellState} state
 * @param {string} place Differs for each page, so that none inherits another's fields.
 * @returns {View[]}
 */
export function shell(state, place) {
  const locked = state.lost?.status === 401 || state.error?.status === 401;
  const skip = () => document.querySelector("main")?.focus();
  return [
    h("button.button.skip", { onclick: skip }, "Skip to the content"),
    topBar(state, locked),
    h(
      "main.wide",
      { key: place, tabindex: -1 },
      locked ? h("div", {}, lockedView()) : pageView(state),
    ),
    !locked && shortcuts(),
  ];
}
