import { ApiError, get } from "./lib/api.js";
import { draw } from "./lib/dom.js";
import { handleShortcut } from "./lib/keys.js";
import { paced, watchChanges } from "./lib/live.js";
import { enterEntry, returnTo, watchPlace } from "./lib/places.js";
import { guardingPointer, watchPointer } from "./lib/pointer.js";
import { currentOrg, currentRoute, followAddress } from "./lib/route.js";
import { takeTokenFromAddress } from "./lib/session.js";
import { cancelReload, updates } from "./lib/updates.js";
import { pageAt } from "./pages/index.js";

import { shell } from "./parts/shell.js";
import { applyTheme } from "./parts/theme.js";

/** @import { ShellState } from "./parts/shell.js" */

const root = /** @type {Element} */ (document.getElementById("app"));

/** @type {ShellState} */
const state = { orgs: [], waiting: 0, content: null, error: null, lost: null };
let page = pageAt([]);
let place = "";
let watchedOrg = "";
let watching = new AbortController();
let loadsBegun = 0;
/** The reply to an earlier load than this is out of date. */
let oldestWanted = 0;
/** @type {import("./lib/places.js").Place | undefined} Where to go once the page has loaded. */
let returning;

function show() {
  document.title = `${page.title} · flowctl`;
  guardingPointer(() => draw(root, shell(state, place)));
}

async function loadPage() {
  const mine = ++loadsBegun;
  const outcome = await page.load(currentRoute().query).catch(ApiError.from);
  if (mine < oldestWanted) return;
  oldestWanted = mine;
  if (outcome instanceof ApiError) state.error = outcome;
  else Object.assign(state, { content: outcome, error: null });
  show();
  if (returning) returnTo(returning);
  returning = undefined;
}

const refreshPage = paced(loadPage);

const refreshShell = paced(async () => {
  try {
    const [{ orgs }, { steps }] = await Promise.all([
      get(["orgs"]),
      get(["waiting"], { limit: 100 }),
    ]);
    Object.assign(state, { orgs, waiting: steps.length });
    show();
  } catch {
    // The page's own load and the stream of changes report why.
  }
});

/** @param {string[] | null} runs */
function onChange(runs) {
  state.lost = null;
  refreshShell();
  if (page.noteChange?.(runs) ?? true) refreshPage();
}

/** A browser allows six connections to a server, so a hidden tab gives its own up. */
function watch() {
  watching.abort();
  watching = new AbortController();
  watchedOrg = currentOrg();
  if (document.hidden) return;
  watchChanges(watching.signal, onChange, (error) => {
    state.lost = error;
    show();
  });
}

function navigate() {
  const signedIn = takeTokenFromAddress();
  const { path, query } = followAddress();
  returning = enterEntry();
  const next = JSON.stringify([currentOrg(), path, path[0] === "flows" && query.project]);
  if (next !== place) {
    const first = !place;
    page.close?.();
    cancelReload();
    [page, place] = [pageAt(path), next];
    state.content = state.error = null;
    show();
    // Arrow keys go through the organizations one by one, so that switch keeps the focus.
    const switching = document.activeElement?.matches(".tools select");
    if (!first && !switching) document.querySelector("main")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  if (signedIn || watchedOrg !== currentOrg()) watch();
  oldestWanted = loadsBegun + 1;
  loadPage();
}

updates.addEventListener("redraw", show);
updates.addEventListener("reload", () => onChange(null));
addEventListener("hashchange", navigate);
addEventListener("keydown", handleShortcut);

// Another tab has opened a new link, or changed the theme.
addEventListener("storage", () => {
  applyTheme();
  watch();
});
document.addEventListener("visibilitychange", watch);
// Ages and countdowns move on. This asks nothing of the daemon.
setInterval(() => document.hidden || state.lost || show(), 1000);
applyTheme();
watchPointer();
watchPlace();
navigate();
