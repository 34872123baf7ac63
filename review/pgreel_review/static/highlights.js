// The best moments by a model, a video's score over time, and the reel.

import { get, go, link, post, url } from "./api.js";
import { nothingLoaded } from "./browse.js";
import { download, empty, failure, field, fill, form, h, heading, icon, isDialogOpen, openDialog, select } from "./dom.js";
import { collectionFilter } from "./filters.js";
import { picture } from "./picture.js";
import { Player, playerKey } from "./player.js";
import { Timeline } from "./timeline.js";
import { clock, count, facts, fileName, length, score } from "./words.js";

const MOMENTS = 20;
const MARKED = 5;
const LONGEST_REEL_S = 600;

export async function highlights(values, overview, signal) {
  if (overview.collections.length === 0) return [heading([], "Highlights"), nothingLoaded()];
  const ranking = { model: values.model ?? overview.models[0], collection: values.collection, video: values.video };
  const change = (changes) => go("highlights", { ...values, ...changes });
  const moments = await get("highlights", { ...ranking, k: MOMENTS }, signal).catch((error) => error);
  const only = values.video && (await get(`videos/${Number(values.video)}`, null, signal));
  const trail = only ? [["Highlights", link("highlights", { ...values, video: null })]] : [];
  const top = heading(trail, only ? fileName(only.path) : "Highlights", null,
    select("Model", overview.models.map((name) => [name, name]), ranking.model, (model) => change({ model })),
    !only && collectionFilter(values, overview, change),
    moments.length > 0 && h("button.primary", { type: "button", onclick: () => reelDialog(ranking) }, icon("film"), "Make a reel"));
  if (moments instanceof Error) return [top, failure(moments)];
  if (moments.length > 0) return [top, await theater(moments, ranking, signal)];
  return [top, empty("curve", "No moments are scored here",
    h("p", null, "Videos get their scores when they are loaded with highlights. Stills have none."),
    h("code", null, "pgreel load --collection NAME --features highlights"))];
}

async function theater(moments, ranking, signal) {
  const timeline = new Timeline((time) => player.play(time, Infinity));
  const title = h("a.now");
  const player = new Player(signal, (time) => timeline.show(time), title);
  const rows = moments.map((moment) =>
    h("button.moment", { type: "button", onclick: () => choose(moment) },
      h("span.rank", null, moment.rank), picture(moment),
      h("span.about", null,
        h("span", { title: moment.path }, fileName(moment.path)),
        h("span.quiet", null, facts(clock(moment.start_s), length(moment.end_s - moment.start_s)))),
      h("span.quiet", { title: "Score" }, score(moment.h_factor))));
  let chosen;

  async function choose(moment, paused) {
    chosen = moment;
    rows.forEach((row, index) => (row.ariaCurrent = moments[index] === moment ? "true" : null));
    const route = `videos/${moment.video_id}`;
    const [video, points] = await Promise.all([get(route, null, signal), get(`${route}/curve`, { model: ranking.model }, signal)]);
    if (chosen !== moment) return;
    fill(title, fileName(video.path)).href = link("browse", { video: video.video_id });
    const best = moments.filter((each) => each.video_id === video.video_id).slice(0, MARKED);
    timeline.draw(video.duration_s, [...best.filter((each) => each !== moment), { ...moment, chosen: true }], points);
    player.open(video, moment, paused);
  }

  addEventListener("keydown", (event) => isDialogOpen() || playerKey(player, event), { signal });
  await choose(moments[0], true);
  return h("div.split.theater", null,
    h("section", null, player.element, timeline.element),
    h("aside", null, h("span.label", null, "Top moments"), h("div.moments", null, rows)));
}

function reelDialog(ranking) {
  document.querySelector(".theater video")?.pause();
  const fields = [
    field("Length in seconds", h("input", { type: "number", name: "seconds", value: 30, min: 1, max: LONGEST_REEL_S, required: true, autofocus: true })),
    select("Format", [["mp4", "Video (MP4)"], ["otio", "Timeline (OpenTimelineIO)"], ["edl", "Edit decision list (EDL)"]]),
  ];
  const dialog = openDialog("small", "Make a reel", form(fields, "Make it", async (given) => {
    const format = given.Format.value;
    const reel = await post("reels", { ...ranking, length_s: Number(given.seconds.value), format });
    const [href, name] = [url(`reels/${reel.name}`), reel.name];
    const isWatched = dialog.open && format === "mp4";
    dialog.close();
    if (!isWatched) return download(href, name);
    openDialog("viewer", "Your reel",
      h("div.screen", null, h("video", { src: href, controls: true, autoplay: true, playsinline: true })),
      h("footer", null,
        h("p.quiet", null, facts(count(reel.clips, "clip"), length(reel.length_s))),
        h("a.button.primary", { href, download: name }, icon("download"), "Download")));
  }));
}
