// Calipers are held in seconds and millivolts of a lead, so they follow any zoom, layout, speed or gain.

import { clamp, newId } from "./dom.js";
import { write } from "./paint.js";

const REACH_PX = 7;
const FINGER_PX = 16;
const LEG_PX = 16;
const WAVE_S = 0.08; // on either side of an end
const SLIP_S = 0.04; // by which a hand may miss the same point of the next beat
const MOST_MISMATCH = 0.25; // of the two stretches' energy

/** As `caliper_reading` has it in sheet.py. It is worked out here too, so that it follows the pointer. */
export function reading(caliper, { calibrated, shortest_cycle_s }) {
  const ms = 1000 * Math.abs(caliper.end_s - caliper.start_s);
  const mv = Math.abs(caliper.end_mv - caliper.start_mv);
  const parts = [];
  if (ms) parts.push(`${ms.toFixed(0)} ms`);
  if (ms >= 1000 * shortest_cycle_s && (caliper.cycle || caliper.march))
    parts.push(`${(60000 / ms).toFixed(0)}/min`);
  if (mv) parts.push(calibrated ? `${mv.toFixed(2)} mV` : "height uncalibrated");
  return parts.join("  ·  ");
}

export const spansSomething = ({ start_s, end_s, start_mv, end_mv }) => start_s !== end_s || start_mv !== end_mv;

/** Whether the same wave lies under both ends, as for RR and PP, and not for PR or QT. */
function spansCycle({ start_s, end_s }, { trace, fs }) {
  const samples = trace.length / 12;
  const half = Math.round(WAVE_S * fs);
  const around = (seconds) =>
    Array.from({ length: 12 }, (_, lead) => {
      const at = (k) => trace[lead * samples + clamp(Math.round(seconds * fs) + k - half, 0, samples - 1)] || 0;
      const stretch = Array.from({ length: 2 * half + 1 }, (_, k) => at(k));
      const mean = stretch.reduce((sum, mv) => sum + mv) / stretch.length;
      return stretch.map((mv) => mv - mean);
    }).flat();
  const energy = (values) => values.reduce((sum, value) => sum + value * value, 0);
  const first = around(start_s);
  for (let slip = -SLIP_S; slip <= SLIP_S; slip += SLIP_S / 10) {
    const second = around(end_s + slip);
    if (energy(first.map((mv, k) => mv - second[k])) < MOST_MISMATCH * (energy(first) + energy(second))) return true;
  }
  return false;
}

/** The panel that shows the whole caliper, preferring the kind on which it was drawn. */
function panelOf(caliper, panels) {
  const holds = (panel, seconds) => seconds >= panel.start_s - 1e-3 && seconds <= panel.end_s + 1e-3;
  const fitting = panels.filter(
    (panel) => panel.name === caliper.lead && holds(panel, caliper.start_s) && holds(panel, caliper.end_s),
  );
  return fitting.find((panel) => panel.rhythm === caliper.rhythm) ?? fitting[0];
}

function place(caliper, panels) {
  const panel = panelOf(caliper, panels);
  if (!panel) return null;
  const start = [panel.x(caliper.start_s), panel.y(caliper.start_mv)];
  const end = [panel.x(caliper.end_s), panel.y(caliper.end_mv)];
  return { panel, start, end, bar: Math.min(start[1], end[1]) - LEG_PX };
}

export function begin(panel, [x, y], frame) {
  const [seconds, mv] = [panel.seconds(x), panel.mv(y)];
  const caliper = { id: newId(), lead: panel.name, rhythm: panel.rhythm, march: false };
  if (frame.simulated) caliper.probe = frame.probe;
  return {
    caliper: { ...caliper, start_s: seconds, end_s: seconds, start_mv: mv, end_mv: mv },
    panel,
    part: "end",
  };
}

/** What the pointer would take hold of: an end, or the bar that moves both. */
export function grip(calipers, panels, [x, y], touch = false) {
  const reach = touch ? FINGER_PX : REACH_PX;
  for (const caliper of calipers.toReversed()) {
    const at = place(caliper, panels);
    if (!at) continue;
    const near = (part) =>
      Math.abs(x - at[part][0]) < reach && y > at.bar + REACH_PX && y < at[part][1] + LEG_PX;
    const [left, right] = [at.start[0], at.end[0]].sort((a, b) => a - b);
    const onBar =
      x > left - reach && x < right + reach && y > at.bar - 3 * REACH_PX && y <= at.bar + REACH_PX;
    const ends = ["end", "start"].filter(near);
    ends.sort((a, b) => Math.hypot(x - at[a][0], y - at[a][1]) - Math.hypot(x - at[b][0], y - at[b][1]));
    if (ends.length || onBar) return { caliper, panel: at.panel, part: ends[0] ?? "both" };
  }
  return null;
}

/** The caliper after its held part has moved by [dx, dy] pixels. */
export function dragged({ caliper, panel, part }, [dx, dy], frame) {
  const next = { ...caliper };
  const parts = part === "both" ? ["start", "end"] : [part];
  const xs = parts.map((name) => panel.x(caliper[`${name}_s`]));
  const shift = clamp(dx, panel.left - Math.min(...xs), panel.right - Math.max(...xs));
  for (const [index, name] of parts.entries()) {
    next[`${name}_s`] = panel.seconds(xs[index] + shift);
    next[`${name}_mv`] = panel.mv(panel.y(caliper[`${name}_mv`]) + dy);
  }
  if (part !== "both") {
    // An unsteady hand should add no height to an interval, and no duration to a height.
    const other = part === "end" ? "start" : "end";
    const across = Math.abs(panel.x(next.end_s) - panel.x(next.start_s));
    const up = Math.abs(panel.y(next.end_mv) - panel.y(next.start_mv));
    if (up < REACH_PX && up < across) next[`${part}_mv`] = next[`${other}_mv`];
    else if (across < REACH_PX / 2) next[`${part}_s`] = next[`${other}_s`];
  }
  return { ...next, cycle: spansCycle(next, frame), filter: frame.sheet.settings.display_filter };
}

export function paintCalipers(context, calipers, { panels, selected, frame, style, width }) {
  for (const caliper of calipers) {
    const at = place(caliper, panels);
    if (!at) continue;
    const colour = caliper.id === selected ? style.accent : style.muted;
    context.strokeStyle = colour;
    if (caliper.march) march(context, at);
    context.lineWidth = 1.5;
    context.beginPath();
    for (const [x, y] of [at.start, at.end]) {
      context.moveTo(x, at.bar);
      context.lineTo(x, y + LEG_PX);
      context.moveTo(x - 5, y);
      context.lineTo(x + 5, y);
    }
    context.moveTo(at.start[0], at.bar);
    context.lineTo(at.end[0], at.bar);
    context.stroke();
    const [text, font] = [reading(caliper, frame), `700 14px ${style.font}`];
    context.font = font;
    const length = context.measureText(text).width;
    const middle = (at.start[0] + at.end[0]) / 2;
    if (middle < 0 || middle > width) continue;
    write(context, text, [clamp(middle - length / 2, 4, width - length - 4), at.bar - 5], font, colour);
  }
}

function march(context, { panel, start, end, bar }) {
  const step = Math.abs(end[0] - start[0]);
  if (step < 3) return;
  context.lineWidth = 1;
  context.setLineDash([4, 3]);
  context.beginPath();
  for (let x = panel.left + ((start[0] - panel.left) % step); x <= panel.right; x += step) {
    context.moveTo(x, Math.min(bar, panel.baseline - 0.3 * panel.row));
    context.lineTo(x, Math.max(start[1], end[1], panel.baseline + 0.3 * panel.row));
  }
  context.stroke();
  context.setLineDash([]);
}
