// The list of topics, a topic's examples, and the export of a run.

import { get, link, post, request, url } from "./api.js";
import { PAGE, caption, growingList } from "./cards.js";
import { download, empty, field, form, h, heading, icon, iconButton, openDialog, select } from "./dom.js";
import { collectionFilter } from "./filters.js";
import { picture } from "./picture.js";

export async function topicsView(overview, signal) {
  const page = (last) => get("topics", { k: PAGE, after: last?.name }, signal);
  const card = (topic) =>
    h("a.card", { href: link("judge", { topic: topic.name }) },
      examplePicture(topic.examples[0]),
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
  if (example?.phrase) return h("div.picture.words", { title: example.phrase }, h("q", null, example.phrase));
  if (!example || example.keyframe_id) return picture(example);
  const src = url(`examples/${example.example_id}/picture`);
  const waiting = h("div.picture");
  request(src).then((response) => {
    const size = response.headers.get("size").split(",").map(Number);
    waiting.replaceWith(picture({ ...example, src, area: [0, 0, ...size] }));
  });
  return waiting;
}

/** With `remove`, each example has a button that calls it. */
export const exampleStrip = (topic, remove) =>
  h("div.thumbnails.examples", null, topic.examples.map((example) =>
    h("div.card", null,
      examplePicture(example),
      example.negative && h("span.badge.bad.corner", null, "not this"),
      remove && topic.examples.length > 1 && iconButton("close", "Remove this example", () => remove(example)))));

/** `saved` gives a promise that every judgment so far is stored. */
export function exportButton(overview, values = {}, saved = async () => {}) {
  function onclick() {
    const fields = [
      h("p.quiet", null, "The accepted shots are stored as an interactive run, in place of an earlier export of this name."),
      field("Run", h("input", { name: "run", value: `${overview.searcher}-interactive`, required: true, maxlength: 100, autofocus: true })),
      values.topic && select("Topics", [["one", values.topic], ["all", "All that have been judged"]]),
      collectionFilter(values, overview, () => {}),
      select("Format", [["xml", "TRECVID XML"], ["trec", "trec_eval"]]),
    ];
    const dialog = openDialog("small", "Export a run", form(fields, "Download", async (given) => {
      const [run, format] = [given.run.value, given.Format.value];
      const topics = given.Topics?.value === "one" ? [values.topic] : null;
      await saved();
      const text = await post("runs", { run, format, topics, collection: given.Collection.value || null });
      download(URL.createObjectURL(new Blob([text])), `${run}.${format}`);
      dialog.close();
    }));
  }
  return h("button", { type: "button", onclick }, icon("download"), "Export run");
}
