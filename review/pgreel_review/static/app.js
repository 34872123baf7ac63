// The address after # names a view and holds all its state, so that reload, Back and a new tab work everywhere.

import { Refusal, address, get, link, nextVisit, searchImage } from "./api.js";
import { browse } from "./browse.js";
import { failure, fill, toast } from "./dom.js";
import { filtersOf } from "./filters.js";
import { highlights } from "./highlights.js";
import { judge } from "./judge.js";
import { search } from "./search.js";
import { closeViewer, followAddress, withoutShot } from "./viewer.js";

const VIEWS = new Map(Object.entries({ browse, search, judge, highlights }));
const main = document.querySelector("main");

/** A view takes the address's values and gives its elements. `signal` ends its requests when it is left. */
async function show() {
  const signal = nextVisit();
  const [view, given] = address();
  const [name, values] = [VIEWS.has(view) ? view : "browse", withoutShot(given)];
  const scrolled = history.state?.scrolled ?? 0;
  closeViewer();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  for (const tab of document.querySelectorAll(".top nav a")) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  const focused = main.querySelector("select:focus")?.name;
  main.inert = true; // The view that was left stays in sight until the next is here.
  const content = await get("overview", null, signal)
    .then((overview) => {
      document.getElementById("searcher").textContent = overview.searcher;
      return VIEWS.get(name)(values, overview, signal);
    })
    .catch(failure);
  if (signal.aborted) return;
  fill(main, content).inert = false;
  (document.getElementsByName(focused)[0] ?? main.querySelector("[autofocus]"))?.focus({ preventScroll: true });
  returnTo(scrolled, signal);
  followAddress();
}

/** Opening or closing a shot leaves the view behind it as it is. */
function onHashChange({ oldURL, newURL }) {
  const viewOf = (href) => link(address(href)[0], withoutShot(address(href)[1]));
  return oldURL && viewOf(oldURL) === viewOf(newURL) && !main.inert ? followAddress() : show();
}

/** Lists grow as they are scrolled, so an earlier position is reached in steps. */
function returnTo(top, signal) {
  const growth = new ResizeObserver(() => {
    scrollTo(0, top);
    if (scrollY >= top - 1) growth.disconnect();
  });
  growth.observe(main);
  signal.addEventListener("abort", () => growth.disconnect());
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, () => growth.disconnect(), { signal });
}

function searchFile(event, files) {
  if (files.length === 0) return;
  event.preventDefault();
  searchImage(files[0], filtersOf(address()[1]));
}

const dropHint = document.getElementById("drop");
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  dropHint.hidden = false;
});
dropHint.addEventListener("dragleave", () => (dropHint.hidden = true));
addEventListener("drop", (event) => {
  dropHint.hidden = true;
  searchFile(event, event.dataTransfer.files);
});
addEventListener("paste", (event) => {
  // Spreadsheets and word processors copy a picture along with their text.
  const isTyping = event.target.matches("input") && event.clipboardData.types.includes("text/plain");
  if (!isTyping) searchFile(event, event.clipboardData.files);
});

addEventListener("unhandledrejection", (event) => {
  const wasLeft = event.reason.name === "AbortError";
  if (!wasLeft) toast(event.reason.message, true);
  if (wasLeft || event.reason instanceof Refusal) event.preventDefault();
});

history.scrollRestoration = "manual";
addEventListener("scrollend", () => main.inert || history.replaceState({ ...history.state, scrolled: scrollY }, ""));
addEventListener("hashchange", onHashChange);
show();
