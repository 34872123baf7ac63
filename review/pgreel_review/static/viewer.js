// The dialog that plays a shot and shows its keyframes. It has an address: that of the view behind it, plus `shot`,
// and for a hit the time `at` which it matched, the `mark` that matched `on` a keyframe, and the times of the `line` that is said.

import { address, get, go, link, searchFor, searchImage, url } from "./api.js";
import { button, fill, h, icon, isDialogOpen, openDialog } from "./dom.js";
import { filtersOf } from "./filters.js";
import { nameOf } from "./names.js";
import { picture } from "./picture.js";
import { Player, playerKey } from "./player.js";
import { Timeline } from "./timeline.js";
import { Transcript } from "./transcript.js";
import { clock, facts, length } from "./words.js";

const WHOLE_SHOT_WITHIN_S = 2; // A match this near its shot's start plays with that start.
const MARKED_S = 0.5;

let viewing = null; // Aborts when the viewer closes.

export const withoutShot = ({ shot, at, on, mark, line, ...values }) => values;

function addressWith(values) {
  const [view, given] = address();
  return link(view, { ...withoutShot(given), ...values });
}

function open(values) {
  if (address()[1].shot || isDialogOpen()) return;
  history.pushState({ scrolled: scrollY, opened: true }, "", addressWith(values));
  return followAddress();
}

export const openShot = (shot) => open({ shot: shot.shot_id });

export const openMatch = (hit) =>
  open({ shot: hit.shot_id, at: hit.time_s, on: hit.keyframe_id, mark: hit.box, line: hit.line_end_s && [hit.line_start_s, hit.line_end_s] });

export function closeViewer() {
  viewing?.abort();
  viewing = null;
}

/** Closing is going back, unless the shot's address was the first of this visit. */
function leave() {
  closeViewer();
  if (history.state?.opened) history.back();
  else history.replaceState(history.state, "", addressWith({}));
}

/** Open the shot that the address names, or close the one that it no longer names. */
export async function followAddress() {
  closeViewer();
  const [, values] = address();
  if (!values.shot) return;
  const { signal } = (viewing = new AbortController());
  const shot = await get(`shots/${Number(values.shot)}`, null, signal).catch((error) => {
    if (!signal.aborted) leave();
    throw error;
  });
  const [box, line] = [values.mark, values.line].map((numbers) => numbers?.split(",").map(Number));
  const match = values.at && { time_s: Number(values.at), keyframe_id: Number(values.on), box, line };
  const dialog = (shot.video.duration_s > 0 ? videoDialog : stillDialog)(shot, match, filtersOf(values), signal);
  dialog.addEventListener("close", leave, { signal });
  signal.addEventListener("abort", () => dialog.close());
}

/** Search for the player's picture, or for a box in it. A whole frame asks where it comes from. */
export async function searchPlayer(player, keyframe, filters, box) {
  const frame = await player?.snapshot(box);
  const values = box ? filters : { ...filters, method: null, whole: 1 };
  if (frame) return searchImage(frame.file, { ...values, box: frame.box });
  go("search", { ...values, keyframe: keyframe.keyframe_id, box });
}

const footer = (hint, ...buttons) => h("footer", null, h("p.quiet", null, hint), buttons);

function videoDialog(first, match, filters, signal) {
  const { video } = first;
  const [about, strip, nearby] = [h("span.quiet"), h("div.strip"), h("a.button", null, icon("film"), "Nearby shots")];
  const timeline = new Timeline((time) => player.play(time, Infinity));
  const transcript = new Transcript((time) => player.play(time, Infinity));
  const matched = match && first.keyframes.find((keyframe) => keyframe.keyframe_id === match.keyframe_id);
  const player = new Player(signal, {
    onTime,
    onBox: (box) => searchPlayer(player, shot, filters, box),
    boxAt: (time) => (match && Math.abs(time - match.time_s) <= MARKED_S ? match.box : null),
  }, timeline.element);
  const line = match?.line && { start_s: match.line[0], end_s: match.line[1] }; // It plays whole, across any cuts.
  let shot;
  let isAsking = false;

  function describe(next) {
    shot = next;
    about.textContent = facts(`Shot ${shot.number}`, clock(shot.start_s), length(shot.end_s - shot.start_s));
    nearby.href = link("browse", { video: video.video_id, from: Math.max(1, shot.number - 4) });
    fill(strip, shot.keyframes.map(keyframeCard));
    timeline.draw(video.duration_s, [{ start_s: shot.start_s, end_s: shot.end_s }, match && { start_s: match.time_s, end_s: match.time_s, kind: "match" }].filter(Boolean));
  }

  function keyframeCard(keyframe) {
    const isMatch = keyframe.keyframe_id === matched?.keyframe_id;
    return h(isMatch ? "button.card.match" : "button.card", { type: "button", onclick: () => player.play(keyframe.time_s, shot.end_s) },
      picture(isMatch ? { ...keyframe, box: match.box } : keyframe, searchFor(keyframe, filters)),
      h("span.badge.corner", null, facts(clock(keyframe.time_s), isMatch && "match")));
  }

  /** The title, the keyframes and the address follow the playing into other shots. */
  async function onTime(time) {
    timeline.show(time);
    transcript.show(time);
    const isIn = (each) => time >= each.start_s - 0.01 && time < each.end_s - 0.001;
    if (isAsking || isIn(shot)) return;
    isAsking = true;
    const next = await get(`videos/${video.video_id}/shot`, { time_s: time + 0.005 }, signal);
    isAsking = false;
    if (next.shot_id === shot.shot_id) return;
    describe(next);
    if (!line || time < line.start_s - 0.01 || time > line.end_s) {
      player.moveOn(next);
      history.replaceState(history.state, "", addressWith({ shot: next.shot_id }));
    }
    onTime(player.time);
  }

  const dialog = openDialog("viewer", h("span", null, nameOf(video.path), " ", about),
    h("div.watching", null, h("div", null, player.element, strip), transcript.element),
    footer("Drag a box on the picture or a keyframe, or press B, to search for it.", nearby,
      button([icon("search"), "Search this frame"], () => searchPlayer(player, shot, filters))));
  // Not on the dialog: it loses the focus when a focused keyframe is replaced.
  addEventListener("keydown", (event) => playerKey(player, event), { signal });
  describe(first);
  const startsAtMatch = match && match.time_s - first.start_s > WHOLE_SHOT_WITHIN_S;
  player.open(video, { ...first, ...(startsAtMatch && { ...matched, start_s: match.time_s }), ...line });
  strip.querySelector(".match")?.scrollIntoView({ block: "nearest", inline: "center" });
  transcript.load(video, signal);
  return dialog;
}

/** The small keyframe, and then the file itself if it is still there. */
function stillDialog(shot, match, filters) {
  const { video } = shot;
  const onBox = searchFor(shot, filters);
  const holder = h("div.query", null, picture({ ...shot, box: match?.box }, onBox));
  const whole = { src: url(`videos/${video.video_id}/still`), area: [0, 0, video.width, video.height], box: match?.box };
  h("img", { src: whole.src, onload: () => fill(holder, picture(whole, onBox)) });
  return openDialog("viewer", nameOf(video.path), holder,
    footer("Drag a box on the picture, or press B, to search for it.",
      button([icon("search"), "Search this frame"], () => searchPlayer(null, shot, filters))));
}
