// Telling what a key or a click was meant for.

let tabbed = false;
addEventListener("keydown", (event) => (tabbed ||= event.key === "Tab"), true);
addEventListener("pointerdown", () => (tabbed = false), true);

/** Whether Tab brought the focus to where it is, as opposed to a click. */
export const hasTabbed = () => tabbed;

export function forgetTab() {
  tabbed = false;
}

/** A field gets every key. A button or a link gets Space and Enter if Tab has led to it. */
export const isForControl = ({ target, key }) =>
  Boolean(target.closest?.("input:not([type=checkbox]), select") || (tabbed && [" ", "Enter"].includes(key) && target.closest?.("button, a, input")));

/** Drop the second click of a double click in this element, since it would hit what the first has just put there. */
export function singleClicks(element) {
  element.addEventListener("click", (event) => event.detail > 1 && event.stopImmediatePropagation(), true);
  return element;
}
