// Taking results away: choosing some, and saving them as a list, as clips or as a timeline.

import { post, url } from "./api.js";
import { button, download, fill, form, h, icon, openDialog, select } from "./dom.js";
import { count } from "./words.js";

export const TIMELINES = [["otio", "Timeline (OpenTimelineIO)"], ["fcpxml", "Timeline (Final Cut Pro XML)"], ["edl", "Edit decision list (EDL)"]];
const FORMATS = [["csv", "List (CSV)"], ["mp4", "Clips, joined (MP4)"], ["zip", "Clips, one file each (ZIP)"], ...TIMELINES];

/** Have the server write a file. Gives its address and its length in seconds. */
export async function makeFile(rows, format, cutting) {
  const { name, length_s } = await post("files", { rows, format, ...cutting });
  return { href: url(`files/${name}`), length_s };
}

/** The rows of a list that were ticked, and the button that saves them or all. */
export class Saver {
  #chosen = new Set();
  #label = h("span", null, "Save");
  button = button([icon("download"), this.#label], () => this.#ask());

  /** `all()` gives every row. `name` is the file's, and `noun` what a row is. `cutting` is `whole` for rows that keep their length, or has the `phrase` that was shown or the words that were `said`. */
  constructor(all, name, noun, cutting) {
    Object.assign(this, { all, name, noun, cutting });
  }

  /** For a list that is drawn anew. */
  clear() {
    this.#chosen.clear();
    fill(this.#label, "Save");
  }

  /** A card with a tick box for its row. */
  choosable(row, card) {
    const onchange = ({ target }) => {
      target.checked ? this.#chosen.add(row) : this.#chosen.delete(row);
      fill(this.#label, this.#chosen.size ? `Save ${this.#chosen.size}` : "Save");
    };
    return h("div.choosable", null, card, h("label.tick", null, h("input", { type: "checkbox", "aria-label": `Choose this ${this.noun}`, onchange })));
  }

  async #ask() {
    const all = await this.all();
    const same = (a, b) => a.video_id === b.video_id && a.start_s === b.start_s && a.path === b.path;
    const chosen = all.filter((row) => [...this.#chosen].some((each) => same(each, row)));
    const fields = [
      select("Results", [chosen.length > 0 && ["chosen", `The ${chosen.length} chosen`], ["all", `All: ${count(all.length, this.noun)}`]].filter(Boolean)),
      select("Format", FORMATS),
    ];
    const dialog = openDialog("small", "Save results", form(fields, "Download", async (given) => {
      const format = given.Format.value;
      const { href } = await makeFile(given.Results.value === "chosen" ? chosen : all, format, this.cutting);
      download(href, `${this.name}.${format}`);
      dialog.close();
    }));
  }
}
