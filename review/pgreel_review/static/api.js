// Requests to the server, and addresses within the page. Both are relative, and so carry the token.

/** A failure that the person can act on, as opposed to a fault in the page. */
export class Refusal extends Error {}

let visit = new AbortController();

/** End the requests of the view that is left, and give the signal of the next. */
export function nextVisit() {
  visit.abort();
  visit = new AbortController();
  return visit.signal;
}

/** An array is written as one text with commas or, if `repeated`, as one value for each item. */
function queryOf(values, repeated) {
  const given = Object.entries(values ?? {})
    .flatMap(([name, value]) => (repeated && Array.isArray(value) ? value.map((item) => [name, item]) : [[name, value]]))
    .filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** The view that an address names, and its values. */
export function address(href = location.href) {
  const [, view, query] = new URL(href).hash.match(/^#?([^?]*)\??(.*)/);
  return [view, Object.fromEntries(new URLSearchParams(query))];
}

export const link = (view, values) => `#${view}${queryOf(values)}`;

/** Going where one already is shows that view anew, so a failed search can be tried again. */
export function go(view, values) {
  const before = location.hash;
  location.hash = link(view, values);
  if (location.hash === before) dispatchEvent(new HashChangeEvent("hashchange"));
}

/** What a dragged box does: search for it, with these filters. */
export const searchFor = (keyframe, filters) => (box) =>
  go("search", { ...filters, keyframe: keyframe.keyframe_id, box });

export const url = (route, values) => `api/${route}${queryOf(values, true)}`;

function unanswered(error) {
  throw error.name === "AbortError" ? error : new Refusal("The server does not answer\nIs pgreel review still running?");
}

/** Resolves once the whole answer is here. */
export async function request(address, options) {
  const response = await fetch(address, options).catch(unanswered);
  await response.clone().arrayBuffer().catch(unanswered);
  if (response.ok) return response;
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Refusal(isJson ? (await response.json()).detail : await response.text());
}

export const get = async (route, values, signal = visit.signal) => (await request(url(route, values), { signal })).json();

export async function post(route, values) {
  const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(values) };
  return (await request(url(route), options)).json();
}

export const pictureUrl = (keyframe) => url(`keyframes/${keyframe.keyframe_id}/picture`);

/** Hand an image to the server, and open the search for it. */
export async function searchImage(file, values) {
  const { image, size } = await (await request(url("images"), { method: "POST", body: file, signal: visit.signal })).json();
  go("search", { ...values, image, size, name: file.name });
}
