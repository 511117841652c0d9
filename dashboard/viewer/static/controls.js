// The toolbar and the probe controls. Choices and ranges come from the server.

import { choose, element, offer, press, refill, show } from "./dom.js";

export function buildToolbar(viewer, options) {
  for (const holder of viewer.all("[data-setting]")) {
    const name = holder.dataset.setting;
    offer(holder, options.settings[name], (value) => viewer.setSetting(name, value));
  }
  for (const button of viewer.all("[data-layer]"))
    button.onclick = () => viewer.toggleLayer(button.dataset.layer);
  viewer.find("#cabrera").onclick = () =>
    viewer.setSetting("order", viewer.settings.order === "cabrera" ? "standard" : "cabrera");
  viewer.find("#attribution-label").onchange = ({ target }) =>
    viewer.attribution.choose(viewer.frame.explainable[target.selectedIndex]);
}

export function showToolbar(viewer) {
  const { frame, settings, layers, find } = viewer;
  for (const holder of viewer.all("[data-setting]")) choose(holder, settings[holder.dataset.setting]);
  for (const button of viewer.all("[data-layer]")) press(button, layers[button.dataset.layer]);
  press(find("#cabrera"), settings.order === "cabrera");
  if (!frame) return;
  find("[data-layer=graph]").hidden = !frame.has_graph;
  const filter = find("[data-setting=display_filter]");
  choose(filter, frame.sheet.settings.display_filter);
  filter.disabled = frame.filter_fixed;
  filter.title = frame.filter_fixed ? "Graphs and probes lie on this filtered signal" : "Display filter";
  find("[data-setting=rhythm_lead]").hidden = !frame.sheet.panels.some((panel) => panel.rhythm);
  find("#original-legend").hidden = !frame.original;
  find("#wave-legend").hidden = !(layers.waves && frame.spans);
  showAttribution(viewer);
  const { page, pages } = frame.sheet;
  find("#pager").hidden = pages < 2;
  show(find("#pager span"), `Page ${page + 1} of ${pages}`);
  find("#earlier").disabled = page === 0;
  find("#later").disabled = page === pages - 1;
}

function showAttribution({ frame, attribution, find }) {
  const { wanted, current } = attribution;
  const names = frame.explainable?.map(({ text }) => text);
  refill(find("#attribution-label"), names, (text) => new Option(text));
  Object.assign(find("#attribution-legend"), { hidden: !wanted, title: current?.caption ?? "" });
  if (!wanted) return;
  const chosen = ({ model, label }) => model === wanted.model && label === wanted.label;
  find("#attribution-label").selectedIndex = frame.explainable.findIndex(chosen);
  find("#attribution-legend").classList.toggle("band", frame.graph_of !== wanted.model);
  show(find("#attribution-note"), current?.error ?? current?.note ?? "computing…");
}

/** What the buttons of the regions do: as in the probe, or as the reader chose, or what suits the model. */
function regionEdit({ probe, frame, kept, data }) {
  const used = data.options.region_edits.map(([name]) => name).filter((name) => probe[name]?.length);
  return used[0] ?? (kept.regionEdit?.models === data.models ? kept.regionEdit.name : frame.region_edit);
}

const editedRegions = (probe) => [...(probe.delete ?? []), ...(probe.normal ?? [])];

export function buildProbes(viewer, options) {
  const { find } = viewer;
  for (const holder of viewer.all("[data-slider]")) {
    const name = holder.dataset.slider;
    const input = element("input", {
      type: "range",
      id: name,
      oninput: () => viewer.edit({ [name]: input.valueAsNumber }),
    });
    const undo = element(
      "button",
      { className: "undo", title: "As recorded", onclick: () => viewer.edit({ [name]: undefined }) },
      "×",
    );
    holder.append(element("output"), undo, input);
  }
  offer(find("#rate-mode"), options.rate_modes, (mode) => viewer.edit({ rate_mode: mode }));
  offer(find("#sequence"), [["", "As recorded"], ...options.sequences], (sequence) =>
    viewer.edit({ sequence: sequence || undefined }),
  );

  const toggled = (list, item) =>
    list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
  const named = (names) => names.map((name) => [name, name]);
  const editRegions = (name, regions) => {
    viewer.kept.regionEdit = { name, models: viewer.data.models };
    viewer.edit({ delete: undefined, normal: undefined, [name]: regions.length ? regions : undefined });
  };
  offer(find("#region-edit"), options.region_edits, (name) => editRegions(name, editedRegions(viewer.probe)));
  offer(find("#regions"), named(options.regions), (region) =>
    editRegions(regionEdit(viewer), toggled(editedRegions(viewer.probe), region)),
  );
  offer(find("#leads"), named(options.leads), (lead, event) => {
    viewer.edit({ leads: event.shiftKey ? [lead] : toggled(viewer.probe.leads ?? options.leads, lead) });
  });

  const group = ([availability, label]) =>
    element(
      "optgroup",
      { label },
      ...options.definitions.map(([regions, text]) => new Option(text, `${regions} ${availability}`)),
    );
  find("#definition").replaceChildren(...options.availability.map(group));
  find("#definition").onchange = ({ target }) => {
    const [regions, availability] = target.value.split(" ");
    viewer.edit({ regions, availability });
  };
}

export function showProbes(viewer) {
  const { frame, probe, find } = viewer;
  const { options } = viewer.data;
  if (!frame?.sliders) return;
  find(".probes").disabled = Boolean(frame.refusal);
  for (const holder of viewer.all("[data-slider]")) {
    const name = holder.dataset.slider;
    const { min, max, step, recorded, unit, withheld } = frame.sliders[name];
    const value = frame.refusal ? null : (probe[name] ?? recorded);
    Object.assign(holder.querySelector("input"), {
      min,
      max,
      step,
      value: value ?? min,
      disabled: recorded === null,
    });
    show(holder.querySelector("output"), value === null ? "–" : `${value}${unit}`);
    holder.classList.toggle("moved", probe[name] !== undefined);
    holder.title = withheld ?? "";
  }
  choose(find("#rate-mode"), probe.rate_mode ?? options.rate_modes[0][0]);
  choose(find("#sequence"), probe.sequence ?? "");
  find("#sequence").classList.toggle("moved", Boolean(probe.sequence));
  choose(
    find("#definition"),
    `${probe.regions ?? options.definitions[0][0]} ${probe.availability ?? options.availability[0][0]}`,
  );
  find("#open-advanced").classList.toggle("moved", [...viewer.all("#advanced select")].some((list) => list.selectedIndex));
  choose(find("#region-edit"), regionEdit(viewer));
  find("#regions").ariaLabel = find("#region-edit").selectedOptions[0].text;
  for (const button of find("#regions").children) press(button, editedRegions(probe).includes(button.value));
  for (const [lead, button] of [...find("#leads").children].entries()) {
    button.disabled = !frame.usable[lead];
    press(button, frame.usable[lead] && (probe.leads?.includes(button.value) ?? true));
  }
  find("#pin").disabled = !frame.simulated;
  press(find("#pin"), viewer.marks.isPinned(frame.probe));
  find("#reset").disabled = !Object.keys(probe).length;
}
