// The dialog that lists a reel's clips, lets them be dropped and added, and makes the file.

import { get } from "./api.js";
import { stretchSummary } from "./cards.js";
import { button, download, field, fill, form, h, icon, iconButton, openDialog, select } from "./dom.js";
import { singleClicks } from "./input.js";
import { TIMELINES, makeFile } from "./saving.js";
import { count, facts, length } from "./words.js";

const LONGEST_REEL_S = 600;

const recall = (name, otherwise) => JSON.parse(sessionStorage.getItem(name)) ?? otherwise;
const remember = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

/** The length and the format are remembered for all reels, and the dropped and added moments for this ranking. */
export function reelDialog(ranking, moments) {
  document.querySelector(".theater video")?.pause();
  const settings = recall("reel", { length_s: 30, format: "mp4" });
  const editsName = `reel ${JSON.stringify(ranking)}`;
  let edits = recall(editsName, { include: [], exclude: [] });
  let clips; // A promise of the latest list.
  const [summary, listed, others] = [h("span.label"), h("div.clips"), h("div.clips")];
  const reset = button("Undo my changes", () => edit({ include: [], exclude: [] }), ".link");
  const seconds = h("input", { type: "number", value: settings.length_s, min: 1, max: LONGEST_REEL_S, step: "any", required: true, autofocus: true, oninput: list });
  const row = (stretch, action) => h("div.moment", null, stretchSummary(stretch), action);

  function edit(changed) {
    remember(editsName, (edits = changed));
    list();
  }

  const without = (ids, dropped) => ids.filter((id) => !dropped.includes(id));
  const drop = ({ moment_ids: ids }) => edit({ include: without(edits.include, ids), exclude: [...edits.exclude, ...ids] });
  const add = ({ moment_id: id }) => edit({ include: [...edits.include, id], exclude: without(edits.exclude, [id]) });

  async function list() {
    if (!seconds.validity.valid) return;
    remember("reel", Object.assign(settings, { length_s: seconds.valueAsNumber }));
    reset.hidden = edits.include.length + edits.exclude.length === 0;
    const asked = (clips = get("reel", { ...ranking, length_s: settings.length_s, ...edits }).then((answer) => answer.rows));
    const rows = await asked.catch((error) => error);
    if (asked !== clips) return;
    if (rows instanceof Error) return fill(listed, h("p.problem", null, rows.message));
    fill(summary, facts(count(rows.length, "clip"), length(rows.reduce((sum, clip) => sum + clip.end_s - clip.start_s, 0))));
    fill(listed, rows.map((clip) => row(clip, iconButton("close", "Drop this clip", () => drop(clip)))));
    const unused = moments.filter((moment) => !rows.some((clip) => clip.moment_ids.includes(moment.moment_id)));
    fill(others, unused.map((moment) => row(moment, iconButton("plus", "Add this moment", () => add(moment)))));
  }

  const fields = [
    h("div.columns", null,
      field("Length in seconds", seconds),
      select("Format", [["mp4", "Video (MP4)"], ...TIMELINES], settings.format, (format) => remember("reel", Object.assign(settings, { format })))),
    singleClicks(h("div.columns.lists", null,
      h("div", null, h("div.caption", null, summary, reset), listed),
      h("div", null, h("div.caption", null, h("span.label", null, "Other top moments")), others))),
  ];
  const dialog = openDialog("reel", "Make a reel", form(fields, "Make it", async () => {
    const [rows, { format }] = [await clips, settings];
    const [{ href, length_s }, name] = [await makeFile(rows, format, { whole: true, level: true }), `highlights.${format}`];
    const isWatched = dialog.open && format === "mp4";
    dialog.close();
    if (!isWatched) return download(href, name);
    openDialog("viewer", "Your reel",
      h("div.screen", null, h("video", { src: href, controls: true, autoplay: true, playsinline: true })),
      h("footer", null,
        h("p.quiet", null, facts(count(rows.length, "clip"), length(length_s))),
        h("a.button.primary", { href, download: name }, icon("download"), "Download")));
  }));
  list();
}
