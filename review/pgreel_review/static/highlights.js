// The best moments by a model, a phrase or a topic, and a video's score over time.

import { get, go, link } from "./api.js";
import { nothingLoaded } from "./browse.js";
import { stretchSummary } from "./cards.js";
import { button, empty, failure, fill, h, heading, icon, isDialogOpen, select } from "./dom.js";
import { collectionFilter, leftOutNotice } from "./filters.js";
import { nameOf } from "./names.js";
import { Player, playerKey } from "./player.js";
import { reelDialog } from "./reel.js";
import { Timeline } from "./timeline.js";
import { searchPlayer } from "./viewer.js";
import { fileName, score } from "./words.js";

const MOMENTS = 20;
const MARKED = 5;

export async function highlights(values, overview, signal) {
  if (overview.collections.length === 0) return [heading([], "Highlights"), nothingLoaded()];
  const { collection, video, phrase, topic } = values;
  const ranking = { model: values.model ?? overview.models[0], collection, video, phrase, topic };
  const change = (changes) => go("highlights", { ...values, ...changes });
  const { rows: moments = [], left_out, error } = await get("highlights", { ...ranking, k: MOMENTS }, signal).catch((error) => ({ error }));
  const only = video && (await get(`videos/${Number(video)}`, null, signal));
  const trail = only ? [["Highlights", link("highlights", { ...values, video: null })]] : [];
  const top = heading(trail, only ? fileName(only.path) : "Highlights", null,
    phraseField(phrase, change),
    overview.topics.length > 0 && select("Topic", [["", "Any"], ...overview.topics.map((name) => [name, name])], topic, (topic) => change({ topic })),
    select("Model", overview.models.map((name) => [name, name]), ranking.model, (model) => change({ model })),
    !only && collectionFilter(values, overview, change),
    moments.length > 0 && button([icon("film"), "Make a reel"], () => reelDialog(ranking, moments), ".primary"));
  if (error) return [top, failure(error)];
  if (moments.length > 0) return [top, leftOutNotice(left_out), await theater(moments, ranking, signal)];
  if (topic) return [top, leftOutNotice(left_out), empty("curve", "No moment shows this topic")];
  return [top, empty("curve", "No moments are scored here",
    h("p", null, "Videos get their scores when they are loaded with highlights. Stills have none."),
    h("code", null, "pgreel load --collection NAME --features highlights"))];
}

function phraseField(value, change) {
  const words = h("input", { type: "search", value, maxlength: 500, placeholder: "Moments that show…", "aria-label": "Phrase", autocomplete: "off" });
  function onsubmit(event) {
    event.preventDefault();
    change({ phrase: words.value.trim() });
  }
  return h("form.phrase", { role: "search", onsubmit }, icon("search"), words);
}

async function theater(moments, ranking, signal) {
  const timeline = new Timeline((time) => player.play(time, Infinity));
  const title = h("a.now");
  const player = new Player(signal, {
    onTime: (time) => timeline.show(time),
    onBox: (box) => searchPlayer(player, chosen, { collection: ranking.collection }, box),
  }, title);
  const rows = moments.map((moment) =>
    h("button.moment", { type: "button", onclick: () => choose(moment) },
      h("span.rank", null, moment.rank), stretchSummary(moment),
      h("span.quiet", { title: "Score" }, score(moment.h_factor))));
  let chosen;

  async function choose(moment, paused) {
    chosen = moment;
    rows.forEach((row, index) => (row.ariaCurrent = moments[index] === moment ? "true" : null));
    const route = `videos/${moment.video_id}`;
    const { model, phrase } = ranking;
    const [video, points] = await Promise.all([get(route, null, signal), get(`${route}/curve`, { model, phrase }, signal)]);
    if (chosen !== moment) return;
    fill(title, nameOf(video.path)).href = link("browse", { video: video.video_id });
    const best = moments.filter((each) => each.video_id === video.video_id).slice(0, MARKED);
    timeline.draw(video.duration_s, [...best.filter((each) => each !== moment), { ...moment, kind: "chosen" }], points);
    player.open(video, moment, paused);
  }

  addEventListener("keydown", (event) => isDialogOpen() || playerKey(player, event), { signal });
  await choose(moments[0], true);
  return h("div.split.theater", null,
    h("section", null, player.element, timeline.element),
    h("aside", null, h("span.label", null, "Top moments"), h("div.moments", null, rows)));
}
