// Sending judgments in order, and remembering this tab's steps so that they can be undone, also after a reload.

const KEPT_STEPS = 200;

// Writes outlive the view that made them.
let sending = Promise.resolve();
let unsent = 0;
addEventListener("beforeunload", (event) => unsent && event.preventDefault());

/** Resolves once every write so far has been answered. */
export const allSent = () => sending;

export const isSending = () => unsent > 0;

/** Run a request after all earlier ones, and give its answer. */
export function inTurn(request) {
  unsent++;
  const answer = sending.then(request).finally(() => unsent--);
  sending = answer.catch(() => {});
  return answer;
}

/** What this tab did to one topic, newest last. Another tab has its own. */
export class Steps {
  constructor(kind, topic) {
    this.name = `${kind} ${topic.created_at} ${topic.name}`;
    this.list = JSON.parse(sessionStorage.getItem(this.name)) ?? [];
  }

  get length() {
    return this.list.length;
  }

  push(step) {
    this.list.push(step);
    this.#store();
  }

  pop() {
    const step = this.list.pop();
    this.#store();
    return step;
  }

  #store() {
    try {
      sessionStorage.setItem(this.name, JSON.stringify(this.list.slice(-KEPT_STEPS)));
    } catch {
      sessionStorage.removeItem(this.name); // The storage is full. Undo still works until a reload.
    }
  }
}

/** `was` and `relevant` are true, false, or null for no judgment. */
export const verdict = ({ shot_id, keyframe_id, box }, was, relevant) =>
  ({ shot_id, was, relevant, keyframe_id, box: relevant ? box : null });

/** Words for the judgments that a write left standing, since the page had not seen them. */
export function keptMessage(kept) {
  const names = [...new Set(kept.map((each) => each.judged_by))].join(" and ");
  const what = kept.length > 1 ? `judged ${kept.length} of these shots` : `${kept[0].relevant ? "accepted" : "rejected"} one of these shots`;
  return `${names} had meanwhile ${what} on another page, and that stands.`;
}
