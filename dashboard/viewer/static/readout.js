// The words and numbers around the sheet. They come from the frame that the canvas draws, in the same paint.

import { reading } from "./calipers.js";
import { element, refill, show } from "./dom.js";
import { sameProbe } from "./marks.js";

const DENSITIES = ["roomy", "snug", "tight", "tighter"];

const item = (text) => element("li", {}, text);

export function showReadout(viewer) {
  const { frame, find, data } = viewer;
  const { columns = [], rows = [] } = frame;
  viewer.root.classList.toggle("simulated", Boolean(frame.simulated));
  find("#simulated").hidden = !frame.simulated;
  find("#simulated span").textContent = frame.simulated ?? "";
  find("#synthetic").hidden = !frame.synthetic;
  show(find("#file-facts"), frame.facts);
  show(find("#file-notes"), data.blind && frame.cautions.join(" "));

  refill(find("#alerts"), frame.alerts, alert);
  refill(find("#facts"), frame.name === undefined ? [] : [frame.name, frame.facts], (text, k) =>
    element(k ? "span" : "b", {}, text),
  );
  find("#statement").hidden = !frame.statements?.length;
  refill(find("#statement ul"), frame.statements, item);
  refill(find("#cautions"), data.blind ? [] : frame.cautions, item);
  refill(find("#notes"), data.blind ? [] : data.notes, item);
  find("#refusal").hidden = !frame.refusal;
  show(find("#refusal p"), frame.refusal);
  refill(find("#measurements"), frame.measurements, measurement);
  refill(find("#withheld"), frame.withheld, item);
  show(find("#corrected"), frame.corrected);
  find("#scored").hidden = find("#deeper").hidden = !rows.length;
  find("#scored").style.setProperty("--columns", columns.length);
  find("#scored").style.setProperty("--rows", rows.length);
  find("#scored").classList.toggle("paired", columns.length > 1);
  refill(find("#columns"), columns, ({ name, title }) => element("h2", { title }, name));
  show(find("#reading"), frame.reading);
  refill(find("#scores"), rows, (row) => labelRow(row, viewer));
  show(find("#summary"), frame.summary);
  show(find("#not-assessed"), frame.not_assessed);
  refill(find("#logits div"), frame.logits, table);
}

/** Where the panel is too low, unremarkable lines give way: a call must not lie out of sight. */
export function fitReadout({ find, data, root, kept, frame }) {
  const panel = find(".scroll");
  const circumstances = [data.token, root.offsetHeight, root.offsetWidth, kept.check.open, frame.columns?.length].join();
  // It never loosens for the same exam and window, or the rows would jump during a drag.
  const from = panel.dataset.fitted === circumstances ? DENSITIES.indexOf(panel.dataset.density) : 0;
  panel.dataset.fitted = circumstances;
  for (const density of DENSITIES.slice(from)) {
    if (panel.dataset.density !== density) panel.dataset.density = density;
    if (panel.scrollHeight <= panel.clientHeight) break;
  }
}

function alert({ code, text, urgent, effect }) {
  const head = element("b", {}, urgent ? "URGENT" : "ALERT");
  const node = element("li", { className: urgent ? "urgent" : "" }, head, text, element("span", {}, effect));
  node.dataset.alert = code;
  return node;
}

function measurement({ name, title, value, unit, beside, state }) {
  const tile = element(
    "div",
    { className: state, title },
    element("span", {}, name),
    element("b", {}, value ?? "–"),
    element("small", {}, value === null ? "" : unit),
    ...beside.map((text) => element("span", { className: "beside" }, text)),
  );
  tile.dataset.measurement = name;
  return tile;
}

function labelRow({ cards, criterion }, viewer) {
  const noted = cards.some((card) => card?.verdict || card?.remarks?.length);
  return element(
    "div",
    { className: noted ? "label noted" : "label" },
    ...cards.map((card) => (card ? scoreCard(card, viewer) : element("span"))),
    criterion ? element("span", { className: "criterion" }, criterion) : null,
  );
}

function scoreCard(card, viewer) {
  const along = (tag, side, share) => (share === null ? null : element(tag, { style: `${side}:${100 * share}%` }));
  const span = (className, ...children) => element("span", { className }, ...children);
  const node = element(
    "button",
    {
      className: `score ${card.state}`,
      title: card.title,
      onclick: () => card.model !== null && viewer.attribution.choose(card, true),
    },
    span("title", card.name),
    span("values", card.was === null ? null : span("was", `${card.was} → `), span("now", card.now)),
    span("bar", along("i", "width", card.probability), along("s", "left", card.threshold), along("u", "left", card.intact)),
    span("criterion", span("verdict", card.verdict), card.criterion),
    card.remarks.length ? span("remark", card.remarks.join(" · ")) : null,
  );
  Object.assign(node.dataset, { label: card.label, model: card.model, probability: card.probability });
  return node;
}

function table({ title, columns, rows, note }) {
  const line = (tag) => (cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("table", {}, line("th")(columns), ...rows.map(line("td")));
  return element("section", {}, element("h2", {}, title), body, element("p", {}, note));
}

/** Every pin and every caliper, whichever trace and layout is shown. */
export function showMarks(viewer) {
  const { frame, find, marks } = viewer;
  const entry = (text, go, verb, remove) =>
    element(
      "li",
      {},
      element("button", { className: "link", onclick: go }, text),
      element("button", { className: "link", ariaLabel: `${verb} ${text}`, onclick: remove }, "×"),
    );
  const pins = frame.pins ?? [];
  find("#pinned").hidden = !pins.length;
  refill(find("#pinned ul"), pins, ([probe, text]) =>
    entry(text, () => viewer.setProbe(probe), "Unpin", () => viewer.togglePin(probe)),
  );

  const { length } = marks.calipers;
  show(find("#list-calipers"), length && `${length} caliper${length > 1 ? "s" : ""}`);
  const described = marks.calipers.map((caliper) => {
    const simulated = pins.find(([probe]) => sameProbe(probe, caliper.probe))?.[1];
    return [caliper, `${caliper.lead}: ${reading(caliper, frame)}${simulated ? ` (simulated: ${simulated})` : ""}`];
  });
  const seek = (caliper) => {
    find("#caliper-list").hidePopover();
    viewer.seek(caliper);
  };
  refill(find("#caliper-list ul"), described, ([caliper, text]) =>
    entry(text, () => seek(caliper), "Remove", () => viewer.mark("calipers", caliper, null)),
  );
}
