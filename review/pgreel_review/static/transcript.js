// What is said and written in a video. The list follows the player, and a click on a line plays from there.

import { get } from "./api.js";
import { fill, h, select } from "./dom.js";
import { clock, facts } from "./words.js";

const READING_MS = 4000; // After the person has scrolled, the list stays put for this long.

export class Transcript {
  element = h("div.transcript", { hidden: true, role: "group", "aria-label": "Transcript" });
  #lines = [];
  #time = 0;
  #scrolledAt = -Infinity;
  #nearest = null;

  constructor(seek) {
    this.seek = seek;
    for (const type of ["wheel", "touchmove"]) {
      this.element.addEventListener(type, () => (this.#scrolledAt = performance.now()), { passive: true });
    }
  }

  async load(video, signal) {
    const lines = await get(`videos/${video.video_id}/transcript`, null, signal);
    this.#list(lines, mainTrack(lines));
  }

  /** Show one track of speech, and all that is written. */
  #list(lines, track) {
    const tracks = new Map(lines.filter((line) => line.track).map((line) => [line.track, facts(line.language, line.track)]));
    this.#lines = lines.filter((line) => (line.track ?? track) === track).map((line) => ({
      ...line,
      row: h(`button.line.${line.kind}`, { type: "button", onclick: () => this.seek(line.start_s) },
        h("span.quiet", null, clock(line.start_s)),
        h("span", { dir: "auto" }, line.kind === "screen_text" && h("span.badge", null, "written"), line.text)),
    }));
    const choice = tracks.size > 1 && select("Track", [...tracks], track, (chosen) => this.#list(lines, chosen));
    fill(this.element, choice, this.#lines.map((line) => line.row)).hidden = lines.length === 0;
    this.show(this.#time);
  }

  show(time) {
    this.#time = time;
    for (const { row, start_s, end_s } of this.#lines) {
      const current = time >= start_s - 0.01 && time < end_s ? "true" : null;
      if (row.ariaCurrent !== current) row.ariaCurrent = current;
    }
    const nearest = this.#lines.findLast((line) => line.start_s - 0.01 <= time) ?? this.#lines[0];
    if (nearest === this.#nearest || !nearest || performance.now() - this.#scrolledAt < READING_MS) return;
    this.#nearest = nearest;
    this.element.scrollTo({ top: nearest.row.offsetTop - this.element.clientHeight / 3 });
  }
}

/** The longest track in the browser's language, or else the longest of all. */
function mainTrack(lines) {
  const spoken = lines.filter((line) => line.track);
  const own = spoken.filter((line) => line.language === navigator.language.split("-")[0]);
  const tracks = Map.groupBy(own.length ? own : spoken, (line) => line.track);
  return [...tracks.keys()].sort((a, b) => tracks.get(b).length - tracks.get(a).length)[0];
}
