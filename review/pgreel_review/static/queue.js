// The state of judging one topic: the page on screen, the pages after it, and what can be undone.
// The screen never waits for the server. Judgments are sent in order, and the ranking is renewed behind the scenes.

import { Refusal, get, pictureUrl, post } from "./api.js";
import { h, toast } from "./dom.js";

export const PAGE_SIZE = 6;
const AHEAD = 10 * PAGE_SIZE;

// Writes outlive the view that made them.
let sending = Promise.resolve();
let unsent = 0;
addEventListener("beforeunload", (event) => unsent && event.preventDefault());

/** Resolves once every write so far has been answered. */
export const allSent = () => sending;

export class Queue {
  page = [];
  accepted; // The latest accepted shots, newest first.
  error = null; // Of the last search.
  lost = null; // The error of a judgment that was not stored. It ends the judging.
  #coming = [];
  #isLast = false; // The last search found fewer than it asked for.
  #judged = new Set(); // A search that began before one of these was stored may still return it.
  #history = [];
  #undoing = 0; // Undos whose shot the server has yet to name.
  #searching = false;
  #stale = false;
  #preloaded = [];

  /** `listener` has changed() and elapsed(). */
  constructor(topic, filters, signal, listener) {
    Object.assign(this, { topic, filters, signal, listener, accepted: topic.latest });
    this.renew();
  }

  get isWaiting() {
    return this.#undoing > 0 || (this.page.length === 0 && this.#searching);
  }

  get canUndo() {
    return !this.lost && (this.#history.length > 0 || this.topic.judged > 0);
  }

  async saved() {
    await allSent();
    if (this.lost) throw this.lost;
  }

  isAccepted(shot) {
    return this.accepted.some((each) => each.shot_id === shot.shot_id);
  }

  /** Accept a shot, or take that back. With a box, accept it as showing the object there. */
  toggle(shot, box) {
    if (this.lost || this.#undoing) return;
    const { accepted, page } = this;
    const [wasAccepted, marked] = [this.isAccepted(shot), box ? { ...shot, box } : shot];
    const accepts = Boolean(box) || !wasAccepted;
    const isOnPage = page.some((each) => each.shot_id === shot.shot_id);
    const [was, relevant] = [wasAccepted || null, accepts || (isOnPage ? null : false)];
    this.#history.push({ accepted, page, verdicts: [verdict(shot, relevant, was)] });
    this.accepted = [...(accepts ? [marked] : []), ...accepted.filter((each) => each.shot_id !== shot.shot_id)];
    this.page = page.map((each) => (each === shot ? marked : each));
    this.#send([verdict(marked, was, relevant)]);
    this.renew();
  }

  /** Reject what is left of the page, and show the next. */
  turn() {
    if (this.lost || this.#undoing || this.page.length === 0) return;
    const rest = this.page.filter((shot) => !this.isAccepted(shot));
    this.#history.push({ accepted: this.accepted, page: this.page, verdicts: rest.map((shot) => verdict(shot, false, null)) });
    this.#send(rest.map((shot) => verdict(shot, null, false)));
    this.page = [];
    this.#fill();
    if (this.#coming.length < AHEAD / 2 && !this.#isLast) this.renew();
    this.listener.changed();
  }

  async undo() {
    const step = this.#history.pop();
    if (step) {
      this.#coming.unshift(...this.page);
      [this.page, this.accepted] = [step.page, step.accepted];
      this.#send(step.verdicts);
    } else {
      // Earlier than this visit, the database knows the order.
      let shot;
      this.#undoing++;
      this.listener.changed();
      await this.#inTurn(async () => {
        [shot] = await post("undo", { topic: this.topic.name });
        return get("topic", { topic: this.topic.name, k: 0 }, null);
      });
      this.#undoing--;
      queueMicrotask(() => this.listener.changed());
      if (!shot && this.lost) return;
      if (!shot) throw new Refusal("You have no judgment of this topic to undo");
      this.#judged.delete(shot.shot_id);
      this.accepted = this.accepted.filter((each) => each.shot_id !== shot.shot_id);
      this.#coming.unshift(shot, ...this.page);
      this.page = [];
    }
    this.#fill();
    this.renew();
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
        const { hits } = await get("search", query, this.signal);
        if (this.page.length > 0) await this.#preload(this.#unseen(hits));
        [this.#coming, this.#isLast, this.error] = [hits, hits.length < AHEAD, null];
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
    return shots.filter(({ shot_id: id }) => !this.#judged.has(id) && !seen.has(id) && seen.add(id));
  }

  /** A page on screen never changes under the searcher's hands; only an empty one is filled. */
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

  #send(verdicts) {
    for (const { shot_id, relevant } of verdicts) relevant === null ? this.#judged.delete(shot_id) : this.#judged.add(shot_id);
    const judgments = { topic: this.topic.name, verdicts, elapsed_s: this.listener.elapsed() };
    this.#inTurn(() => post("judgments", judgments));
  }

  /** `write` gives the topic as it then stands. */
  #inTurn(write) {
    unsent++;
    sending = sending.then(async () => {
      try {
        this.topic = await write();
      } catch (error) {
        const message = `A judgment was not stored\n${error.message}`;
        this.lost ??= new Refusal(`${message}\nReload the page to go on from what is stored.`);
        if (this.signal.aborted) toast(message, true);
      }
      unsent--;
      queueMicrotask(() => this.listener.changed());
    });
    return sending;
  }
}

/** `was` and `relevant` are true, false, or null for no judgment. */
const verdict = ({ shot_id, keyframe_id, box }, was, relevant) =>
  ({ shot_id, was, relevant, keyframe_id, box: relevant ? box : null });
