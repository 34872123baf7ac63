// Building elements. Strings only ever become text nodes, so a name or a phrase cannot become markup.

const SVG_TAGS = new Set(["svg", "path", "rect"]);

/** h("a.button.primary", { href, onclick }, "text", child, [more]). Null and false are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach(([key, text]) => element.style.setProperty(key, text ?? ""));
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const ICONS = {
  back: "M17 6v12l-8-6zM6 6v12",
  box: "M4 8V4h4m8 0h4v4m0 8v4h-4m-8 0H4v-4m5-7h6v6H9z",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6 6 18",
  curve: "M3 17c4 0 4-11 7-11s3 8 5 8 2-4 6-4",
  download: "M12 4v11m-5-5 5 5 5-5M5 20h14",
  edit: "m4 20 1-4.5L16 4.5 19.5 8l-11 11zM13.5 7l3.5 3.5",
  expand: "M4 9V4h5m6 0h5v5m0 6v5h-5m-6 0H4v-5",
  film: "M4 4h16v16H4zM8 4v16m8-16v16M4 9h4m-4 6h4m8-6h4m-4 6h4",
  forward: "M7 6v12l8-6zm11 0v12",
  image: "M4 5h16v14H4zm0 11 5-5 7 8m-3-4 3-3 4 4m-4.5-7.5h.01",
  muted: "M4 9.5v5h3.5L12 19V5L7.5 9.5zm12 0 5 5m0-5-5 5",
  pause: "M8.5 5v14m7-14v14",
  play: "M8 5v14l11-7z",
  plus: "M12 5v14m-7-7h14",
  replay: "M5 4v5h5M5.3 9A7.5 7.5 0 1 1 4.8 14",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zm5 11.5L20 20",
  sound: "M4 9.5v5h3.5L12 19V5L7.5 9.5zM16 9a4 4 0 0 1 0 6m2.5-9a8 8 0 0 1 0 12",
  undo: "M9 5 4 10l5 5m-5-5h11a5 5 0 0 1 0 10h-3",
  warning: "M12 4 2.5 20h19zm0 6v4.5m0 2.7v.1",
};

export const icon = (name) =>
  h(`svg.icon.icon-${name}`, { viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));

export const iconButton = (name, label, onclick) =>
  h("button.plain", { type: "button", "aria-label": label, title: label, onclick }, icon(name));

export const button = (content, onclick, kind = "") => h(`button${kind}`, { type: "button", onclick }, content);

export const key = (text) => h("kbd", { "aria-hidden": "true" }, text);

export const notice = (...content) => h("p.notice", { role: "status" }, icon("warning"), h("span", null, content));

export const field = (label, control) => h("label.field", null, h("span", null, label), control);

/** `options` are [value, text] pairs. */
export function select(label, options, chosen, choose) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === (chosen ?? "") }, text));
  return field(label, h("select", { name: label, onchange: (event) => choose?.(event.target.value) }, items));
}

/** `links` are [text, href, current] triples. */
export const tabs = (label, links) =>
  h("nav.tabs", { "aria-label": label },
    links.map(([text, href, current]) => h("a", { href, "aria-current": current && "page" }, text)));

/** The title of a view. `trail` holds the [text, href] of the views above it. */
export function heading(trail, title, facts, ...actions) {
  document.title = `${title} · pgreel`;
  const links = trail.map(([text, href]) => h("a", { href }, text));
  return h("header.heading", null,
    h("div", null, h("div.titles", null, links, h("h1", null, title)), facts && h("p.quiet", null, facts)),
    actions.some(Boolean) && h("div.actions", null, actions));
}

export const empty = (symbol, title, ...advice) =>
  h("div.empty", null, icon(symbol), h("h2", null, title), advice);

export function failure(error) {
  const [first, ...rest] = error.message.split("\n");
  return h("div.empty.failure", { role: "alert" },
    icon("warning"), h("h2", null, first), rest.map((line) => h("p", null, line)));
}

let toastTimer;

export function toast(message, failed = false, duration = failed ? 8000 : 2500) {
  const element = document.getElementById("toast");
  element.textContent = message;
  element.classList.toggle("failed", failed);
  // Shown anew, it lies above any dialog that has opened since.
  element.togglePopover(false);
  element.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.togglePopover(false), duration);
}

/** Open a modal dialog, which goes when it is closed or the view changes. */
export function openDialog(kind, title, ...content) {
  const dialog = h(`dialog.${kind}`, { "aria-label": title.textContent ?? title, tabindex: -1 },
    h("header", null, h("h2", null, title), iconButton("close", "Close", () => dialog.close())),
    content);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("pointerdown", ({ clientX: x, clientY: y, target }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
  (dialog.querySelector("[autofocus]") ?? dialog).focus();
  return dialog;
}

export const isDialogOpen = () => document.querySelector("dialog[open]") !== null;

/** A form whose button waits while `submit` runs, and that shows what went wrong, even if it was closed meanwhile. */
export function form(content, label, submit) {
  const button = h("button.primary", null, label);
  const problem = h("p.problem", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    button.classList.add("busy");
    problem.textContent = "";
    await submit(event.target.elements).catch((error) => {
      problem.textContent = error.message;
      if (!button.checkVisibility()) toast(error.message, true);
    });
    button.disabled = false;
    button.classList.remove("busy");
  }
  return h("form.stack", { onsubmit }, content, problem, button);
}

export function download(href, name) {
  h("a", { href, download: name }).click();
}
