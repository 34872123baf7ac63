// The buttons and fields with which one stretch is accepted, rejected or trimmed.

import { button, fill, h, icon, key } from "./dom.js";
import { singleClicks } from "./input.js";

const rounded = (seconds) => Number(seconds.toFixed(2));

export class Trimmer {
  #stretch = null;
  #fields = ["Start", "End"].map((name) =>
    h("input", { type: "number", min: 0, step: "any", required: true, "aria-label": `${name} in seconds`, oninput: () => this.#changed() }));
  #accept = button(null, () => this.accept(), ".primary");
  #bounds;

  /** `listener` has judge(stretch, ranges), changed(), and time(), which is where the player stands. */
  constructor(listener, ...more) {
    this.listener = listener;
    const here = (index, name, hint) => button([name, key(hint)], () => this.setToPlayer(index));
    this.#bounds = h("div.bounds", null, here(0, "Start here", "I"), this.#fields[0], here(1, "End here", "O"), this.#fields[1]);
    this.element = h("div.trimmer", null, this.#bounds,
      h("div.verdicts", null, more, singleClicks(button([icon("close"), "Reject", key("X")], () => this.reject())), singleClicks(this.#accept)));
  }

  show(stretch) {
    this.#stretch = stretch;
    this.#bounds.hidden = stretch.end_s === stretch.start_s;
    [this.#fields[0].value, this.#fields[1].value] = [stretch.start_s, stretch.end_s].map(rounded);
    this.#changed();
  }

  /** The stretch as trimmed. A bound that was not changed keeps its exact time. */
  get trimmed() {
    const bound = (index, own) => (this.#fields[index].valueAsNumber === rounded(own) ? own : this.#fields[index].valueAsNumber);
    return { start_s: bound(0, this.#stretch.start_s), end_s: bound(1, this.#stretch.end_s) };
  }

  get #isTrimmed() {
    return ["start_s", "end_s"].some((bound) => this.trimmed[bound] !== this.#stretch[bound]);
  }

  setToPlayer(index) {
    if (this.#bounds.hidden) return;
    this.#fields[index].value = rounded(this.listener.time());
    this.#changed();
  }

  /** What was trimmed off is rejected. */
  accept() {
    if (!this.#fields.every((each) => each.reportValidity())) return;
    const [{ start_s, end_s }, kept] = [this.#stretch, this.trimmed];
    const cutOff = [{ start_s, end_s: Math.min(end_s, kept.start_s) }, { start_s: Math.max(start_s, kept.end_s), end_s }];
    const rejected = cutOff.filter((range) => range.end_s > range.start_s).map((range) => ({ ...range, relevant: false }));
    this.listener.judge(this.#stretch, [...rejected, { ...kept, relevant: true }]);
  }

  reject() {
    const { start_s, end_s } = this.#stretch;
    this.listener.judge(this.#stretch, [{ start_s, end_s, relevant: false }]);
  }

  #changed() {
    const { start_s, end_s } = this.trimmed;
    this.#fields[1].setCustomValidity(this.#isTrimmed && end_s <= start_s ? "The end must come after the start." : "");
    fill(this.#accept, icon("check"), this.#isTrimmed ? "Accept as trimmed" : "Accept", key("A"));
    this.listener.changed();
  }
}
