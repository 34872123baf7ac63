// The list of topics, and what all views of one topic share: its heading, its examples, renaming and removing it.

import { get, go, link, post, request, url } from "./api.js";
import { PAGE, caption, growingList } from "./cards.js";
import { button, empty, field, form, h, heading, icon, iconButton, openDialog, tabs, toast } from "./dom.js";
import { exportButton } from "./export.js";
import { picture } from "./picture.js";
import { allSent } from "./steps.js";

const PARTS = [["Judge", undefined], ["Accepted", "accepted"], ["Rejected", "rejected"], ["Screen time", "time"]];

export async function topicsView(overview, signal) {
  const page = (last) => get("topics", { k: PAGE, after: last?.name }, signal);
  const card = (topic) =>
    h("a.card", { href: link("judge", { topic: topic.name }) },
      examplePicture(topic.examples[0] ?? { phrase: topic.written[0] }),
      caption(topic.name, topic.judged ? `${topic.accepted} of ${topic.judged} accepted` : "not judged yet", topic.description));
  const none = empty("check", "No topics yet",
    h("p", null, "Search for something, then choose “Add to a topic”. Here you judge its results, six at a time."),
    h("a.button.primary", { href: "#search" }, "Search"));
  return [
    heading([], "Topics", null, overview.topics.length > 0 && exportButton(overview)),
    await growingList("div.grid", page, card, none),
  ];
}

function examplePicture(example) {
  if (example.phrase) return h("div.picture.words", { title: example.phrase }, h("q", null, example.phrase));
  if (!example.example_id) return picture();
  if (example.keyframe_id) return picture(example);
  const src = url(`examples/${example.example_id}/picture`);
  const waiting = h("div.picture");
  request(src).then((response) => {
    const size = response.headers.get("size").split(",").map(Number);
    waiting.replaceWith(picture({ ...example, src, area: [0, 0, ...size] }));
  });
  return waiting;
}

/** With `remove`, each example has a button that calls it, except the last positive one. */
export function exampleStrip(topic, remove) {
  const positives = topic.examples.filter((example) => !example.negative).length;
  return h("div.thumbnails.examples", null, topic.examples.map((example) =>
    h("div.card", null,
      examplePicture(example),
      example.negative && h("span.badge.bad.corner", null, "not this"),
      remove && (example.negative || positives > 1) && iconButton("close", "Remove this example", () => remove(example)))),
  topic.written.map((phrase) => h("div.card", null, examplePicture({ phrase }), h("span.badge.corner", null, "written"))));
}

export function topicHeading(topic, values, ...actions) {
  const top = heading([["Topics", "#judge"]], topic.name, topic.description, ...actions);
  top.querySelector(".titles").append(iconButton("edit", "Rename or delete this topic", () => renameDialog(topic, values)));
  const parts = PARTS.map(([text, show]) => [text, link("judge", { ...values, show }), show === values.show]);
  top.firstChild.after(tabs("Parts of the topic", parts));
  top.classList.add("of-topic");
  return top;
}

function renameDialog(topic, values) {
  const name = field("Name", h("input", { name: "topic", value: topic.name, required: true, maxlength: 100, autofocus: true, autocomplete: "off" }));
  async function rename(given) {
    const name = given.topic.value.trim();
    await allSent();
    await post("topic/rename", { topic: topic.name, name });
    history.replaceState(null, "", link("judge", { ...values, topic: name }));
    go("judge", { ...values, topic: name });
  }
  async function askToDelete() {
    await allSent();
    const current = await get("topic", { topic: topic.name });
    dialog.close();
    deleteDialog(current);
  }
  const dialog = openDialog("small", "This topic", form(name, "Rename", rename), button("Delete the topic…", askToDelete, ".danger"));
}

/** It is forced only if the person was told what would be lost. */
function deleteDialog({ name, losses }) {
  const warning = h("p", null, `“${name}” and its examples will be deleted for everyone${losses ? `, with ${losses}` : ""}. This cannot be undone.`);
  openDialog("small", "Delete this topic?", form(warning, "Delete", async () => {
    await post("topic/remove", { topic: name, force: Boolean(losses) });
    toast(`Deleted ${name}`);
    location.replace("#judge");
  }));
}
