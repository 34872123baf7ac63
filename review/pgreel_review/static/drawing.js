// Drawing a box on a Canvas, with a pointer or with the keyboard. Its element gets the event "drawing" at the start.

import { toast } from "./dom.js";

// In pixels of the screen. A shorter drag is a click that slipped, and a thinner box is no box.
const SHORTEST_DRAG = 20;
const THINNEST_BOX = 6;
const KEY_STEP = 1 / 50;

const byKeyboard = new WeakMap();

export function allowDrawing(canvas, onBox) {
  canvas.element.classList.add("drawable");
  allowDragging(canvas, onBox);
  byKeyboard.set(canvas.element, () => drawWithKeys(canvas, onBox));
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function allowDragging(canvas, onBox) {
  const { element, frame, area } = canvas;
  let start = null;
  let box = null;

  function pixelAt(event) {
    const { left, top, width, height } = frame.getBoundingClientRect();
    const along = (part, from, size) => Math.round(from + size * clamp(part, 0, 1));
    return [along((event.clientX - left) / width, area[0], area[2]), along((event.clientY - top) / height, area[1], area[3])];
  }

  element.addEventListener("pointerdown", (event) => {
    box = null;
    // A finger scrolls, except on the large pictures where the style sheet has turned that off.
    const scrolls = event.pointerType === "touch" && getComputedStyle(element).touchAction !== "none";
    if (event.button !== 0 || scrolls) return;
    start = { pixel: pixelAt(event), x: event.clientX, y: event.clientY };
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!start || (!box && Math.hypot(event.clientX - start.x, event.clientY - start.y) < SHORTEST_DRAG)) return;
    if (!box) element.dispatchEvent(new Event("drawing"));
    const [[x0, y0], [x1, y1]] = [start.pixel, pixelAt(event)];
    box = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
    canvas.draft(box);
  });
  element.addEventListener("pointerup", () => {
    if (!start) return;
    start = null;
    const thinnest = Math.max(2, (THINNEST_BOX * area[2]) / frame.clientWidth);
    if (box && Math.min(box[2], box[3]) >= thinnest) onBox(box);
    else canvas.draft(null);
  });
  element.addEventListener("pointercancel", () => {
    start = box = null;
    canvas.draft(null);
  });
  // The release that ends a drag is not a click on whatever holds the picture.
  element.addEventListener("click", (event) => {
    if (!box) return;
    event.stopPropagation();
    event.preventDefault();
  });
}

function drawWithKeys(canvas, onBox) {
  const { element, area } = canvas;
  const box = [...canvas.firstDraft];
  const drawing = new AbortController();
  function end() {
    drawing.abort();
    canvas.draft(null);
  }
  function onKey(event) {
    const [axis, sign] = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, -1], ArrowDown: [1, 1] }[event.key] ?? [];
    if (!element.isConnected || event.key === "Tab") return end();
    if (event.ctrlKey || event.metaKey || event.altKey || /^F\d/.test(event.key)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (sign) {
      const [from, size] = [area[axis], area[axis + 2]];
      const step = sign * size * KEY_STEP;
      if (event.shiftKey) box[axis + 2] = clamp(box[axis + 2] + step, size * KEY_STEP, from + size - box[axis]);
      else box[axis] = clamp(box[axis] + step, from, from + size - box[axis + 2]);
      canvas.draft(box);
    } else if (["Enter", "Escape"].includes(event.key)) {
      end();
      if (event.key === "Enter") onBox(box.map(Math.round));
    }
  }
  addEventListener("keydown", onKey, { capture: true, signal: drawing.signal });
  for (const type of ["pointerdown", "hashchange"]) addEventListener(type, end, { signal: drawing.signal });
  element.dispatchEvent(new Event("drawing"));
  canvas.draft(box);
  toast("Arrows move the box, and with Shift they size it. Enter takes it, Esc cancels.", false, 6000);
}

// B draws on the card that has the focus, or else on the large picture.
addEventListener("keydown", (event) => {
  if (event.key !== "b" || event.ctrlKey || event.metaKey || event.altKey || event.target.closest?.("input, select")) return;
  const holder = event.target.closest?.(".card") ?? (document.querySelector("dialog[open]") ?? document).querySelector(".screen, .query");
  byKeyboard.get(holder?.querySelector(".drawable"))?.();
});
