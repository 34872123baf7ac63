// The dialog that plays one shot and shows all its keyframes.

import { get, link, searchFor, searchImage, url } from "./api.js";
import { fill, h, icon, isDialogOpen, openDialog } from "./dom.js";
import { picture } from "./picture.js";
import { Player, playerKey } from "./player.js";
import { Timeline } from "./timeline.js";
import { clock, facts, fileName, length } from "./words.js";

export async function openShot(shot, filters) {
  const { video, keyframes } = await get(`shots/${shot.shot_id}`);
  if (isDialogOpen()) return;
  const closing = new AbortController();
  const search = (keyframe) => searchFor(keyframe, filters);
  const timeline = new Timeline((time) => player.play(time, Infinity));
  const player = video.duration_s > 0 && new Player(closing.signal, (time) => timeline.show(time), timeline.element);

  async function searchFrame() {
    const frame = player && (await player.snapshot());
    return frame ? searchImage(frame, filters) : search(shot)();
  }

  const strip = keyframes.map((keyframe) =>
    h("button.card", { type: "button", onclick: () => player.play(keyframe.time_s, shot.end_s) },
      picture(keyframe.keyframe_id === shot.keyframe_id ? { ...keyframe, box: shot.box } : keyframe, search(keyframe)),
      h("span.badge.corner", null, clock(keyframe.time_s))));
  const title = h("span", { title: video.path }, fileName(video.path), " ",
    player && h("span.quiet", null, facts(`Shot ${shot.number}`, clock(shot.start_s), length(shot.end_s - shot.start_s))));
  const dialog = openDialog("viewer", title,
    player ? [player.element, h("div.strip", null, strip)] : still(video, shot, search(shot)),
    h("footer", null,
      h("p.quiet", null, "Drag a box on a keyframe to search for it."),
      player && h("a.button", { href: link("browse", { video: video.video_id, from: Math.max(1, shot.number - 4) }) }, icon("film"), "Nearby shots"),
      h("button", { type: "button", onclick: searchFrame }, icon("search"), "Search this frame")));
  dialog.addEventListener("close", () => closing.abort());
  if (!player) return;
  dialog.addEventListener("keydown", (event) => playerKey(player, event));
  timeline.draw(video.duration_s, [{ start_s: shot.start_s, end_s: shot.end_s }]);
  player.open(video, shot);
}

/** The small keyframe, and then the file itself if it is still there. */
function still(video, shot, onBox) {
  const holder = h("div.query", null, picture(shot, onBox));
  const whole = { src: url(`videos/${video.video_id}/still`), area: [0, 0, video.width, video.height], box: shot.box };
  h("img", { src: whole.src, onload: () => fill(holder, picture(whole, onBox)) });
  return holder;
}
