import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
}

/** Going back to the system's theme follows the system again. */
function switchTheme() {
  const next = (localStorage.getItem("theme") ?? systemTheme()) === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem("theme");
  else localStorage.setItem("theme", next);
  applyTheme();
}

const LABEL = "Switch between light and dark";

export const themeButton = () =>
  h(
    "button.button.quiet",
    { "aria-label": LABEL, title: LABEL, onclick: switchTheme },
    icon("theme"),
  );
