// This person's own Home: favourites at the top, and devices that are hidden. The hub keeps both.
import { api, readInOrder } from "./api.js";
import { update } from "./store.js";
import { t } from "./text.js";

export const loadFavourites = () => readInOrder("/me/home", (chosen) => update({ chosen }));

/** `placing` is `{favourite}` or `{hidden}`. */
export async function place(device, placing) {
  update({ chosen: await api("PUT", `/me/home/${encodeURIComponent(device.id)}`, placing) });
}

/** The layout with the favourites first, and the hidden ones last. */
export function personal(layout, { favourites, hidden }) {
  const byId = new Map(layout.map((entry) => [entry.id, entry]));
  const moved = new Set([...favourites, ...hidden]);
  const group = (ids, marks) =>
    ids.filter((id) => byId.has(id)).map((id) => ({ ...byId.get(id), ...marks }));
  return [
    ...group(favourites, { heading: t("Favourites") }),
    ...layout.filter(({ id }) => !moved.has(id)),
    ...group(hidden, { heading: t("Hidden"), hidden: true }),
  ];
}
