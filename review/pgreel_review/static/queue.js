// The state of judging one topic: the page on screen, the pages after it, and what can be undone.
// The screen never waits for the server. Judgments are sent in order, and the ranking is renewed behind the scenes.

import { Refusal, get, pictureUrl, post } from "./api.js";
import { h, toast } from "./dom.js";
import { Steps, allSent, inTurn, isSending, keptMessage, verdict } from "./steps.js";

export const PAGE_SIZE = 6;
export const ACCEPTED_SHOWN = 30;
const AHEAD = 10 * PAGE_SIZE;

export class Queue {
  page = [];
  leftOut = [];
  error = null; // Of the last search.
  lost = null; // The error of a judgment that was not stored. It ends the judging.
  #verdicts = new Map(); // By shot_id, as far as this page knows. A search that began earlier may still return these shots.
  #coming = [];
  #isLast = false; // The last search found fewer than it asked for.
  #steps;
  #searching = false;
  #stale = false;
  #preloaded = [];

  /** `listener` has changed() and elapsed(). */
  constructor(topic, searcher, filters, signal, listener) {
    Object.assign(this, { topic, searcher, filters, signal, listener });
    this.#steps = new Steps("steps", topic);
    this.renew();
  }

  get isWaiting() {
    return this.page.length === 0 && this.#searching;
  }

  get canUndo() {
    return !this.lost && this.#steps.length > 0;
  }

  async saved() {
    await allSent();
    if (this.lost) throw this.lost;
  }

  /** True, false, or null for a shot that is not judged. */
  verdictOn(shot) {
    return this.#verdicts.get(shot.shot_id)?.relevant ?? null;
  }

  /** The shot with the keyframe and the box that it was accepted with, if any. */
  marked(shot) {
    const judged = this.#verdicts.get(shot.shot_id);
    return judged?.box && judged.keyframe_id === shot.keyframe_id ? { ...shot, box: judged.box } : shot;
  }

  /** Accept a shot of the page, or take that back. With a box, accept it as showing the object there. */
  toggle(shot, box) {
    const was = this.verdictOn(shot);
    // Another searcher's acceptance cannot be taken back, only overruled.
    const undone = this.#verdicts.get(shot.shot_id)?.judged_by === this.searcher ? null : false;
    this.#judge([verdict(box ? { ...shot, box } : shot, was, box || !was ? true : undone)]);
    this.renew();
  }

  /** Reject a shot that was accepted earlier. */
  reject(shot) {
    if (this.page.some((each) => each.shot_id === shot.shot_id)) return this.verdictOn(shot) && this.toggle(shot);
    this.#judge([verdict(shot, true, false)]);
    this.renew();
  }

  /** Reject what is left of the page, and show the next. */
  turn() {
    if (this.lost || this.page.length === 0) return;
    this.#judge(this.page.filter((shot) => this.verdictOn(shot) === null).map((shot) => verdict(shot, null, false)));
    this.page = [];
    this.#fill();
    if (this.#coming.length < AHEAD / 2 && !this.#isLast) this.renew();
    this.listener.changed();
  }

  /** Take back this tab's latest step, and show the page as it was before. */
  undo() {
    if (this.lost) return;
    if (!this.canUndo) return toast("This tab has nothing to undo. Correct earlier judgments under Accepted and Rejected.", false, 5000);
    const { step, page, before } = this.#steps.pop();
    this.#coming.unshift(...this.page);
    this.page = page;
    this.#learn(page.map((shot) => shot.shot_id), before);
    this.#send((state) => post("undo", { ...state, step }));
    this.#fill();
    this.renew();
  }

  /** Show what other tabs and searchers have judged meanwhile. */
  refresh() {
    if (!this.lost && !isSending()) this.#send((state) => get("topic", state, null), false);
  }

  /** Search again, since what was accepted feeds back. One search runs at a time. */
  async renew() {
    this.#stale = true;
    const isFirst = !this.#searching;
    this.#searching = true;
    queueMicrotask(() => this.listener.changed());
    if (!isFirst) return;
    while (this.#stale && !this.signal.aborted) {
      this.#stale = false;
      try {
        await allSent();
        const query = { topic: this.topic.name, unjudged: true, ...this.filters, k: AHEAD };
        const { hits, left_out } = await get("search", query, this.signal);
        if (this.page.length > 0) await this.#preload(this.#unseen(hits));
        [this.#coming, this.#isLast, this.leftOut, this.error] = [hits, hits.length < AHEAD, left_out, null];
        this.#fill();
      } catch (error) {
        this.error = error;
      }
      this.#searching = this.#stale;
      this.listener.changed();
    }
  }

  #unseen(shots) {
    const seen = new Set(this.page.map((shot) => shot.shot_id));
    return shots.filter(({ shot_id: id }) => !this.#verdicts.has(id) && !seen.has(id) && seen.add(id));
  }

  /** A page on screen never changes while it is being judged; only an empty one is filled. */
  #fill() {
    this.#coming = this.#unseen(this.#coming);
    if (this.page.length === 0) this.page = this.#coming.splice(0, PAGE_SIZE);
    this.#preload(this.#coming);
  }

  #preload(shots) {
    const next = shots.slice(0, 2 * PAGE_SIZE).filter((shot) => shot.keyframe_id);
    const images = next.map((shot) => h("img", { src: pictureUrl(shot) }));
    this.#preloaded = [...this.#preloaded, ...images].slice(-AHEAD);
    return Promise.allSettled(images.map((image) => image.decode()));
  }

  /** Replace what is known about some shots. */
  #learn(shotIds, verdicts) {
    for (const id of shotIds) this.#verdicts.delete(id);
    for (const each of verdicts) if (each.relevant !== null) this.#verdicts.set(each.shot_id, each);
  }

  #judge(verdicts) {
    if (this.lost) return;
    const [step, elapsed_s] = [crypto.randomUUID(), this.listener.elapsed()];
    this.#steps.push({ step, page: this.page, before: this.page.flatMap((shot) => this.#verdicts.get(shot.shot_id) ?? []) });
    this.#learn(verdicts.map((each) => each.shot_id), verdicts.map((each) => ({ ...each, judged_by: this.searcher })));
    this.#send((state) => post("judgments", { ...state, verdicts, elapsed_s, step }));
  }

  /** `request(state)` gives the topic as it then stands. */
  async #send(request, isWrite = true) {
    let shown;
    try {
      const topic = await inTurn(() => {
        shown = this.page.map((shot) => shot.shot_id);
        return request({ topic: this.topic.name, shown, k: ACCEPTED_SHOWN });
      });
      this.topic = topic;
      if (!isSending()) this.#learn(shown, topic.verdicts); // Otherwise the page is ahead of this answer.
      if (topic.kept?.length) toast(keptMessage(topic.kept), false, 8000);
    } catch (error) {
      if (!isWrite) return;
      const message = `A judgment was not stored\n${error.message}`;
      this.lost ??= new Refusal(`${message}\nReload the page to go on from what is stored.`);
      if (this.signal.aborted) toast(message, true);
    }
    this.listener.changed();
  }
}
