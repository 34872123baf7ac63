// Storing the accepted shots as a run, and downloading it.

import { get, post } from "./api.js";
import { button, download, field, form, h, icon, openDialog, select, toast } from "./dom.js";
import { collectionFilter } from "./filters.js";
import { count } from "./words.js";

const MOST_IN_XML = 1000;

/** `topic` is the one on screen, if any. `saved` gives a promise that every judgment so far is stored. */
export const exportButton = (overview, topic, saved = async () => {}) =>
  button([icon("download"), "Export run"], async () => {
    await saved().catch(() => {}); // The form says so.
    exportDialog(await get("runs"), overview, topic, saved);
  });

function unusedName(stem, runs) {
  const names = new Set(runs.map((run) => run.name));
  let name = stem;
  for (let number = 2; names.has(name); number++) name = `${stem}-${number}`;
  return name;
}

function exportDialog({ runs, accepted }, overview, topic, saved) {
  const name = unusedName(`${overview.searcher}-${topic ?? "interactive"}`.slice(0, 90), runs);
  const summary = h("p", { role: "status" });
  const replace = h("label.check", null, h("input", { type: "checkbox", name: "replace" }), "Replace the stored run of this name");
  const fields = [
    h("p.quiet", null, "The accepted shots are stored as an interactive run, and downloaded."),
    field("Run", h("input", { name: "run", value: name, required: true, maxlength: 100, autofocus: true })),
    replace,
    topic && select("Topics", [["one", topic], ["all", "All that have been judged"]]),
    collectionFilter({}, overview, () => {}),
    select("Format", [["xml", "TRECVID XML"], ["trec", "trec_eval"]]),
    summary,
  ];
  const element = form(fields, "Download", async () => {
    const choice = chosen();
    await saved();
    download(URL.createObjectURL(new Blob([await post("runs", choice)])), `${choice.run}.${choice.format}`);
    dialog.close();
    toast(`Stored run ${choice.run}. ${summary.textContent}`, false, 5000);
  });

  function chosen() {
    const given = element.elements;
    const topics = given.Topics?.value === "one" ? [topic] : null;
    return { run: given.run.value, format: given.Format.value, topics, collection: given.Collection.value || null, replace: given.replace.checked };
  }

  function describe() {
    const { run, format, topics, collection } = chosen();
    const total = (rows) => rows.reduce((sum, row) => sum + row.shots, 0);
    const ofTopics = accepted.filter((row) => topics?.includes(row.topic) ?? true);
    const rows = ofTopics.filter((row) => row.collection === (collection ?? row.collection));
    const isCut = format === "xml" && rows.some(({ topic }) => total(rows.filter((row) => row.topic === topic)) > MOST_IN_XML);
    summary.textContent = `It holds ${total(rows)} of ${count(total(ofTopics), "accepted shot")}.`
      + (isCut ? ` The XML has the first ${MOST_IN_XML} of each topic.` : "");
    replace.hidden = !runs.some((each) => each.name === run && each.recipe === "judged");
  }

  element.addEventListener("input", describe);
  describe();
  const dialog = openDialog("small", "Export a run", element);
}
