// Judging a topic, six shots at a time.

import { get, go, link, request, url } from "./api.js";
import { caption } from "./cards.js";
import { button, empty, failure, fill, h, icon, iconButton, isDialogOpen, key } from "./dom.js";
import { exportButton } from "./export.js";
import { filtersOf, leftOutNotice, methodOf, searchFilters } from "./filters.js";
import { forgetTab, hasTabbed, singleClicks } from "./input.js";
import { judgedView } from "./judged.js";
import { nameOf } from "./names.js";
import { picture } from "./picture.js";
import { ACCEPTED_SHOWN, PAGE_SIZE, Queue } from "./queue.js";
import { screenTimeView } from "./screen_time.js";
import { allSent } from "./steps.js";
import { exampleStrip, topicHeading, topicsView } from "./topics.js";
import { openMatch } from "./viewer.js";
import { clock, fileName } from "./words.js";

const PARTS = new Map([["accepted", judgedView], ["rejected", judgedView], ["time", screenTimeView]]);

export async function judge(values, overview, signal) {
  await allSent(); // Or shots that an earlier view has judged would come again.
  if (!values.topic) return topicsView(overview, signal);
  const topic = await get("topic", { topic: values.topic, k: values.show ? 0 : ACCEPTED_SHOWN }, signal);
  return (PARTS.get(values.show) ?? judgingView)(topic, values, overview, signal);
}

function judgingView(topic, values, overview, signal) {
  const filters = { ...filtersOf(values), method: methodOf(values, overview) };
  const [board, accepted, examples, leftOut] = [h("div.board", { tabindex: -1 }), h("div.thumbnails.accepted"), h("div"), h("div")];
  const figures = { accepted: h("b"), judged: h("b"), elapsed: h("b") };
  const allAccepted = h("a.link", { href: link("judge", { ...values, show: "accepted" }) });
  const undo = button([icon("undo"), "Undo", key("U")], () => queue.undo());
  const next = button(null, () => queue.turn(), ".primary");
  const elapsed = stopwatch(topic, figures.elapsed, signal);
  const drawn = {};
  const queue = new Queue(topic, overview.searcher, filters, signal, { elapsed, changed: draw });

  /** Elements are kept while what they show stays the same, so that focus and a drag in progress survive. */
  function hasChanged(name, content) {
    const [before, now] = [drawn[name], JSON.stringify(content)];
    drawn[name] = now;
    return before !== now;
  }

  function draw() {
    const state = queue.lost ?? (queue.isWaiting || (queue.page.length ? null : (queue.error ?? "done")));
    const shots = queue.page.map((shot) => queue.marked(shot));
    if (hasChanged("board", [String(state), shots])) fill(board, state ? insteadOfPage(state, values) : shots.map(card));
    const marks = shots.map((shot) => queue.verdictOn(shot));
    board.querySelectorAll("button.card").forEach((element, index) => {
      element.ariaPressed = marks[index] === true;
      element.classList.toggle("rejected", marks[index] === false);
    });
    const { latest, accepted: total, judged } = queue.topic;
    if (hasChanged("accepted", latest)) {
      fill(accepted, latest.length ? latest.map(acceptedCard) : h("p.quiet", null, "Shots that you accept steer the next pages."));
    }
    if (hasChanged("leftOut", queue.leftOut)) fill(leftOut, leftOutNotice(queue.leftOut));
    accepted.hidden = Boolean(queue.lost);
    fill(allAccepted, total > latest.length && `The last ${latest.length} of ${total}. Show all`);
    [figures.accepted.textContent, figures.judged.textContent] = [total, judged];
    const label = !marks.includes(true) ? "Reject all" : marks.includes(null) ? "Reject the rest" : "Next page";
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
        caption(nameOf(shot.path), shot.end_s > 0 && clock(shot.time_s)),
        iconButton("play", `Play shot ${index + 1}`, () => openMatch(shot))));

  const acceptedCard = (shot) =>
    h("div.card", null,
      h("button.card", { type: "button", "aria-label": `Play ${fileName(shot.path)}`, onclick: () => openMatch(shot) }, picture(shot)),
      iconButton("close", "Do not accept this shot", () => queue.reject(shot)));

  async function removeExample(example) {
    if (!confirm("Remove this example from the topic?")) return;
    await request(url(`examples/${example.example_id}`), { method: "DELETE" });
    fill(examples, exampleStrip(await get("topic", { topic: topic.name }, signal), removeExample));
    queue.renew();
  }

  /** Enter belongs to any control that has the focus, except the shots and their buttons after a click. */
  const turnsPage = ({ target }) => !target.closest("a, button, input, select") || (!hasTabbed() && target.closest(".board, .keys, .accepted"));

  function onKey(event) {
    if (queue.lost || event.altKey || isDialogOpen()) return;
    const isCommand = event.ctrlKey || event.metaKey;
    const shot = queue.page[event.code.match(/^(?:Digit|Numpad)([1-6])$/)?.[1] - 1];
    const isUndo = isCommand ? ["z", "Z"].includes(event.key) && !event.shiftKey : ["u", "U", "Backspace"].includes(event.key);
    const isTurn = event.key === "Enter" && (event.target === next || turnsPage(event));
    if (!isUndo && (isCommand || !(shot || isTurn))) return;
    event.preventDefault();
    if (event.repeat) return;
    forgetTab();
    board.focus({ preventScroll: true });
    if (isUndo) queue.undo();
    else if (isTurn) queue.turn();
    else event.shiftKey ? openMatch(shot) : queue.toggle(shot);
  }

  addEventListener("keydown", onKey, { signal });
  addEventListener("focus", () => queue.refresh(), { signal });

  fill(examples, exampleStrip(topic, removeExample));
  return [
    topicHeading(topic, values,
      h("div.figures", null, Object.entries(figures).map(([name, value]) => h(`span.${name}`, null, value, name))),
      exportButton(overview, topic.name, () => queue.saved())),
    leftOut,
    h("div.split.judging", null,
      h("section", null, singleClicks(board),
        h("div.keys", null,
          h("p.quiet", null, key("1"), "–", key("6"), " accept", h("span", null, key("⇧"), "+", key("1"), " play"),
            h("span", null, "Drag to correct a box")),
          undo, singleClicks(next)),
        h("div.caption", null, h("span.label", null, "Accepted"), allAccepted), singleClicks(accepted)),
      h("aside", null,
        h("div.caption", null, h("span.label", null, "Looking for"),
          h("a.link", { href: link("search", { topic: topic.name, ...filtersOf(values) }) }, "All results")),
        examples,
        searchFilters(values, overview, (changes) => go("judge", { ...values, ...changes })))),
  ];
}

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
