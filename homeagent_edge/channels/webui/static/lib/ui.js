// Everything is drawn through `html`, which makes text of every value put in it.
import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export {
  useEffect,
  useErrorBoundary,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "../vendor/hooks.js";
export { render } from "../vendor/preact.js";
export const html = htm.bind(h);
