// What the plain buttons and the keys do.

import { post } from "./client.js";
import { element } from "./dom.js";
import { shortcut } from "./keys.js";

const ZOOM_STEP = 1.5;

export function bindActions(viewer, signal) {
  const { stage } = viewer;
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
    audits: () => viewer.scrollTo(viewer.root.offsetHeight + viewer.data.reserve_px),
    reset: () => viewer.setProbe({}),
  };
  const run = (action) => {
    action();
    viewer.redraw();
  };
  for (const [id, action] of Object.entries(actions)) viewer.find(`#${id}`).onclick = () => run(action);
  for (const button of viewer.all("[data-report]")) button.onclick = () => download(viewer, button);

  const keys = {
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
    "?": () => viewer.find("#keys").togglePopover(),
  };
  const onKey = (event) => {
    const key = shortcut(event);
    if (!keys[key]) return;
    run(keys[key]);
    if (key === "escape") return;
    event.preventDefault();
    event.stopPropagation(); // Streamlit would rerun the page on R
  };
  document.addEventListener("keydown", onKey, { capture: true, signal });
}

async function download(viewer, button) {
  const text = button.textContent;
  const {
    marks: { calipers, pins },
    settings,
    data,
  } = viewer;
  const request = {
    token: data.token,
    kind: button.dataset.report,
    paper: viewer.find("#paper").value,
    settings,
    calipers,
    pins,
  };
  Object.assign(button, { disabled: true, textContent: "Auditing…" });
  try {
    const response = await post(`${data.url}/report`, request);
    const name = decodeURIComponent(response.headers.get("X-File-Name"));
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    viewer.problem = `No report was made. ${error.message}`;
    viewer.redraw();
  }
  Object.assign(button, { disabled: false, textContent: text });
}
