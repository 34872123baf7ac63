// All accepted or all rejected shots of a topic, each of which can be corrected.

import { get, post } from "./api.js";
import { PAGE, caption, growingList, hitCard } from "./cards.js";
import { button, empty, fill, h, icon, toast } from "./dom.js";
import { filtersOf } from "./filters.js";
import { singleClicks } from "./input.js";
import { nameOf } from "./names.js";
import { Saver } from "./saving.js";
import { inTurn, keptMessage, verdict } from "./steps.js";
import { topicHeading } from "./topics.js";
import { clock, count, facts } from "./words.js";

const LONGEST_PAGE = 1000;

export async function judgedView(topic, values, overview, signal) {
  const relevant = values.show === "accepted";
  const page = (last, k = PAGE) => get("judged", { topic: topic.name, relevant, k, before: last?.judged_at, before_shot: last?.shot_id }, signal);
  const summary = h("b");
  const showCount = ({ accepted, judged }) => fill(summary, count(relevant ? accepted : judged - accepted, `${values.show} shot`));
  const saver = new Saver(all, `${topic.name} ${values.show}`, "shot");

  /** In the order of judging. A rank and a score would mean nothing here. */
  async function all() {
    const shots = [];
    for (let more; (more = await page(shots.at(-1), LONGEST_PAGE)).length > 0;) shots.push(...more);
    return shots.reverse().map(({ rank, score, ...shot }) => shot);
  }

  /** A corrected shot stays in its place, so the correction can be undone. */
  function card(shot) {
    let step = null;
    const change = button(null, () => inTurn(correct), ".correct");
    const element = saver.choosable(shot, [
      hitCard(shot, filtersOf(values), caption(nameOf(shot.path), shot.end_s > 0 && clock(shot.time_s))),
      h("div.row", null, h("span.quiet", null, facts(shot.judged_by)), change),
    ]);
    function draw() {
      element.classList.toggle("corrected", step !== null);
      fill(change, step ? [icon("undo"), "Undo"] : relevant ? [icon("close"), "Reject"] : [icon("check"), "Accept"]);
    }
    async function correct() {
      const next = step ? null : crypto.randomUUID();
      const state = await (step
        ? post("undo", { topic: topic.name, step })
        : post("judgments", { topic: topic.name, step: next, verdicts: [verdict(shot, relevant, !relevant)] }));
      if (state.kept?.length) toast(keptMessage(state.kept), true);
      else step = next;
      showCount(state);
      draw();
    }
    draw();
    return element;
  }

  showCount(topic);
  const list = await growingList("div.grid.judged", page, card, null);
  return [
    topicHeading(topic, values),
    list
      ? [h("div.summary", null, summary, saver.button), singleClicks(h("div", null, list))]
      : empty("check", `No shot has been ${values.show} yet`),
  ];
}
