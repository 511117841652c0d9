// The panel beside the sheet. It is filled from the frame that the canvas draws, in the same paint.

import { element } from "./dom.js";

export function showReadout(viewer) {
  const { frame, find } = viewer;
  viewer.root.classList.toggle("simulated", Boolean(frame.simulated));
  find("#simulated").hidden = !frame.simulated;
  find("#simulated span").textContent = frame.simulated ?? "";
  find("#synthetic").hidden = !frame.synthetic;
  find("#file-facts").textContent = frame.facts;
  find("#file-notes").textContent = frame.cautions.join(" ");
  if (!frame.scores) return clearReadout(viewer);

  find("#facts").replaceChildren(element("b", {}, frame.name), frame.facts);
  find("#cautions").replaceChildren(
    ...frame.cautions.map((text) => element("li", {}, text)),
    ...viewer.data.notes.map((text) => element("li", { className: "note" }, text)),
  );
  find("#refusal").hidden = !frame.refusal;
  find("#refusal p").textContent = frame.refusal ?? "";
  find("#measurements").replaceChildren(...frame.measurements.map(measurement));
  find("#withheld").replaceChildren(...frame.withheld.map((text) => element("li", {}, text)));
  find("#scored").hidden = find("#deeper").hidden = Boolean(frame.refusal);
  find("#columns").replaceChildren(
    ...(frame.compared ? ["recorded → ", element("b", {}, "simulated")] : ["probability; called from 50%"]),
  );
  find("#scores").replaceChildren(...frame.scores.map((score) => scoreRow(score, viewer)));
  find("#summary").textContent = frame.summary;
  const row = (cells, index) =>
    element("tr", {}, ...cells.map((cell) => element(index ? "td" : "th", {}, cell)));
  find("#logits table").replaceChildren(...frame.logits.map(row));
  find("#logits p").textContent = frame.model;
}

/** Where the panel is too low, unremarkable lines give way: a call must not lie out of sight. */
export function fitReadout(viewer) {
  const panel = viewer.find(".scroll");
  const circumstances = `${viewer.data.exam} ${viewer.root.style.height}`;
  // It stays tight for the same exam and window, or the rows would jump during a drag.
  if (panel.dataset.tightFor !== circumstances) panel.classList.remove("tight");
  if (panel.classList.contains("tight") || panel.scrollHeight <= panel.clientHeight) return;
  panel.classList.add("tight");
  panel.dataset.tightFor = circumstances;
}

function clearReadout(viewer) {
  for (const node of viewer.all(
    "#facts, #cautions, #measurements, #withheld, #scores, #summary, #logits table",
  ))
    node.replaceChildren();
}

function measurement({ name, title, value, unit, beside, changed }) {
  const tile = element(
    "div",
    { className: changed ? "changed" : "", title },
    element("span", {}, name),
    element("b", {}, value ?? "–"),
    element("small", {}, value === null ? "" : unit),
    beside === null ? null : element("span", { className: "beside" }, beside),
  );
  tile.dataset.measurement = name;
  return tile;
}

function scoreRow(score, viewer) {
  const along = (tag, side, share) =>
    share === null ? null : element(tag, { style: `${side}:${100 * share}%` });
  const row = element(
    "button",
    {
      className: score.called ? "score called" : "score",
      title: `${score.criterion ?? ""}\nClick to see which points drive this score.`,
      onclick: () => viewer.explain(score.label, true),
    },
    element("span", { className: "title" }, score.name),
    element(
      "span",
      { className: "values" },
      score.was === null ? null : element("span", { className: "was" }, `${score.was} → `),
      element("span", { className: "now" }, score.now),
    ),
    element(
      "span",
      { className: "bar" },
      along("i", "width", score.probability),
      along("u", "left", score.intact),
    ),
    element(
      "span",
      { className: "criterion" },
      element("span", { className: "verdict" }, score.verdict),
      score.criterion,
    ),
    score.remarks.length ? element("span", { className: "remark" }, score.remarks.join(" · ")) : null,
  );
  row.classList.toggle("noted", Boolean(score.verdict || score.remarks.length));
  Object.assign(row.dataset, { label: score.label, probability: score.probability });
  return row;
}

export function showPins(viewer) {
  const pins = viewer.frame?.pins ?? [];
  viewer.find("#pinned").hidden = !pins.length;
  const item = ([probe, text]) =>
    element(
      "li",
      {},
      element("button", { className: "link", onclick: () => viewer.setProbe(probe) }, text),
      element(
        "button",
        { className: "link", ariaLabel: `Unpin ${text}`, onclick: () => viewer.togglePin(probe) },
        "×",
      ),
    );
  viewer.find("#pinned ul").replaceChildren(...pins.map(item));
}
