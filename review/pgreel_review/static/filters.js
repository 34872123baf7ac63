// The choices that searching and judging share.

import { h, notice, select } from "./dom.js";
import { count } from "./words.js";

const pictureMethods = (overview) => overview.methods.filter((each) => each.input === "picture").map((each) => [each.name, each.description]);

const PHRASE_MATCHES = [["text", "What is shown"], ["speech", "What is said"], ["screen_text", "What is written"]];

/** What a new search takes over from this one. A method for whole frames would spoil the search for a box. */
export const filtersOf = ({ method, collection, place }) =>
  ({ method: ["frame", "layout"].includes(method) ? undefined : method, collection, place });

/** The chosen method, or else the best that any of the footage was loaded for. `whole` asks where a frame comes from. */
export function methodOf(values, overview) {
  const searched = overview.collections.filter(({ name }) => name === (values.collection ?? name));
  const loaded = ({ feature }) => !feature || searched.some(({ features }) => features?.includes(feature));
  const preferred = values.whole && !values.box ? ["frame", "object", "layout"] : ["object", "color", "layout"];
  return values.method ?? preferred.find((name) => loaded(overview.methods.find((each) => each.name === name)));
}

export function collectionFilter(values, overview, change) {
  const options = [["", "All"], ...overview.collections.map(({ name }) => [name, name])];
  return select("Collection", options, values.collection, (collection) => change({ collection, video: null }));
}

export const phraseMatch = (within, choose) => select("Match", PHRASE_MATCHES, within ?? "text", choose);

export function searchFilters(values, overview, change) {
  const places = [["", "Any"], ["indoor", "Indoor"], ["outdoor", "Outdoor"]];
  const place = select("Place", places, values.place, (place) => change({ place }));
  if (!overview.indoor && !values.place) {
    place.querySelector("select").disabled = true;
    place.title = "To tell indoor from outdoor, load the footage with the feature text";
  }
  return h("div.filters", null,
    values.phrase
      ? phraseMatch(values.within, (within) => change({ within }))
      : select("Match", pictureMethods(overview), methodOf(values, overview), (method) => change({ method })),
    collectionFilter(values, overview, change),
    place);
}

/** Says which videos a search had to leave out, and how to add what they lack. */
export const leftOutNotice = (leftOut) =>
  leftOut?.length > 0 && notice(leftOut.map(({ collection, videos, features, command }) =>
    h("span.left-out", null, `Left out: ${count(videos, "video")} of “${collection}” without the feature ${features.join(" or ")}. Add it with `, h("code", null, command))));
