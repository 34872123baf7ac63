// Cards, and lists of them that grow as they are scrolled.

import { searchFor } from "./api.js";
import { failure, h } from "./dom.js";
import { nameOf } from "./names.js";
import { picture } from "./picture.js";
import { openMatch, openShot } from "./viewer.js";
import { clock, facts, length } from "./words.js";

export const PAGE = 36;

export const caption = (title, detail, tooltip) =>
  h("div.caption", { title: tooltip }, h("span", null, title), h("span.quiet", null, detail));

const cardThat = (open) => (shot, filters, ...text) =>
  h("button.card", { type: "button", "data-shot": shot.shot_id, onclick: () => open(shot) },
    picture(shot, searchFor(shot, filters)), text);

/** A click plays the shot, and a drag searches. */
export const shotCard = cardThat(openShot);

/** The same, playing from where the shot matched. */
export const hitCard = cardThat(openMatch);

/** The picture, file and time of a stretch, for a row of a list. */
export const stretchSummary = (stretch) => [
  picture(stretch),
  h("span.about", null, nameOf(stretch.path),
    h("span.quiet", null, stretch.end_s > stretch.start_s ? facts(clock(stretch.start_s), length(stretch.end_s - stretch.start_s)) : "still")),
];

/**
 * `load(last)` gives the PAGE items that follow the item `last`, or the first ones, and `draw(item)` an item's elements.
 * Resolves once the first page is there, to `otherwise` if that is empty.
 */
export async function growingList(selector, load, draw, otherwise) {
  const list = h(selector);
  const end = h("div.list-end");
  const nearEnd = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    nearEnd.disconnect();
    grow().catch((error) => end.append(failure(error)));
  }, { rootMargin: "1200px" });
  let last;

  async function grow() {
    const items = await load(last);
    list.append(...items.flatMap((item) => draw(item)).filter(Boolean));
    last = items.at(-1);
    if (items.length >= PAGE) nearEnd.observe(end);
  }

  await grow();
  return list.childElementCount ? [list, end] : otherwise;
}
