// Draws the median beats and the strip from which they were taken, each on its own piece of ECG paper.

import { clamp } from "./dom.js";
import { TRACE, blank, grid, rhythmMarks, stroke, trace, write } from "./paint.js";

const FAINT = "#10161d30";
const INTERVALS = [
  ["PR", "p_onset", "qrs_onset", 0],
  ["QRS", "qrs_onset", "qrs_offset", 0],
  ["QT", "qrs_onset", "t_offset", 1],
];
const HEAD_PX = 46; // the boundaries' names
const LINE_PX = 17;

/** This exam's median beats, and under them the other exam's if there is one. */
function exams({ frame, positions, style }) {
  const own = { ...frame.medians, mv: frame.median_mv, positions, colour: TRACE };
  return frame.other ? [own, { ...frame.other, mv: frame.other_mv, colour: style.other }] : [own];
}

function leadOf({ mv }, lead) {
  return mv.subarray((lead * mv.length) / 12, ((lead + 1) * mv.length) / 12);
}

function range(shown, leads) {
  const values = shown.flatMap((exam) => leads.flatMap((lead) => [...leadOf(exam, lead)])).filter(Number.isFinite);
  return [Math.min(0, ...values), Math.max(0, ...values)];
}

/** The highest of the usual gains, up to `most`, at which so many millivolts fit. */
function fittingGain(mv, roomMm, most) {
  return most / 2 ** Math.max(0, Math.ceil(Math.log2((most * mv) / Math.max(roomMm, 1))));
}

function scaleText(speed, gain, { calibrated }) {
  return `${speed} mm/s · ${calibrated ? `${Number(gain.toPrecision(3))} mm/mV` : "uncalibrated"}`;
}

function beat(context, exam, lead, { x, y }, colour, weight) {
  const path = new Path2D();
  for (const [k, mv] of leadOf(exam, lead).entries()) path.lineTo(x(exam.start_ms + k * exam.step_ms), y(mv));
  stroke(context, path, colour, weight);
}

function line(context, from, to, colour, dash = []) {
  context.setLineDash(dash);
  stroke(context, new Path2D(`M${from}L${to}`), colour, 1);
  context.setLineDash([]);
}

function timeAxis({ start_ms, end_ms }, width, speed) {
  const pxPerMs = width / (end_ms - start_ms);
  return { width, pxPerMs, pxPerMm: (1000 * pxPerMs) / speed, x: (ms) => (ms - start_ms) * pxPerMs };
}

export function paintSuperimposed(canvas, drawing, chosen, taller) {
  const { frame, style, names } = drawing;
  const { context, width, height } = blank(canvas);
  const shown = exams(drawing);
  const all = [...names.keys()];
  const bottom = height - LINE_PX * (2 * shown.length + 1.5);
  const axis = timeAxis(frame.medians, width, 50);
  const [low, high] = range(shown, chosen === null ? all : [chosen]);
  const gain = taller * fittingGain(high - low, (bottom - HEAD_PX) / axis.pxPerMm, 40);
  const zero = (HEAD_PX + bottom) / 2 + ((high + low) / 2) * (gain / taller) * axis.pxPerMm;
  const plot = { ...axis, footPx: height - bottom, y: (mv) => zero - mv * gain * axis.pxPerMm };
  grid(context, [width, height], [plot.x(0), zero], axis.pxPerMm);
  if (chosen !== null) for (const lead of all) beat(context, shown[0], lead, plot, FAINT, 1);
  for (const exam of shown.toReversed()) {
    for (const lead of chosen === null ? all : [chosen]) beat(context, exam, lead, plot, exam.colour, chosen === null ? 1.1 : 2);
  }
  const font = `600 13px ${style.font}`;
  for (const [k, { positions, colour }] of shown.entries()) {
    for (const [name, first, last, row] of INTERVALS) {
      if (positions[first] === null || positions[last] === null) continue;
      const [left, right] = [plot.x(positions[first]), plot.x(positions[last])];
      const y = bottom + LINE_PX * (2 * k + row + 1);
      stroke(context, new Path2D(`M${left},${y - 4}V${y}H${right}V${y - 4}`), colour, 1);
      const text = `${name} ${Math.round(positions[last] - positions[first])}`;
      write(context, text, [(left + right) / 2, y - 3], font, colour, "center");
    }
    for (const ms of k ? Object.values(positions) : []) {
      if (ms !== null) line(context, [plot.x(ms), HEAD_PX], [plot.x(ms), bottom], colour, [3, 3]);
    }
  }
  const caption = `${chosen === null ? "All leads" : names[chosen]} · ${scaleText(50, gain, frame)} · ${frame.medians.filter}`;
  write(context, caption, [6, height - 6], `12px ${style.font}`, TRACE);
  return plot;
}

export function paintLeads(canvases, drawing) {
  const { frame, style, names, positions } = drawing;
  const shown = exams(drawing);
  const ranges = names.map((_, lead) => range(shown, [lead]));
  const tallest = Math.max(...ranges.map(([low, high]) => high - low));
  for (const [lead, canvas] of canvases.entries()) {
    const { context, width, height } = blank(canvas);
    const axis = timeAxis(frame.medians, width, 25);
    const gain = fittingGain(tallest, height / axis.pxPerMm, 10);
    const zero = height / 2 + ((ranges[lead][0] + ranges[lead][1]) / 2) * gain * axis.pxPerMm;
    const plot = { ...axis, y: (mv) => zero - mv * gain * axis.pxPerMm };
    grid(context, [width, height], [plot.x(0), zero], axis.pxPerMm);
    for (const ms of Object.values(positions)) {
      if (ms !== null) line(context, [plot.x(ms), zero - 12], [plot.x(ms), zero + 12], style.muted);
    }
    for (const exam of shown.toReversed()) beat(context, exam, lead, plot, exam.colour, 1.3);
    const name = Number.isNaN(leadOf(shown[0], lead)[0]) ? `${names[lead]} not usable` : names[lead];
    write(context, name, [5, 15], `600 13px ${style.font}`, TRACE);
    const scale = { 2: 0, 5: 1 }[lead]; // a small box has room for half of it
    if (scale !== undefined) write(context, scaleText(25, gain, frame).split(" · ")[scale], [4, height - 5], `11px ${style.font}`, TRACE);
  }
}

/** The whole of one lead, with each beat's PR under it and each RR between two beats. */
export function paintStrip(canvas, frame, lead, name, picked_s, style) {
  const { context, width, height } = blank(canvas);
  const samples = frame.trace.length / 12;
  const [left, end_s] = [26, samples / frame.fs];
  const perSecond = (width - left - 10) / Math.max(end_s, 5);
  const [top, bottom, pxPerMm] = [26, height - 2 * LINE_PX, perSecond / 25];
  const [low, high] = range([{ mv: frame.trace }], [lead]);
  const perMv = pxPerMm * fittingGain(high - low, (bottom - top) / pxPerMm, 10);
  const baseline = (top + bottom) / 2 + ((high + low) / 2) * perMv;
  const x = (seconds) => left + seconds * perSecond;
  const seconds = (px) => clamp((px - left) / perSecond, 0, end_s);
  const panel = { lead, start_s: 0, end_s, left, right: x(end_s), x, seconds, y: (mv) => baseline - mv * perMv };
  grid(context, [width, height], [left, baseline], pxPerMm);
  stroke(context, trace(frame.trace, frame.fs, panel, width), TRACE, 1.2);
  rhythmMarks(context, frame, panel, top + 10, style);
  if (picked_s !== null) line(context, [x(picked_s), top], [x(picked_s), bottom], style.accent, [3, 3]);
  const font = `12px ${style.font}`;
  const rows = { RR: height - LINE_PX - 3, PR: height - 5 };
  write(context, name, [3, 16], `600 13px ${style.font}`, TRACE);
  for (const [text, y] of Object.entries(rows)) write(context, text, [3, y], `600 ${font}`, style.muted);
  for (const { time_s, rr_ms, pr_ms } of frame.beats) {
    if (rr_ms) write(context, rr_ms, [x(time_s - rr_ms / 2000), rows.RR], font, TRACE, "center");
    if (pr_ms) write(context, pr_ms, [Math.max(left + 10, x(time_s - pr_ms / 2000)), rows.PR], font, TRACE, "center");
  }
  return panel;
}
