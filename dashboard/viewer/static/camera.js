// Zoom and pan: which millimetres of the sheet lie under which pixels of the canvas.

import { clamp } from "./dom.js";

const MAX_ZOOM = 12;
const BORDER_MM = 2;
const BEYOND_MM = [0, 40]; // by which the sheet can be dragged past its edges

export class Camera {
  zoom = 1;
  centre = [0.5, 0.5]; // as shares of the sheet, so that it survives a change of layout
  canvas = [1, 1];
  sheet = [1, 1]; // with the room that tall waves need above and below the paper
  origin = [0, 0]; // of the paper, within that

  take({ width_mm, height_mm, overhang_mm: [above, below] }) {
    Object.assign(this, { sheet: [width_mm, above + height_mm + below], origin: [0, above] });
    this.pan([0, 0]);
  }

  /** Pixels per millimetre, the same in both directions: the grid stays square. */
  get scale() {
    return this.zoom * Math.min(this.canvas[0] / (this.sheet[0] + BORDER_MM), this.canvas[1] / this.sheet[1]);
  }

  middle(axis) {
    return this.centre[axis] * this.sheet[axis] - this.origin[axis];
  }

  toPixels(mm) {
    return mm.map((value, axis) => this.canvas[axis] / 2 + (value - this.middle(axis)) * this.scale);
  }

  toSheet(pixels) {
    return pixels.map((value, axis) => this.middle(axis) + (value - this.canvas[axis] / 2) / this.scale);
  }

  pan(pixels) {
    this.centre = this.centre.map((share, axis) => {
      const length = this.sheet[axis] * this.scale;
      const half = Math.min(0.5, this.canvas[axis] / 2 / length) - BEYOND_MM[axis] / this.sheet[axis];
      return clamp(share - pixels[axis] / length, half, 1 - half);
    });
  }

  /** Zoom so that the point under `pixels` stays there. */
  zoomBy(factor, pixels = this.canvas.map((size) => size / 2)) {
    const anchor = this.toSheet(pixels);
    this.zoom = clamp(this.zoom * factor, 1, MAX_ZOOM);
    this.pan(this.toPixels(anchor).map((value, axis) => pixels[axis] - value));
    if (this.zoom === 1) this.fit();
  }

  fit() {
    Object.assign(this, { zoom: 1, centre: [0.5, 0.5] });
  }

  get fitted() {
    return this.zoom === 1 && this.centre[1] === 0.5;
  }
}

/** A panel of the sheet in canvas pixels, as `Sheet.place` has it in millimetres. */
export function placePanel(panel, sheet, camera) {
  const [left, baseline] = camera.toPixels([panel.x_mm, panel.y_mm]);
  const perSecond = sheet.settings.speed_mm_s * camera.scale;
  const perMv = panel.mm_per_mv * camera.scale * panel.sign;
  return {
    ...panel,
    left,
    right: left + (panel.end_s - panel.start_s) * perSecond,
    baseline,
    row: sheet.row_mm * camera.scale,
    x: (seconds) => left + (seconds - panel.start_s) * perSecond,
    y: (mv) => baseline - mv * perMv,
    seconds: (x) => panel.start_s + (x - left) / perSecond,
    mv: (y) => (baseline - y) / perMv,
  };
}
