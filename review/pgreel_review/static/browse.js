// Collections, the videos of one, and the scenes and shots of a video.

import { get, link, searchFor } from "./api.js";
import { PAGE, caption, growingList, shotCard } from "./cards.js";
import { empty, failure, fill, h, heading, icon, tabs } from "./dom.js";
import { nameOf } from "./names.js";
import { picture } from "./picture.js";
import { clock, count, facts, fileName, length } from "./words.js";

const HOME = ["Collections", "#browse"];

export function browse(values, overview, signal) {
  if (values.video) return videoView(values, signal);
  return values.collection ? collectionView(values, signal) : collectionsView(values, overview, signal);
}

export const nothingLoaded = () =>
  empty("film", "No footage yet",
    h("p", null, "Load a folder of videos or images, then reload this page."),
    h("code", null, "pgreel load ~/Videos --collection mine"));

async function collectionsView(values, { collections }, signal) {
  const totals = new Map(collections.map(({ name }) => [name, h("p.quiet.totals")]));
  const card = ({ name, videos }) =>
    h("a.card.collection", { href: link("browse", { collection: name }) },
      h("div.mosaic", null, videos.length ? videos.map((video) => picture(video.cover)) : picture()),
      h("h2", null, name), totals.get(name));
  const page = (last) => get("collections", { k: PAGE, after: last?.name }, signal);
  const list = await growingList("div.grid.wide", page, card, nothingLoaded());
  // After the pictures, since counting a large archive takes a while.
  setTimeout(async () => {
    for (const row of await get("totals", null, signal)) {
      fill(totals.get(row.collection) ?? h("p"),
        facts(count(row.videos, "video"), count(row.shots, "shot"), row.duration_s && clock(row.duration_s)),
        row.failed > 0 && h("span.badge.bad", null, `${row.failed} failed`));
    }
  }, 50);
  const all = h("div", null, list);
  const [filter, body] = await nameFilter(values, (containing) => (containing?.trim() ? videoList({ containing }, signal) : all));
  return [heading([], "Collections", null, collections.length > 0 && filter), body];
}

const videoPage = (query, signal) => (last) => get("videos", { k: PAGE, after: last?.video_id, ...query }, signal);

const videoList = (query, signal) => query.problems
  ? growingList("ul.problems", videoPage(query, signal), problemRow, empty("check", "No such file has a problem"))
  : growingList("div.grid", videoPage(query, signal), (video) => videoCard(video, !query.collection),
    empty("film", query.containing ? "No name matches" : "No videos"));

/** A field, and an element that holds `list(words)` for what is typed there. */
async function nameFilter(values, list) {
  const body = h("div", null, await list(values.containing));
  async function oninput({ target }) {
    const { value } = target;
    history.replaceState(null, "", link("browse", { ...values, containing: value }));
    const found = await Promise.resolve(list(value)).catch(failure);
    if (target.value === value) fill(body, found);
  }
  return [h("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name", value: values.containing, oninput }), body];
}

async function collectionView(values, signal) {
  const { collection, problems } = values;
  const [[filter, body], someProblem] = await Promise.all([
    nameFilter(values, (containing) => videoList({ collection, problems, containing }, signal)),
    videoPage({ collection, problems: true, k: 1 }, signal)(),
  ]);
  return [
    heading([HOME], collection, null, filter,
      (problems || someProblem.length > 0) && tabs("Files", [
        ["Videos", link("browse", { collection }), !problems],
        [[icon("warning"), "Problems"], link("browse", { collection, problems: true }), Boolean(problems)],
      ]),
      h("a.button", { href: link("highlights", { collection }) }, icon("curve"), "Highlights")),
    body,
  ];
}

function videoCard(video, withCollection) {
  const text = caption(nameOf(video.path), facts(withCollection && video.collection, video.duration_s ? clock(video.duration_s) : "still"));
  if (!video.duration_s && video.cover) return shotCard(video.cover, null, text);
  return h("a.card", { href: link("browse", { video: video.video_id }) },
    picture(video.cover, searchFor(video.cover)),
    video.status === "partial" && h("span.badge.warn.corner", null, "partial"),
    text);
}

const problemRow = (video) =>
  h("li", null,
    h(`span.badge.${video.status === "failed" ? "bad" : "warn"}`, null, video.status),
    h("div", null,
      h("a", { href: video.status === "partial" && link("browse", { video: video.video_id }) }, video.path),
      h("p.quiet", null, video.error)));

async function videoView({ video: id, level, from }, signal) {
  const route = `videos/${Number(id)}`;
  const byScene = level === "scenes";
  const page = (last) => byScene
    ? get(`${route}/scenes`, { k: PAGE, after: last?.scene }, signal)
    : get(`${route}/shots`, { k: PAGE, after: last?.number ?? (from && from - 1) }, signal);
  const draw = byScene ? sceneCard : shotsUnderScenes();
  const [video, list] = await Promise.all([
    get(route, null, signal),
    growingList("div.grid", page, draw, empty("film", byScene ? "No scenes" : "No shots")),
  ]);
  const { collection, duration_s: duration } = video;
  const area = video.cover?.area;
  const notice = h("p.notice", { role: "alert", hidden: !video.error }, icon("warning"), video.error);
  if (video.status !== "failed") {
    get(`${route}/playback`, null, signal).catch((error) => (fill(notice, icon("warning"), error.message).hidden = false));
  }
  return [
    heading([HOME, [collection, link("browse", { collection })]], fileName(video.path),
      facts(video.path.slice(0, -fileName(video.path).length), duration && clock(duration), video.width && `${video.width}×${video.height}`,
        duration && video.frame_rate && `${Number(video.frame_rate.toFixed(3))} fps`,
        video.scenes && count(video.scenes, "scene"), count(video.shots, "shot")),
      video.scenes > 0 && tabs("Level", [
        ["Scenes", link("browse", { video: id, level: "scenes" }), byScene],
        ["Shots", link("browse", { video: id }), !byScene],
      ]),
      duration > 0 && h("a.button", { href: link("highlights", { video: id, collection }) }, icon("curve"), "Highlights")),
    notice,
    from > 1 && h("a.button.earlier", { href: link("browse", { video: id }) }, `Show the ${count(from - 1, "earlier shot")}`),
    !byScene && h("p.quiet.hint", null, "Click a shot to play it. Drag a box around anything to find it elsewhere."),
    h("div", { style: { "--shape": area && Math.min(Math.max(area[2] / area[3], 1), 2.4) } }, list),
  ];
}

const sceneCard = (scene) =>
  h("a.card", { href: link("browse", { video: scene.video_id, from: scene.first_shot }) },
    picture(scene, searchFor(scene)),
    caption(`Scene ${scene.scene}`, facts(clock(scene.start_s), count(scene.shots, "shot"))));

/** The first shot of each scene carries the scene's number. */
function shotsUnderScenes() {
  let scene = null;
  return (shot) => {
    const opens = shot.scene !== scene && shot.scene != null;
    scene = shot.scene;
    const seconds = shot.end_s - shot.start_s;
    const card = shotCard(shot, null, caption(`Shot ${shot.number}`, seconds ? facts(clock(shot.start_s), length(seconds)) : "still"));
    if (scene != null) card.prepend(h("span.scene", null, opens && `Scene ${scene}`));
    return card;
  };
}
