// The names of files. Where the page has met one name in several folders, it adds the folder that tells them apart.

import { h } from "./dom.js";
import { fileName } from "./words.js";

const pathsByName = new Map();
let hasNamesakes = false;

export function nameOf(path) {
  const paths = pathsByName.get(fileName(path)) ?? new Set();
  if (!paths.has(path)) {
    pathsByName.set(fileName(path), paths.add(path));
    hasNamesakes ||= paths.size > 1;
  }
  return h("span.name", { title: path }, label(path));
}

function label(path) {
  const upward = (each) => each.split("/").reverse();
  const own = upward(path);
  const others = [...pathsByName.get(own[0])].filter((other) => other !== path).map(upward);
  // For each other file, the nearest folder that differs.
  const needed = new Set(others.map((other) => own.findIndex((part, depth) => part !== other[depth])));
  const parts = own.slice(0, Math.max(0, ...needed) + 1).map((part, depth) => (depth === 0 || needed.has(depth) ? part : "…"));
  return parts.filter((part, depth) => part !== "…" || parts[depth - 1] !== "…").reverse().join("/");
}

let frame;

/** Names that were made before their namesakes were met get their folders once those are on the page. */
new MutationObserver((changes) => {
  if (!hasNamesakes || changes.every(({ addedNodes }) => ![...addedNodes].some((node) => node.querySelector?.(".name")))) return;
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    for (const name of document.querySelectorAll(".name")) name.textContent = label(name.title);
  });
}).observe(document.body, { childList: true, subtree: true });
