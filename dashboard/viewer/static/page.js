// The Streamlit page around the viewer: the room that it leaves, and what its other parts need to know.

const MIN_HEIGHT_PX = 420;
const GAP_PX = 8;

const scroller = () => document.querySelector("[data-testid=stMain]");
export const content = () => document.querySelector("[data-testid=stMainBlockContainer]");
export const scrolledPx = () => scroller().scrollTop;
export const scrollTo = (top) => scroller().scrollTo({ top, behavior: "smooth" });

/** What is kept free under the viewer. A form that wraps in a narrow window measures that itself. */
export function reservedPx(asked) {
  return asked && (parseFloat(document.documentElement.style.getPropertyValue("--reserve-px")) || asked);
}

/** Give `root` the rest of the window's height. */
export function fill(root, reserve) {
  const top = root.getBoundingClientRect().top + scrolledPx();
  const height = Math.max(MIN_HEIGHT_PX, Math.floor(innerHeight - top - reservedPx(reserve) - GAP_PX));
  root.style.setProperty("--height", `${height}px`);
}

/** The read form cannot see into the viewer, and must not commit an unseen trace or leave marks behind. */
export function tell({ drawn, unsaved }) {
  const { documentElement: html } = document;
  if (html.dataset.drawn !== drawn) html.dataset.drawn = drawn;
  html.toggleAttribute("data-unsaved-marks", unsaved);
}
