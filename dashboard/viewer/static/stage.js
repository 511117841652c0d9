// The canvas and what the pointer does on it: zoom, pan, calipers, and picking a beat.

import { begin, dragged, grip, paintCalipers, reading, spansSomething } from "./calipers.js";
import { placePanel } from "./camera.js";
import { press } from "./dom.js";
import { paint } from "./paint.js";

const CLICK_PX = 4;
const GESTURE_MS = 250;

export class Stage {
  measuring = false;
  selected = null;
  panels = [];
  wheel = { at: -Infinity, zooms: false };

  constructor(viewer) {
    this.viewer = viewer;
    this.canvas = viewer.find("canvas");
    this.context = this.canvas.getContext("2d", { alpha: false });
    const css = getComputedStyle(viewer.root);
    const names = ["PR", "QRS", "T", "for", "against", "accent", "muted", "original"];
    this.style = {
      font: css.fontFamily,
      ...Object.fromEntries(names.map((name) => [name, css.getPropertyValue(`--${name}`)])),
    };
    this.canvas.onpointerdown = (event) => event.button === 0 && this.down(event);
    this.canvas.onpointermove = (event) => (this.drag ? this.move(event) : this.hover(event));
    this.canvas.onpointerup = this.canvas.onpointercancel = (event) => this.drag && this.up(event);
    this.canvas.onpointerleave = () => (viewer.find("#hover").hidden = true);
    this.canvas.addEventListener("wheel", (event) => this.turn(event), { passive: false });
  }

  get camera() {
    return this.viewer.kept.camera;
  }

  draw() {
    const { viewer, canvas, context, camera, style, selected } = this;
    const { frame, calipers } = viewer;
    const [width, height] = camera.canvas.map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    camera.sheet = [frame.sheet.width_mm, frame.sheet.height_mm];
    camera.pan([0, 0]);
    const panels = (this.panels = frame.sheet.panels.map((panel) => placePanel(panel, frame.sheet, camera)));
    paint(context, {
      frame,
      panels,
      camera,
      style,
      layers: viewer.layers,
      attribution: viewer.attribution?.shares,
    });
    paintCalipers(context, calipers, { panels, selected, style, frame, width: camera.canvas[0] });

    const measured = calipers.map((caliper) => `Caliper on ${caliper.lead}: ${reading(caliper, frame)}`);
    canvas.ariaLabel = ["12-lead ECG", ...measured].join(". ");
    viewer.find("#caption").textContent = frame.sheet.caption;
    const chosen = calipers.find((caliper) => caliper.id === selected);
    viewer.find("#hover").hidden = true;
    viewer.find("#caliper-tools").hidden = !chosen;
    press(viewer.find("#march"), Boolean(chosen?.march));
    press(viewer.find("#calipers"), this.measuring);
    viewer.find("#fit").disabled = camera.fitted;
    viewer.find("#zoom-out").disabled = camera.zoom === 1;
  }

  /** Replace the selected caliper with `change(it)`, or remove it if that gives nothing. */
  alter(change) {
    const chosen = this.viewer.calipers.find((caliper) => caliper.id === this.selected);
    if (chosen) this.viewer.mark("calipers", chosen, change(chosen));
  }

  panelAt([x, y]) {
    const column = this.panels.filter((panel) => x >= panel.left && x <= panel.right);
    const [nearest] = column.sort((a, b) => Math.abs(a.baseline - y) - Math.abs(b.baseline - y));
    return nearest && !nearest.missing && Math.abs(nearest.baseline - y) < nearest.row ? nearest : null;
  }

  beatAt(point) {
    const { frame } = this.viewer;
    const panel = this.panelAt(point);
    if (!panel || !frame.bounds_s || frame.lead_notes[panel.lead]) return null;
    const beat = frame.bounds_s.findIndex((bound) => bound > panel.seconds(point[0])) - 1;
    return beat < 0 ? null : { panel, beat };
  }

  hover(event) {
    if (!this.viewer.frame) return;
    const point = [event.offsetX, event.offsetY];
    const held = grip(this.viewer.calipers, this.panels, point);
    const found = held || this.measuring || event.shiftKey ? null : this.beatAt(point);
    const tool =
      this.measuring || event.shiftKey
        ? "crosshair"
        : this.camera.zoom > 1
          ? "grab"
          : found
            ? "pointer"
            : "default";
    this.canvas.style.cursor = held ? (held.part === "both" ? "move" : "ew-resize") : tool;
    const box = this.viewer.find("#hover");
    box.hidden = !found;
    if (!found) return;
    const { panel, beat } = found;
    const left = Math.max(panel.left, panel.x(this.viewer.frame.bounds_s[beat]));
    const right = Math.min(panel.right, panel.x(this.viewer.frame.bounds_s[beat + 1]));
    box.style.cssText = `left:${left}px;width:${right - left}px;top:${panel.baseline - 0.45 * panel.row}px;height:${0.9 * panel.row}px`;
  }

  down(event) {
    if (!this.viewer.frame) return;
    const point = [event.offsetX, event.offsetY];
    const panel = (this.measuring || event.shiftKey) && this.panelAt(point);
    const held = grip(this.viewer.calipers, this.panels, point) ?? (panel ? begin(panel, point, this.viewer.frame) : null);
    this.drag = { from: point, last: point, held, moved: false, deselects: this.selected !== null };
    this.selected = held?.caliper.id ?? null;
    this.canvas.setPointerCapture(event.pointerId);
    this.viewer.redraw();
  }

  move(event) {
    const { drag, viewer } = this;
    const since = ([x, y]) => [event.offsetX - x, event.offsetY - y];
    drag.moved ||= Math.hypot(...since(drag.from)) >= CLICK_PX;
    if (!drag.moved) return;
    if (drag.held) drag.caliper = dragged(drag.held, since(drag.from), viewer.frame);
    else this.camera.pan(since(drag.last));
    drag.last = [event.offsetX, event.offsetY];
    viewer.redraw();
  }

  up(event) {
    const { held, moved, from, deselects, caliper } = this.drag;
    this.drag = null;
    if (caliper) this.viewer.mark("calipers", held.caliper, spansSomething(caliper) ? caliper : null);
    const found = !held && !moved && !deselects && event.type === "pointerup" && this.beatAt(from);
    if (found) this.viewer.inspect(found.panel.name, found.beat);
  }

  /** The wheel zooms, unless the reader is on the way to or from what lies below the sheet. */
  turn(event) {
    if (event.timeStamp - this.wheel.at > GESTURE_MS) {
      this.wheel.zooms =
        event.ctrlKey || this.camera.zoom > 1 || (event.deltaY < 0 && !this.viewer.scrolledPx());
    }
    this.wheel.at = event.timeStamp;
    if (!this.wheel.zooms) return;
    event.preventDefault();
    this.camera.zoomBy(Math.exp(-event.deltaY * (event.ctrlKey ? 0.006 : 0.002)), [
      event.offsetX,
      event.offsetY,
    ]);
    this.viewer.redraw();
  }
}
