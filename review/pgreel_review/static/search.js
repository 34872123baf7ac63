// Searching by a box on a keyframe, a dropped image, a phrase or a topic.

import { get, go, link, post, request, searchFor, searchImage, url } from "./api.js";
import { nothingLoaded } from "./browse.js";
import { PAGE, caption, growingList, hitCard } from "./cards.js";
import { empty, failure, field, fill, form, h, heading, icon, notice, openDialog, toast } from "./dom.js";
import { filtersOf, leftOutNotice, methodOf, phraseMatch, searchFilters } from "./filters.js";
import { nameOf } from "./names.js";
import { picture } from "./picture.js";
import { Saver } from "./saving.js";
import { exampleStrip } from "./topics.js";
import { clock, count, facts, score } from "./words.js";

const FIRST_K = 100;
const LIKELY = 0.5; // A phrase's score is a confidence.
const MOST_K = 1000;
const IMAGE_PLACEHOLDER = "decode('…', 'base64')";

export async function search(values, overview, signal) {
  document.title = "Search · pgreel";
  if (overview.collections.length === 0) return [heading([], "Search"), nothingLoaded()];
  const { keyframe, image, phrase, within, topic, box } = values;
  if (!(keyframe || image || phrase || topic)) return start(values, await get("collections", { k: 4 }, signal));
  const change = (changes) => go("search", { ...values, k: null, ...changes });
  const query = { keyframe, image, phrase, within, topic, box, ...filtersOf(values), method: methodOf(values, overview) };
  const results = h("section.results", { "aria-busy": "true" },
    h("p.summary.quiet", null, "Searching…"),
    h("div.grid", null, Array.from({ length: 12 }, () => h("div.card.ghost", null, h("div.picture"), caption()))));
  const statement = h("div.statement");
  find(query, values, statement, signal).catch(failure).then((found) => (fill(results, found).ariaBusy = null));
  return h("div.split", null,
    h("aside", null,
      phraseBar(values),
      await queryPicture(values, change, signal),
      searchFilters(values, overview, change),
      topic
        ? h("a.button.primary", { href: link("judge", { topic, ...filtersOf(values) }) }, "Judge this topic")
        : (within ?? "text") === "text" && h("button", { type: "button", onclick: () => addToTopic(query, values, overview) }, icon("check"), "Add to a topic"),
      statement),
    results);
}

function start(values, collections) {
  const covers = collections.flatMap(({ videos }) => videos.map((video) => video.cover)).filter(Boolean);
  const cards = covers.slice(0, 4).map((cover) =>
    h("button.card", { type: "button", "aria-label": "Search for this picture", onclick: () => searchFor(cover)() },
      picture(cover, searchFor(cover))));
  return h("div.start", null,
    h("h1", null, "What are you looking for?"),
    phraseBar(values, true),
    phraseMatch(values.within, (within) => (values.within = within)),
    h("p.quiet", null, "Type a phrase, drop or paste an image, or drag a box on any picture."),
    h("div.samples", null, cards));
}

function phraseBar(values, autofocus) {
  const words = h("input", {
    type: "search", name: "phrase", value: values.phrase, required: true, maxlength: 500, autofocus,
    placeholder: "Words to find", "aria-label": "Phrase", autocomplete: "off",
  });
  const chooser = h("input", {
    type: "file", accept: "image/*", hidden: true,
    onclick: () => (chooser.value = ""), // Or the same file could not be chosen again.
    onchange: () => chooser.files.length && searchImage(chooser.files[0], filtersOf(values)),
  });
  function onsubmit(event) {
    event.preventDefault();
    go("search", { ...filtersOf(values), phrase: words.value.trim(), within: values.within });
  }
  return h("form.phrase", { role: "search", onsubmit }, icon("search"), words, chooser,
    h("button.plain", { type: "button", title: "Search with an image file", onclick: () => chooser.click() }, icon("image"), "Image"));
}

async function queryPicture(values, change, signal) {
  const { keyframe, image, size, topic, box } = values;
  if (topic) return h("div.stack", null, h("h2", null, topic), exampleStrip(await get("topic", { topic }, signal)));
  if (!keyframe && !image) return null;
  const numbers = (text) => text?.split(",").map(Number);
  const shown = image
    ? { src: url(`images/${encodeURIComponent(image)}/picture`), area: size && [0, 0, ...numbers(size)] }
    : await get(`keyframes/${Number(keyframe)}`, null, signal);
  return h("div.query", null,
    picture({ ...shown, box: numbers(box) }, (box) => change({ ...filtersOf(values), box })),
    h("div.caption", null,
      h("span.quiet", null, box ? "Drag again to change the box" : "Drag a box to search for a part"),
      box && h("button.link", { type: "button", onclick: () => change({ box: null }) }, "Whole picture")));
}

async function find(query, values, statement, signal) {
  const k = Number(values.k ?? FIRST_K);
  const started = performance.now();
  const { hits, sql, left_out } = await get("search", { ...query, k }, signal);
  const took = performance.now() - started;
  fill(statement,
    h("div.caption", null, h("span.label", null, "SQL"),
      h("button.link", { type: "button", onclick: () => copy(sql, query.image) }, "Copy")),
    h("pre", { tabindex: 0 }, highlighted(sql)));
  const described = (query.within ?? "text") === "text" ? query.phrase : undefined;
  const cutting = { phrase: described, said: query.within === "speech" ? query.phrase : undefined };
  const saver = new Saver(() => hits, values.topic ?? values.phrase ?? "results", "shot", cutting);
  const card = (hit) => saver.choosable(hit, hitCard(hit, filtersOf(values),
    h("span.badge.corner", null, hit.rank),
    caption(nameOf(hit.path), facts(hit.end_s > 0 && clock(hit.time_s), score(hit.score))),
    hit.text && h("q.said", { dir: "auto" }, hit.text)));
  const page = async (last) => hits.slice(last?.rank ?? 0, (last?.rank ?? 0) + PAGE);
  const advice = query.method === "frame" && !query.phrase ? "“Same frame” finds only the very picture. Try another match." : "Try a wider filter.";
  function more() {
    history.replaceState({ scrolled: scrollY }, "", link("search", { ...values, k: MOST_K }));
    dispatchEvent(new HashChangeEvent("hashchange"));
  }
  return [
    h("div.summary", null,
      h("p", null, h("b", null, count(hits.length, "shot")), h("span.quiet", null, ` in ${Math.round(took).toLocaleString("en")} ms`)),
      hits.length > 0 && saver.button),
    leftOutNotice(left_out),
    described && hits[0]?.score < LIKELY && notice("Probably nothing shows this. These are the nearest shots."),
    await growingList("div.grid", page, card, empty("search", "Nothing was found", h("p", null, advice))),
    hits.length === k && k < MOST_K && h("button.more", { type: "button", onclick: more }, `Show up to ${count(MOST_K, "shot")}`),
  ];
}

/** Every second part is a string constant. */
const highlighted = (sql) => sql.split(/('[^']*')/).map((part, index) => (index % 2 ? h("i", null, part) : part));

/** The copy holds the image itself, so it runs in any SQL client. */
async function copy(sql, image) {
  if (image) {
    const bytes = new Uint8Array(await (await request(url(`images/${image}`))).arrayBuffer());
    const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    sql = sql.replace(IMAGE_PLACEHOLDER, `decode('${base64}', 'base64')`);
  }
  await navigator.clipboard.writeText(sql);
  toast("Copied");
}

function addToTopic({ keyframe, image, phrase, box }, values, { topics }) {
  const fields = [
    h("p.quiet", null, "A topic is something to find, given by one or more examples. A new name starts a new topic."),
    field("Topic", h("input", { name: "topic", list: "topics", required: true, maxlength: 100, autofocus: true, autocomplete: "off" })),
    h("datalist", { id: "topics" }, topics.map((value) => h("option", { value }))),
    h("label.check", null, h("input", { type: "checkbox", name: "negative" }), "This is what it is not"),
  ];
  const dialog = openDialog("small", "Add to a topic", form(fields, "Add and judge", async (given) => {
    const example = { keyframe, image, phrase, box, negative: given.negative.checked };
    const topic = await post("examples", { topic: given.topic.value.trim(), ...example });
    if (dialog.open) go("judge", { topic, ...filtersOf(values) });
    else toast(`Added to ${topic}`);
  }));
}
