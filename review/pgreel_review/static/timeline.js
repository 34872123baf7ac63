// A video's length as a strip to click on, with stretches marked and, for highlights, the score as a curve.

import { fill, h } from "./dom.js";
import { clock } from "./words.js";

export class Timeline {
  #duration = 1;
  #head = h("div.playhead", { hidden: true });
  #label = h("span.pointed");

  constructor(seek) {
    const timeAt = (event) => {
      const { left, width } = this.element.getBoundingClientRect();
      return Math.min(Math.max((event.clientX - left) / width, 0), 1) * this.#duration;
    };
    this.element = h("div.timeline", {
      onclick: (event) => seek(timeAt(event)),
      onpointermove: (event) => {
        this.#label.textContent = clock(timeAt(event));
        this.#label.style.left = this.#percent(timeAt(event));
      },
    });
  }

  /** `stretches` have start_s, end_s and perhaps a rank and a `kind`, which is their class; `points` are [time, score] pairs. */
  draw(duration, stretches, points = []) {
    this.#duration = duration || 1;
    const marks = stretches.map(({ start_s, end_s, rank, kind }) =>
      h(kind ? `div.stretch.${kind}` : "div.stretch", { style: { left: this.#percent(start_s), width: this.#percent(end_s - start_s) } },
        rank && h("span", null, rank)));
    fill(this.element, marks, points.length > 0 && curve(points, duration), this.#head, this.#label);
  }

  show(time) {
    this.#head.hidden = time == null;
    this.#head.style.left = this.#percent(time);
  }

  #percent(time) {
    return `${(100 * time) / this.#duration}%`;
  }
}

function curve(points, duration) {
  const scores = points.map(([, score]) => score);
  const [low, high] = [scores.reduce((a, b) => Math.min(a, b)), scores.reduce((a, b) => Math.max(a, b))];
  const level = (score) => (high > low ? 92 - (68 * (score - low)) / (high - low) : 60);
  const places = [[0, scores[0]], ...points, [duration, scores.at(-1)]]
    .map(([time, score]) => [(1000 * time) / duration, level(score)]);
  // Level at each point, so the curve never overshoots a score.
  const steps = places.slice(1).map(([x, y], index) => {
    const [fromX, fromY] = places[index];
    return `C${(fromX + x) / 2} ${fromY} ${(fromX + x) / 2} ${y} ${x} ${y}`;
  });
  const line = `M${places[0].join(" ")}${steps.join("")}`;
  return h("svg.curve", { viewBox: "0 0 1000 100", preserveAspectRatio: "none", role: "img", "aria-label": "Score over time" },
    h("path.under", { d: `${line}V100H0z` }), h("path.line", { d: line }));
}
