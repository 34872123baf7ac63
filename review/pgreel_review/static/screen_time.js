// A topic's screen time: its total, its stretches in each video, and the doubtful ones, which are corrected in place.

import { get, go, link, post } from "./api.js";
import { PAGE, growingList, stretchSummary } from "./cards.js";
import { button, empty, failure, fill, h, icon, iconButton, isDialogOpen, key } from "./dom.js";
import { collectionFilter, leftOutNotice } from "./filters.js";
import { singleClicks } from "./input.js";
import { nameOf } from "./names.js";
import { picture } from "./picture.js";
import { Player, playerKey } from "./player.js";
import { Saver } from "./saving.js";
import { Steps, allSent, inTurn } from "./steps.js";
import { Timeline } from "./timeline.js";
import { topicHeading } from "./topics.js";
import { Trimmer } from "./trimming.js";
import { searchPlayer } from "./viewer.js";
import { clock, count, facts, length, percent } from "./words.js";

const LISTED = 100;
const COUNTS_FROM = 0.5;

const seconds = (stretches) => stretches.reduce((sum, each) => sum + each.end_s - each.start_s, 0);
const isSame = (a, b) => a?.video_id === b?.video_id && a?.start_s === b?.start_s && a?.end_s === b?.end_s;

export function screenTimeView(topic, values, overview, signal) {
  const view = new ScreenTime(topic, overview.searcher, values.collection, signal);
  view.measure();
  return [
    topicHeading(topic, values, view.figures, collectionFilter(values, overview, (changes) => go("judge", { ...values, ...changes })), view.saver.button),
    view.element,
  ];
}

class ScreenTime {
  found = { stretches: [], doubtful: [], judged: [] };
  figures = h("div.figures");
  element = h("div", null, h("div.empty", null, h("p.busy.waiting", null, "Measuring…")));
  #chosen = null;
  #isBusy = true; // From a correction until its result is shown, so that no stretch is judged unseen.
  #boxes = [];
  #title = h("a.now");
  #timeline = new Timeline((time) => this.#player.play(time, Infinity));
  #still = h("div.query");
  #lists = h("div.moments");
  #videos = h("div");
  #leftOut = h("div");
  #undo = button([icon("undo"), "Undo", key("U")], () => this.#undoLast());
  #player;
  #trimmer;
  #steps;
  #theater;

  constructor(topic, searcher, collection, signal) {
    Object.assign(this, { topic: topic.name, searcher, collection, signal });
    this.saver = new Saver(() => this.found.stretches, `${topic.name} screen time`, "stretch", { whole: true });
    this.#steps = new Steps("ranges", topic);
    this.#player = new Player(signal, {
      onTime: (time) => this.#timeline.show(time),
      onBox: (box) => searchPlayer(this.#player, this.#chosen, { collection }, box),
      boxAt: (time) => this.#boxes.findLast(({ start_s, end_s }) => time >= start_s - 0.01 && time < end_s)?.box,
    }, this.#title);
    this.#trimmer = new Trimmer({
      judge: (stretch, ranges) => this.#judge(stretch, ranges),
      changed: () => this.#drawTimeline(),
      time: () => this.#player.time,
    }, this.#undo);
    this.#theater = h("div.split.theater.screen-time", null,
      h("section", null, this.#still, this.#player.element, this.#timeline.element, this.#trimmer.element),
      h("aside", null, singleClicks(this.#lists)));
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
  }

  /** Ask again, and show `wanted`, or else the most doubtful stretch. */
  async measure(wanted) {
    this.saver.button.disabled = true;
    try {
      await allSent();
      this.found = await get("screen-time", { topic: this.topic, collection: this.collection }, this.signal);
    } catch (error) {
      this.#player.pause();
      return fill(this.element, failure(error));
    }
    const { stretches, doubtful, judged, left_out } = this.found;
    const stills = stretches.filter((each) => each.end_s === each.start_s).length;
    fill(this.figures,
      h("span.total", null, h("b", null, length(seconds(stretches))), "on screen"),
      h("span", null, h("b", null, stretches.length - stills), stretches.length - stills === 1 ? "stretch" : "stretches"),
      stills > 0 && h("span", null, h("b", null, stills), stills === 1 ? "still" : "stills"));
    fill(this.#leftOut, leftOutNotice(left_out));
    this.saver.clear();
    this.saver.button.disabled = stretches.length === 0;
    const first = wanted ?? doubtful[0] ?? this.#chosen ?? stretches[0] ?? judged[0];
    if (!first) return fill(this.element, this.#leftOut, empty("search", "It is not seen in this footage", h("p", null, "Another example may find it.")));
    this.#drawLists();
    await Promise.all([this.#drawVideos(), this.#choose(first, !this.#chosen || isSame(first, this.#chosen))]);
    if (!this.#theater.isConnected) fill(this.element, this.#leftOut, this.#theater, this.#videos);
    this.#setBusy(false);
  }

  #setBusy(isBusy) {
    this.#isBusy = isBusy;
    this.#theater.ariaBusy = isBusy || null;
    this.#undo.disabled = this.#steps.length === 0;
  }

  async #choose(stretch, paused) {
    const isNewVideo = stretch.video_id !== this.#chosen?.video_id;
    const isStill = stretch.end_s === stretch.start_s;
    this.#chosen = stretch;
    this.#player.pause();
    this.#trimmer.show(stretch);
    for (const row of this.#lists.querySelectorAll("button.moment")) row.ariaCurrent = isSame(row.stretch, stretch) ? "true" : null;
    fill(this.#title, nameOf(stretch.path)).href = link("browse", { video: stretch.video_id });
    fill(this.#still, isStill && picture(stretch));
    this.#player.element.hidden = this.#timeline.element.hidden = isStill;
    if (isStill) return;
    const route = `videos/${stretch.video_id}`;
    if (isNewVideo) this.#boxes = [];
    const [video, boxes] = await Promise.all([
      get(route, null, this.signal),
      this.#boxes.length ? this.#boxes : get(`${route}/sightings`, { topic: this.topic }, this.signal),
    ]);
    if (this.#chosen !== stretch) return;
    this.#boxes = boxes;
    this.#player.open(video, stretch, paused);
  }

  /** From a list that may lie far below the player. */
  #open(stretch) {
    this.#choose(stretch);
    this.#theater.firstChild.scrollIntoView({ block: "nearest" });
  }

  #marks(videoId) {
    const { stretches, doubtful, judged } = this.found;
    const marks = (list, kind) => list.filter((each) => each.video_id === videoId).map((each) => ({ ...each, kind }));
    return [...marks(judged.filter((range) => !range.relevant), "rejected"), ...marks(stretches, "seen"), ...marks(doubtful, "doubtful")];
  }

  #drawTimeline() {
    const { video_id: id } = this.#chosen;
    this.#timeline.draw(this.found.durations?.[id], [...this.#marks(id), { ...this.#trimmer.trimmed, kind: "chosen" }]);
  }

  #drawLists() {
    const { doubtful, judged } = this.found;
    const row = (stretch, ...note) => Object.assign(
      h("button.moment", { type: "button", onclick: () => this.#open(stretch) }, stretchSummary(stretch), h("span.note.quiet", null, note)), { stretch });
    const label = (title, list) => h("p.label", null, facts(title, list.length > LISTED ? `the first ${LISTED} of ${list.length}` : list.length));
    fill(this.#lists,
      label("Doubtful", doubtful),
      doubtful.length === 0 && h("p.quiet", null, "No stretch is doubtful."),
      doubtful.slice(0, LISTED).map((each) => row(each, h("b", null, percent(each.confidence)), each.confidence >= COUNTS_FROM ? "counted" : "not counted")),
      judged.length > 0 && label("Corrections", judged),
      judged.slice(0, LISTED).map((range) => h("div.correction", null,
        row(range, h(range.relevant ? "b.good" : "b.bad", null, range.relevant ? "accepted" : "rejected"), range.judged_by),
        range.judged_by === this.searcher && iconButton("undo", "Take this correction back", () => this.#change(() => post("ranges/undo", { range_ids: [range.range_id] }), range)))));
  }

  async #drawVideos() {
    const { stretches, doubtful, durations } = this.found;
    const byPath = Map.groupBy(stretches, (each) => each.path);
    const videos = [...Map.groupBy([...stretches, ...doubtful], (each) => each.path)]
      .map(([path, [{ video_id }]]) => ({ path, video_id, seen: byPath.get(path) ?? [] }))
      .sort((a, b) => seconds(b.seen) - seconds(a.seen));
    const card = (stretch, text) => this.saver.choosable(stretch,
      h("button.card", { type: "button", onclick: () => this.#open(stretch) }, picture(stretch), h("div.caption", null, h("span", null, text))));
    const draw = ({ path, video_id: id, seen }) => {
      if (!durations[id]) return seen.map((still) => card(still, nameOf(path)));
      const marks = this.#marks(id);
      const distance = ({ start_s, end_s }, time) => Math.max(start_s - time, time - end_s, 0);
      const timeline = new Timeline((time) => this.#open(marks.reduce((a, b) => (distance(b, time) <= distance(a, time) ? b : a))));
      timeline.draw(durations[id], marks);
      return h("section.video-time", null,
        h("div.caption", null, h("b", null, nameOf(path)),
          h("span.quiet", null, facts(`${length(seconds(seen))} of ${clock(durations[id])}`, count(seen.length, "stretch")))),
        timeline.element,
        h("div.strip", null, seen.map((each) => card(each, facts(clock(each.start_s), length(each.end_s - each.start_s))))));
    };
    const page = async (last) => videos.slice(videos.indexOf(last) + 1).slice(0, PAGE);
    const legend = h("p.legend.quiet", null, [["seen", "On screen"], ["doubtful", "Doubtful"], ["rejected", "Rejected"]].map(([kind, text]) => h(`span.${kind}`, null, text)));
    fill(this.#videos, videos.length > 0 && legend, await growingList("div.grid.video-times", page, draw, null));
  }

  /** Write, and measure again. */
  async #change(write, wanted) {
    if (this.#isBusy) return;
    this.#setBusy(true);
    try {
      await inTurn(write);
    } catch (error) {
      this.#setBusy(false);
      throw error;
    }
    await this.measure(wanted);
  }

  #judge(stretch, ranges) {
    const judged = { topic: this.topic, video_id: stretch.video_id, ranges };
    this.#change(async () => this.#steps.push({ stretch, range_ids: await post("ranges", judged) }));
  }

  #undoLast() {
    const last = this.#steps.list.at(-1);
    if (!last) return;
    this.#change(async () => {
      await post("ranges/undo", { range_ids: last.range_ids });
      this.#steps.pop();
    }, last.stretch);
  }

  #onKey(event) {
    if (isDialogOpen() || !this.#theater.isConnected) return;
    if (!this.#player.element.hidden) playerKey(this.#player, event);
    const action = {
      a: () => this.#trimmer.accept(),
      x: () => this.#trimmer.reject(),
      i: () => this.#trimmer.setToPlayer(0),
      o: () => this.#trimmer.setToPlayer(1),
      u: () => this.#undoLast(),
    }[event.key];
    if (!action || event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
    event.preventDefault();
    action();
  }
}
