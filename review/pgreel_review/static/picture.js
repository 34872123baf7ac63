// A picture with a box on it. Boxes are [x, y, width, height] in pixels of the frame; the picture shows `area` of it.

import { pictureUrl } from "./api.js";
import { h, icon } from "./dom.js";
import { allowDrawing } from "./drawing.js";

/** `shown` has `area`, a `keyframe_id` or a `src`, and perhaps a `box`. With `onBox`, a box can be drawn on it. */
export function picture(shown, onBox) {
  if (!shown?.area) return h("div.picture.blank", null, icon("film"));
  const image = h("img", { src: shown.src ?? pictureUrl(shown), alt: "", draggable: "false" });
  const canvas = new Canvas(shown.area, image, onBox);
  canvas.show(shown.box);
  return canvas.element;
}

/** An area of a frame that shows one box. Without an image, it lies over a video. */
export class Canvas {
  #box = null;
  #isDrawing = false;
  #mark = h("div.box", { hidden: true });

  constructor(area, image, onBox) {
    this.area = area;
    this.frame = h("div.frame", { style: { "--ratio": area[2] / area[3] } }, image, this.#mark);
    this.element = h("div.picture", null, this.frame);
    if (onBox) allowDrawing(this, onBox);
  }

  show(box) {
    const isWhole = box && box[2] * box[3] >= 0.98 * this.area[2] * this.area[3];
    this.#box = isWhole ? null : box;
    if (!this.#isDrawing) this.#place(this.#box);
  }

  /** Show a box that is being drawn, in place of the picture's own. Null brings that back. */
  draft(box) {
    this.#isDrawing = Boolean(box);
    this.#mark.classList.toggle("drawing", this.#isDrawing);
    this.#place(box ?? this.#box);
  }

  /** Where a box that is drawn by keyboard starts: on the picture's own, or in its middle. */
  get firstDraft() {
    const [x, y, width, height] = this.area;
    return this.#box ?? [x + width / 3, y + height / 3, width / 3, height / 3];
  }

  #place(box) {
    this.#mark.hidden = !box;
    if (!box) return;
    const [x, y, width, height] = this.area;
    const percent = (part) => `${100 * Math.max(0, part)}%`;
    const [left, top] = [(box[0] - x) / width, (box[1] - y) / height];
    this.#mark.style.inset = [top, 1 - left - box[2] / width, 1 - top - box[3] / height, left].map(percent).join(" ");
  }
}
