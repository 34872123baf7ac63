// Judging a topic, six shots at a time.

import { get, go, link, request, url } from "./api.js";
import { caption } from "./cards.js";
import { empty, failure, fill, h, heading, icon, iconButton, isDialogOpen } from "./dom.js";
import { filtersOf, methodOf, searchFilters } from "./filters.js";
import { picture } from "./picture.js";
import { PAGE_SIZE, Queue, allSent } from "./queue.js";
import { exampleStrip, exportButton, topicsView } from "./topics.js";
import { openShot } from "./viewer.js";
import { clock, fileName } from "./words.js";

const ACCEPTED_SHOWN = 30;

export async function judge(values, overview, signal) {
  await allSent(); // Or shots that an earlier view has judged would come again.
  if (!values.topic) return topicsView(overview, signal);
  const topic = await get("topic", { topic: values.topic, k: ACCEPTED_SHOWN }, signal);
  const filters = { ...filtersOf(values), method: methodOf(values, overview) };
  const [board, accepted, examples] = [h("div.board"), h("div.thumbnails.accepted"), h("div")];
  const figures = { accepted: h("b"), judged: h("b"), elapsed: h("b") };
  const undo = h("button", { type: "button", onclick: () => queue.undo() }, icon("undo"), "Undo", key("U"));
  const next = h("button.primary", { type: "button", onclick: () => queue.turn() });
  const elapsed = stopwatch(topic, figures.elapsed, signal);
  const drawn = {};
  let tabbed = false; // Enter belongs to a control only if Tab has just brought the focus there.

  const queue = new Queue(topic, filters, signal, { elapsed, changed: draw });

  function draw() {
    const state = queue.lost ?? (queue.isWaiting || (queue.page.length ? null : (queue.error ?? "done")));
    // Cards are kept while they stay, so that focus and a drag in progress survive.
    const isSame = drawn.state === state && drawn.page?.length === queue.page.length
      && queue.page.every((shot, index) => shot === drawn.page[index]);
    if (!isSame) fill(board, state ? insteadOfPage(state, values) : queue.page.map(card));
    const marks = queue.page.map((shot) => queue.isAccepted(shot));
    board.querySelectorAll("button.card").forEach((element, index) => (element.ariaPressed = marks[index]));
    if (drawn.accepted !== queue.accepted) {
      const cards = queue.accepted.slice(0, ACCEPTED_SHOWN).map(acceptedCard);
      fill(accepted, cards.length ? cards : h("p.quiet", null, "Shots that you accept steer the next pages."));
    }
    accepted.hidden = Boolean(queue.lost);
    Object.assign(drawn, { state, page: queue.page, accepted: queue.accepted });
    figures.accepted.textContent = queue.topic.accepted;
    figures.judged.textContent = queue.topic.judged;
    const label = !marks.includes(true) ? "Reject all" : marks.includes(false) ? "Reject the rest" : "Next page";
    if (next.firstChild?.data !== label) fill(next, label, key("↵"));
    next.disabled = Boolean(state);
    undo.disabled = !queue.canUndo;
  }

  const card = (shot, index) =>
    h("div.candidate", null,
      h("button.card", { type: "button", "data-shot": shot.shot_id, "aria-label": `Accept shot ${index + 1}`, onclick: () => queue.toggle(shot) },
        picture(shot, (box) => queue.toggle(shot, box)),
        h("span.number", null, h("span", null, index + 1), icon("check"))),
      h("div.row", null,
        caption(fileName(shot.path), shot.end_s > 0 && clock(shot.time_s), shot.path),
        iconButton("play", `Play shot ${index + 1}`, () => openShot(shot, filters))));

  const acceptedCard = (shot) =>
    h("div.card", null,
      h("button.card", { type: "button", "aria-label": `Play ${fileName(shot.path)}`, onclick: () => openShot(shot, filters) }, picture(shot)),
      iconButton("close", "Do not accept this shot", () => queue.toggle(shot)));

  async function removeExample(example) {
    if (!confirm("Remove this example from the topic?")) return;
    await request(url(`examples/${example.example_id}`), { method: "DELETE" });
    fill(examples, exampleStrip(await get("topic", { topic: topic.name, k: 0 }, signal), removeExample));
    queue.renew();
  }

  function onKey(event) {
    if (queue.lost || event.repeat || event.altKey || isDialogOpen()) return;
    const isCommand = event.ctrlKey || event.metaKey;
    const shot = queue.page[event.code.match(/^(?:Digit|Numpad)([1-6])$/)?.[1] - 1];
    if (isCommand ? ["z", "Z"].includes(event.key) && !event.shiftKey : ["u", "U", "Backspace"].includes(event.key)) queue.undo();
    else if (isCommand) return;
    else if (shot) event.shiftKey ? openShot(shot, filters) : queue.toggle(shot);
    else if (event.key === "Enter" && !tabbed) queue.turn();
    else return;
    event.preventDefault();
    tabbed = false;
  }

  addEventListener("keydown", (event) => (event.key === "Tab" ? (tabbed = true) : onKey(event)), { signal });
  addEventListener("pointerdown", () => (tabbed = false), { signal });

  fill(examples, exampleStrip(topic, removeExample));
  return [
    heading([["Topics", "#judge"]], topic.name, topic.description,
      h("div.figures", null, Object.entries(figures).map(([name, value]) => h(`span.${name}`, null, value, name))),
      exportButton(overview, values, () => queue.saved())),
    h("div.split.judging", null,
      h("section", null, board,
        h("div.keys", null,
          h("p.quiet", null, key("1"), "–", key("6"), " accept", h("span", null, key("⇧"), "+", key("1"), " play"),
            h("span", null, "Drag to correct a box")),
          undo, next),
        h("span.label", null, "Accepted"), accepted),
      h("aside", null,
        h("div.caption", null, h("span.label", null, "Looking for"),
          h("a.link", { href: link("search", { topic: topic.name, ...filtersOf(values) }) }, "All results")),
        examples,
        h("div.filters", null, searchFilters(values, overview, (changes) => go("judge", { ...values, ...changes }))))),
  ];
}

const key = (text) => h("kbd", { "aria-hidden": "true" }, text);

/** `state` is true while the page is awaited, an error, or "done". */
function insteadOfPage(state, values) {
  if (state === true) return Array.from({ length: PAGE_SIZE }, () => h("div.ghost", null, h("div.picture"), h("div.row")));
  if (state instanceof Error) return failure(state);
  const isFiltered = values.collection || values.place;
  return empty("check", "Nothing is left to judge", h("p", null, `Export the run${isFiltered ? ", or widen the filters" : ""}.`));
}

/** Gives the seconds spent on a topic. They go on from its last judgment, survive a reload, and rest in a hidden tab. */
function stopwatch(topic, display, signal) {
  const name = `elapsed ${topic.created_at} ${topic.name}`;
  let seconds = Math.max(topic.elapsed_s, Number(sessionStorage.getItem(name)));
  let [since, running] = [performance.now(), !document.hidden];
  function read() {
    const now = performance.now();
    if (running) seconds += (now - since) / 1000;
    [since, running] = [now, !document.hidden];
    sessionStorage.setItem(name, seconds);
    display.textContent = clock(seconds);
    return Math.round(seconds * 1000) / 1000;
  }
  const timer = setInterval(read, 250);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", read, { signal });
  read();
  return read;
}
