// The choices that searching and judging share.

import { select } from "./dom.js";

const pictureMethods = (overview) => overview.methods.filter((each) => each.input === "picture").map((each) => [each.name, each.description]);

export const filtersOf = ({ method, collection, place }) => ({ method, collection, place });

/** The chosen method, or else the best that the footage was loaded for. */
export function methodOf(values, overview) {
  const searched = overview.collections.filter(({ name, features }) => features && name === (values.collection ?? name));
  const loaded = (feature) => searched.every(({ features }) => features.includes(feature));
  return values.method ?? ["object", "color"].find(loaded) ?? "frame";
}

export function collectionFilter(values, overview, change) {
  const options = [["", "All"], ...overview.collections.map(({ name }) => [name, name])];
  return select("Collection", options, values.collection, (collection) => change({ collection, video: null }));
}

export function searchFilters(values, overview, change) {
  const places = [["", "Any"], ["indoor", "Indoor"], ["outdoor", "Outdoor"]];
  const place = select("Place", places, values.place, (place) => change({ place }));
  if (!overview.indoor && !values.place) {
    place.querySelector("select").disabled = true;
    place.title = "To tell indoor from outdoor, make a model with: pgreel sound train";
  }
  return [
    values.phrase == null && select("Match", pictureMethods(overview), methodOf(values, overview), (method) => change({ method })),
    collectionFilter(values, overview, change),
    place,
  ];
}
