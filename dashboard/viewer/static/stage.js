// The canvas and what the pointer does on it: zoom, pinch, pan, calipers, and picking a beat.

import { begin, dragged, grip, paintCalipers, reading, spansSomething } from "./calipers.js";
import { placePanel } from "./camera.js";
import { press, show } from "./dom.js";
import { scrolledPx } from "./page.js";
import { blank, paint } from "./paint.js";

const CLICK_PX = 4;
const GESTURE_MS = 250;
const BEAT_ZOOM = 4;

export class Stage {
  measuring = false;
  selected = null;
  panels = [];
  fingers = new Map(); // where each pointer that is down was last
  wheel = { at: -Infinity, zooms: false };

  constructor(viewer) {
    this.viewer = viewer;
    this.canvas = viewer.find("#sheet");
    const css = getComputedStyle(viewer.root);
    const names = ["PR", "QRS", "T", "for", "against", "accent", "muted", "original", "alert", "other"];
    this.style = {
      font: css.fontFamily,
      ...Object.fromEntries(names.map((name) => [name, css.getPropertyValue(`--${name}`)])),
    };
    this.canvas.onpointerdown = (event) => event.button === 0 && this.down(event);
    this.canvas.onpointermove = (event) => this.move(event);
    this.canvas.onpointerup = this.canvas.onpointercancel = (event) => this.up(event);
    this.canvas.onpointerleave = () => (viewer.find("#hover").hidden = true);
    this.canvas.addEventListener("wheel", (event) => this.turn(event), { passive: false });
  }

  get camera() {
    return this.viewer.kept.camera;
  }

  draw() {
    const { viewer, canvas, camera, style, selected } = this;
    const { frame, calipers, layers } = viewer;
    const { context } = blank(canvas, camera.canvas);
    camera.take(frame.sheet);
    const panels = (this.panels = frame.sheet.panels.map((panel) => placePanel(panel, frame.sheet, camera)));
    paint(context, { frame, panels, camera, style, layers, attribution: viewer.attribution.current });
    paintCalipers(context, calipers, { panels, selected, style, frame, width: camera.canvas[0] });

    const measured = calipers.map((caliper) => `Caliper on ${caliper.lead}: ${reading(caliper, frame)}`);
    canvas.ariaLabel = ["12-lead ECG", ...measured].join(". ");
    show(viewer.find("#caption"), frame.sheet.caption);
    // One finger scrolls the page, unless it has work to do on the sheet.
    canvas.style.touchAction = this.measuring || camera.zoom > 1 ? "none" : "pan-y";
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
    this.canvas.title = (found && this.viewer.frame.beat_texts?.[found.beat]) || "";
    if (!found) return;
    const { panel, beat } = found;
    const left = Math.max(panel.left, panel.x(this.viewer.frame.bounds_s[beat]));
    const right = Math.min(panel.right, panel.x(this.viewer.frame.bounds_s[beat + 1]));
    box.style.cssText = `left:${left}px;width:${right - left}px;top:${panel.baseline - 0.45 * panel.row}px;height:${0.9 * panel.row}px`;
  }

  down(event) {
    const { frame, calipers } = this.viewer;
    if (!frame) return;
    const point = [event.offsetX, event.offsetY];
    if (event.isPrimary) this.fingers.clear();
    this.fingers.set(event.pointerId, point);
    this.canvas.setPointerCapture(event.pointerId);
    this.viewer.redraw();
    this.drag = null;
    if (this.fingers.size > 1) return;
    const panel = (this.measuring || event.shiftKey) && this.panelAt(point);
    const gripped = grip(calipers, this.panels, point, event.pointerType === "touch");
    const held = gripped ?? (panel ? begin(panel, point, frame) : null);
    this.drag = { from: point, held, moved: false, deselects: this.selected !== null };
    this.selected = held?.caliper.id ?? null;
  }

  move(event) {
    const { drag, viewer, fingers, camera } = this;
    const [point, last] = [[event.offsetX, event.offsetY], fingers.get(event.pointerId)];
    if (!last) return this.hover(event);
    const since = ([x, y]) => [point[0] - x, point[1] - y];
    const other = [...fingers.values()].find((finger) => finger !== last);
    if (other) {
      camera.zoomBy(Math.hypot(...since(other)) / (Math.hypot(last[0] - other[0], last[1] - other[1]) || 1), other);
    } else if (drag) {
      drag.moved ||= Math.hypot(...since(drag.from)) >= CLICK_PX;
      if (!drag.moved) return;
      if (drag.held) drag.caliper = dragged(drag.held, since(drag.from), viewer.frame);
      else if (camera.zoom > 1 || event.pointerType !== "touch") camera.pan(since(last));
    }
    fingers.set(event.pointerId, point);
    viewer.redraw();
  }

  up(event) {
    const { drag, viewer } = this;
    this.fingers.delete(event.pointerId);
    this.drag = null;
    if (!drag) return;
    if (event.type === "pointercancel") return viewer.redraw();
    const { held, moved, from, deselects, caliper } = drag;
    if (caliper) viewer.mark("calipers", held.caliper, spansSomething(caliper) ? caliper : null);
    const found = !held && !moved && !deselects && this.beatAt(from);
    if (found && viewer.frame.has_graph) viewer.inspect(found.panel.name, found.beat);
    else if (found) {
      this.camera.zoomBy(Math.max(1, BEAT_ZOOM / this.camera.zoom), from);
      viewer.redraw();
    }
  }

  /** The wheel zooms, unless the reader is on the way to or from what lies below the sheet. */
  turn(event) {
    if (event.timeStamp - this.wheel.at > GESTURE_MS) {
      this.wheel.zooms =
        event.ctrlKey || this.camera.zoom > 1 || (event.deltaY < 0 && !scrolledPx());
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
