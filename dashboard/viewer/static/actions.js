// What the plain buttons and the keys do.

import { shortcut } from "./keys.js";
import { reservedPx, scrollTo } from "./page.js";

const ZOOM_STEP = 1.5;

export function bindActions(viewer, signal) {
  const { stage, check } = viewer;
  const actions = {
    "zoom-in": () => stage.camera.zoomBy(ZOOM_STEP),
    "zoom-out": () => stage.camera.zoomBy(1 / ZOOM_STEP),
    fit: () => stage.camera.fit(),
    calipers: () => (stage.measuring = !stage.measuring),
    march: () => stage.alter((caliper) => ({ ...caliper, march: !caliper.march })),
    "remove-caliper": () => stage.alter(() => null),
    earlier: () => viewer.turnPage(-1),
    later: () => viewer.turnPage(1),
    pin: () => viewer.frame?.simulated && viewer.togglePin(viewer.frame.probe),
    audits: () => scrollTo(viewer.root.offsetHeight + reservedPx(viewer.data.reserve_px)),
    reset: () => viewer.setProbe({}),
    "open-check": () => check.toggle(),
    "close-check": () => check.toggle(),
    taller: () => check.stretch(),
    compared: () => check.change({ other: null }),
    "no-p": () => check.move("p_onset", null),
    undo: () => check.undo(),
    uncorrect: () => check.propose({}),
  };
  const run = (action) => {
    action();
    viewer.redraw();
  };
  for (const [id, action] of Object.entries(actions)) viewer.find(`#${id}`).onclick = () => run(action);

  const onSheet = {
    "+": actions["zoom-in"],
    "=": actions["zoom-in"],
    "-": actions["zoom-out"],
    f: actions.fit,
    c: actions.calipers,
    m: actions.march,
    delete: actions["remove-caliper"],
    backspace: actions["remove-caliper"],
    escape: () => Object.assign(stage, { measuring: false, selected: null }),
    p: actions.pin,
    r: actions.reset,
    w: () => viewer.toggleLayer("waves"),
    g: () => viewer.toggleLayer("graph"),
    i: () => viewer.toggleLayer("attribution"),
  };
  const onMedians = { z: actions.undo, escape: () => check.change({ picked_s: null }) };
  const anywhere = { b: actions["open-check"], "?": () => viewer.find("#keys").togglePopover() };
  const onKey = (event) => {
    const key = shortcut(event);
    const action = { ...(check.state.open ? onMedians : onSheet), ...anywhere }[key];
    if (!action) return;
    viewer.say(null);
    run(action);
    if (key === "escape") return;
    event.preventDefault();
    event.stopPropagation(); // Streamlit would rerun the page on R
  };
  document.addEventListener("keydown", onKey, { capture: true, signal });
  viewer.root.addEventListener("pointerdown", () => viewer.say(null), { capture: true });
}
