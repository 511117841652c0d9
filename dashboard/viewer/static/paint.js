// Draws a frame on the canvas, back to front. Coordinates are CSS pixels.

import { clamp } from "./dom.js";
import { circle, nodesIn, paintGraph, paintRoundNodes } from "./graph.js";

const PAPER = "#fffdfc";
const GRID = { minor: "#f9e3e1", major: "#eeb3b0" };
export const TRACE = "#10161d";
const DIMMED = "#9a9fa6";
const NAME_PX = 32; // which a lead's name may take
const TOLERANCE_PX = 0.15; // by which a drawn trace may miss a sample
const REACH_MM = 160; // of a wave from its baseline: 8 mV at the highest gain

/** Size a canvas to its box, and cover it with blank paper. */
export function blank(canvas, [width, height] = [canvas.clientWidth, canvas.clientHeight]) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d", { alpha: false });
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.lineJoin = "round";
  context.fillStyle = PAPER;
  context.fillRect(0, 0, width + 1, height + 1);
  return { context, width, height };
}

export function paint(context, { frame, panels, camera, layers, attribution, style }) {
  const [width, height] = camera.canvas;
  grid(context, camera.canvas, camera.toPixels([0, 0]), camera.scale);
  const weight = Math.min(2, 0.6 + camera.scale / 7);
  const onScreen = (panel) =>
    panel.right > 0 &&
    panel.left < width &&
    Math.abs(panel.baseline - height / 2) < height / 2 + REACH_MM * camera.scale;
  const drawn = panels.filter((panel) => !panel.missing && onScreen(panel));
  const scored = drawn.filter((panel) => !frame.lead_notes[panel.lead]);

  // A map has the colours of the shading, and would be lost in it.
  if (layers.waves && frame.spans && !attribution?.map) for (const panel of scored) shade(context, frame, panel, style);
  if (attribution?.map) for (const panel of scored) paintMap(context, frame, panel, attribution, camera, style);
  if (frame.original) {
    for (const panel of drawn)
      strokeTrace(context, trace(frame.original, frame.fs, panel, width), style.original, 1);
  }
  if (layers.graph && frame.edges) paintGraph(context, frame, scored, camera);
  lettering(context, frame, panels, camera, style, weight); // under the trace, of which no part may be hidden
  for (const panel of drawn.filter(({ marked }) => marked))
    rhythmMarks(context, frame, panel, panel.baseline - clamp(0.3 * panel.row, 16, 12 * camera.scale), style);
  for (const panel of drawn) {
    const path = trace(frame.trace, frame.fs, panel, width);
    if (!scored.includes(panel))
      strokeTrace(context, path, frame.dropped.includes(panel.lead) ? DIMMED : TRACE, weight);
    else strokeAroundDeletions(context, path, frame, panel, weight, height);
  }
  if (layers.graph && frame.edges) paintRoundNodes(context, frame, scored, camera);
  if (attribution?.shares) paintAttribution(context, frame, scored, attribution.shares, camera, style);
}

export function grid(context, [width, height], origin, pxPerMm) {
  const pixel = 1 / devicePixelRatio; // lines on whole device pixels are sharp
  for (const [colour, step] of [
    [GRID.minor, pxPerMm],
    [GRID.major, 5 * pxPerMm],
  ]) {
    context.fillStyle = colour;
    if (step < 2 * pixel) continue;
    const sharp = (at) => Math.floor(at / pixel) * pixel;
    for (let x = origin[0] % step; x < width; x += step) context.fillRect(sharp(x), 0, pixel, height);
    for (let y = origin[1] % step; y < height; y += step) context.fillRect(0, sharp(y), width, pixel);
  }
}

export function stroke(context, path, colour, weight) {
  context.strokeStyle = colour;
  context.lineWidth = weight;
  context.stroke(path);
}

/** Without a GPU, a long thick path is far slower to draw than a bundle of hairlines that looks the same. */
function strokeTrace(context, path, colour, weight) {
  const pixel = 1 / devicePixelRatio;
  if (weight > 3 * pixel) return stroke(context, path, colour, weight);
  const passes = Math.max(1, Math.round((2 * weight) / pixel - 0.8));
  for (let pass = 0; pass < passes; pass++) {
    const angle = Math.PI * ((2 * pass) / passes + 0.25);
    context.save();
    context.translate(((weight - pixel) / 2) * Math.cos(angle), ((weight - pixel) / 2) * Math.sin(angle));
    stroke(context, path, colour, pixel);
    context.restore();
  }
}

/** Several samples share a pixel, so one line stands for as many in a row as it passes within the tolerance. */
export function trace(signal, fs, panel, width) {
  const samples = signal.length / 12;
  const first = Math.ceil(Math.max(panel.start_s, panel.seconds(-20)) * fs);
  const last = Math.min(samples - 1, Math.floor(Math.min(panel.end_s, panel.seconds(width + 20)) * fs));
  const path = new Path2D();
  const [left, step] = [panel.x(0), panel.x(1 / fs) - panel.x(0)];
  const [zero, perMv] = [panel.y(0), panel.y(1) - panel.y(0)];
  const tolerance = TOLERANCE_PX / devicePixelRatio;
  let [from, fromY, beforeY] = [first, NaN, NaN];
  let [least, most] = [-Infinity, Infinity]; // the slopes that pass all samples since `from`
  for (let sample = first; sample <= last + 1; sample++) {
    const y = sample > last ? NaN : zero + perMv * signal[panel.lead * samples + sample];
    const slope = (y - fromY) / (sample - from);
    if (!(slope >= least && slope <= most)) {
      const resumes = Number.isNaN(beforeY); // after samples that were not recorded
      from = resumes ? sample : sample - 1;
      fromY = resumes ? y : beforeY;
      if (resumes) path.moveTo(left + from * step, fromY);
      else path.lineTo(left + from * step, fromY);
      least = -Infinity;
      most = Infinity;
    }
    if (sample > from) {
      least = Math.max(least, (y - tolerance - fromY) / (sample - from));
      most = Math.min(most, (y + tolerance - fromY) / (sample - from));
    }
    beforeY = y;
  }
  return path;
}

/** The left and right edge of each stretch of a region that lies in the panel. */
function* stretches(frame, region, panel) {
  const beats = frame.bounds_s.length - 1;
  const offset = (frame.regions.indexOf(region) * 12 + panel.lead) * beats * 2;
  for (let at = offset; at < offset + 2 * beats; at += 2) {
    const left = Math.max(panel.left, panel.x(frame.spans[at]));
    const right = Math.min(panel.right, panel.x(frame.spans[at + 1]));
    if (left < right) yield [left, right];
  }
}

function shade(context, frame, panel, style) {
  const half = 0.22 * panel.row;
  for (const region of frame.regions.filter((name) => !frame.deleted.includes(name))) {
    context.fillStyle = style[region];
    context.globalAlpha = 0.17;
    for (const [left, right] of stretches(frame, region, panel)) {
      context.fillRect(left, panel.baseline - half, right - left, 2 * half);
    }
  }
  context.globalAlpha = 1;
}

function strokeAroundDeletions(context, path, frame, panel, weight, height) {
  const gaps = frame.deleted
    .flatMap((region) => [...stretches(frame, region, panel)])
    .sort((a, b) => a[0] - b[0]);
  if (!gaps.length) return strokeTrace(context, path, TRACE, weight);
  context.fillStyle = "#6b778514";
  for (const [left, right] of gaps)
    context.fillRect(left, panel.baseline - 0.22 * panel.row, right - left, 0.44 * panel.row);
  strokeTrace(context, path, DIMMED, 1);
  const kept = new Path2D();
  let from = panel.left;
  for (const [left, right] of [...gaps, [panel.right, panel.right]]) {
    if (left > from) kept.rect(Math.round(from), 0, Math.round(left) - Math.round(from), height);
    from = Math.max(from, right);
  }
  context.save();
  context.clip(kept);
  strokeTrace(context, path, TRACE, weight);
  context.restore();
}

/** Area stands for size, on one scale for all leads; filled is for the label and hollow against it. */
function paintAttribution(context, frame, panels, shares, camera, style) {
  const largest = Math.min(13, 3.5 + camera.scale);
  context.fillStyle = style.for;
  context.globalAlpha = 0.7;
  for (const panel of panels) {
    for (const node of nodesIn(frame, panel)) {
      const radius = largest * Math.sqrt(Math.abs(shares[node]));
      if (radius < 1.2) continue;
      const disc = circle(panel.x(frame.node_s[node]), panel.y(frame.node_mv[node]), radius);
      if (shares[node] > 0) context.fill(disc);
      else stroke(context, disc, style.against, 1.5);
    }
  }
  context.globalAlpha = 1;
}

/** A map without nodes: the stronger the band along the trace, the more that stretch moves the score. */
function paintMap(context, frame, panel, { map, map_fs }, camera, style) {
  const [samples, drawn] = [map.length / 12, frame.trace.length / 12];
  const half = Math.min(14, 4 + camera.scale);
  const y = (k) => panel.y(frame.trace[panel.lead * drawn + Math.round((k * frame.fs) / map_fs)]);
  const last = Math.min(samples - 2, Math.min(panel.end_s, panel.seconds(camera.canvas[0])) * map_fs - 1);
  for (let k = Math.ceil(Math.max(panel.start_s, panel.seconds(0)) * map_fs); k <= last; k++) {
    const share = map[panel.lead * samples + k];
    if (Math.abs(share) < 0.05) continue;
    const [left, right] = [k, k + 1].map((at) => Math.round(panel.x(at / map_fs)));
    context.fillStyle = share > 0 ? style.for : style.against;
    context.globalAlpha = 0.75 * Math.abs(share);
    context.fillRect(left, Math.min(y(k), y(k + 1)) - half, right - left, Math.abs(y(k) - y(k + 1)) + 2 * half);
  }
  context.globalAlpha = 1;
}

/** Blocked P waves, ectopic beats and the like, written at the height `y` over where they happen. */
export function rhythmMarks(context, frame, panel, y, style) {
  const font = `700 12px ${style.font}`;
  const written = []; // a word that would touch another is left out, and its pointer stays
  for (const { kind, text, start_s, end_s } of frame.rhythm_marks ?? []) {
    if (end_s < panel.start_s || start_s > panel.end_s) continue;
    const [left, right] = [Math.max(panel.left, panel.x(start_s)), Math.min(panel.right, panel.x(end_s))];
    const [middle, half] = [(left + right) / 2, 3.3 * text.length + 1];
    const pause = kind === "pause";
    const at = pause ? panel.y(0) + 28 : y;
    const path = pause ? `M${left},${at - 18}v5H${right}v-5` : `M${middle},${at + 3}v8m-3,-3l3,3l3,-3`;
    stroke(context, new Path2D(path), style.alert, 1.3);
    if (!pause && written.some(([x, reach]) => Math.abs(x - middle) < reach + half)) continue;
    if (!pause) written.push([middle, half]);
    const overName = !pause && panel.label && middle - half < panel.left + NAME_PX;
    write(context, text, [middle, overName ? at - 18 : at], font, style.alert, "center");
  }
}

export function write(context, text, [x, y], font, colour, align = "left") {
  context.font = font;
  context.textAlign = align;
  context.strokeStyle = PAPER;
  context.lineWidth = 3;
  context.strokeText(text, x, y);
  context.fillStyle = colour;
  context.fillText(text, x, y);
}

function lettering(context, frame, panels, camera, style, weight) {
  const size = Math.min(20, Math.max(12, 3.3 * camera.scale));
  for (const line of [...frame.sheet.pulses, ...frame.sheet.ticks]) {
    const path = new Path2D();
    for (const point of line) path.lineTo(...camera.toPixels(point));
    stroke(context, path, TRACE, weight);
  }
  for (const panel of panels) {
    if (panel.right < 60) continue;
    const note = panel.missing ? null : frame.lead_notes[panel.lead];
    const [x, y] = camera.toPixels(panel.label_mm);
    const text = note ? `${panel.label}  ${note}` : panel.label;
    // When zoomed in, a lead's name stays in view for as long as its trace does.
    const top = panel.baseline > 0 ? Math.max(y, size + 4) : y;
    write(
      context,
      text,
      [Math.max(x, 6), top],
      `600 ${size}px ${style.font}`,
      note || panel.missing ? style.muted : TRACE,
    );
  }
}
