// A picture with a box on it. Boxes are [x, y, width, height] in pixels of the frame; the picture shows `area` of it.

import { pictureUrl } from "./api.js";
import { h, icon } from "./dom.js";

const SHORTEST_DRAG_PX = 8;

/** `shown` has `area`, a `keyframe_id` or a `src`, and perhaps a `box`. With `onBox`, a box can be dragged on it. */
export function picture(shown, onBox) {
  if (!shown?.area) return h("div.picture.blank", null, icon("film"));
  const { area, box } = shown;
  const mark = h("div.box");
  const image = h("img", { src: shown.src ?? pictureUrl(shown), alt: "", draggable: "false" });
  const frame = h("div.frame", { style: { "--ratio": area[2] / area[3] } }, image, mark);
  const element = h("div.picture", null, frame);
  const isWhole = box && box[2] * box[3] >= 0.98 * area[2] * area[3];
  const restore = () => place(mark, isWhole ? null : box, area);
  restore();
  if (onBox) allowDrawing(element, frame, mark, area, restore, onBox);
  return element;
}

function place(mark, box, [x, y, width, height]) {
  mark.hidden = !box;
  if (!box) return;
  const percent = (part) => `${100 * Math.max(0, part)}%`;
  const [left, top] = [(box[0] - x) / width, (box[1] - y) / height];
  mark.style.inset = [top, 1 - left - box[2] / width, 1 - top - box[3] / height, left].map(percent).join(" ");
}

function allowDrawing(element, frame, mark, area, restore, onBox) {
  let start = null;
  let box = null;
  let dragged = false;

  function pixelAt(event) {
    const { left, top, width, height } = frame.getBoundingClientRect();
    const along = (part, from, size) => Math.round(from + size * Math.min(Math.max(part, 0), 1));
    return [along((event.clientX - left) / width, area[0], area[2]), along((event.clientY - top) / height, area[1], area[3])];
  }

  function end() {
    start = box = null;
    mark.classList.remove("drawing");
    restore();
  }

  element.classList.add("drawable");
  element.addEventListener("pointerdown", (event) => {
    dragged = false;
    if (event.button !== 0) return;
    start = { pixel: pixelAt(event), x: event.clientX, y: event.clientY };
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!start) return;
    dragged ||= Math.hypot(event.clientX - start.x, event.clientY - start.y) >= SHORTEST_DRAG_PX;
    if (!dragged) return;
    const [[x0, y0], [x1, y1]] = [start.pixel, pixelAt(event)];
    box = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
    mark.classList.add("drawing");
    place(mark, box, area);
  });
  element.addEventListener("pointerup", () => {
    if (!box || box[2] < 2 || box[3] < 2) return end();
    const drawn = box;
    start = box = null;
    onBox(drawn);
  });
  element.addEventListener("pointercancel", end);
  // The release that ends a drag is not a click on whatever holds the picture.
  element.addEventListener("click", (event) => {
    if (!dragged) return;
    event.stopPropagation();
    event.preventDefault();
  });
}
