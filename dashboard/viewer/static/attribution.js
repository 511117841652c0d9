// Which parts of the trace drive a score. That is slow to work out, so it is asked for apart from the frames.

import { Latest, unpack } from "./client.js";

export class Attribution {
  constructor(viewer) {
    this.viewer = viewer;
    this.answers = new Latest(
      (request) => viewer.ask("attribution", request).then(unpack),
      (answer, request) => {
        if (answer.dropped) return this.request(); // the probe moved on, and may be back
        this.last = { ...answer, request: JSON.stringify(request) };
        viewer.redraw();
      },
    );
  }

  /** The model and label that the reader chose, if the frame has that score, or else the highest score. */
  get chosen() {
    const { frame, kept } = this.viewer;
    const offered = frame?.explainable ?? [];
    const same = ({ model, label }) => model === kept.explained?.model && label === kept.explained.label;
    const { model, label } = offered.find(same) ?? offered.find(({ leading }) => leading) ?? {};
    return label === undefined ? null : { model, label };
  }

  get wanted() {
    const { frame, layers, data, kept } = this.viewer;
    const chosen = layers.attribution && !kept.check.open && this.chosen;
    return chosen ? { token: data.token, probe: frame.probe, corrections: frame.corrections, ...chosen } : null;
  }

  /** Only ever the answer for the very trace and graph that are on the sheet. */
  get current() {
    const { wanted, last, viewer } = this;
    const fits = last?.request === JSON.stringify(wanted) && (!last.shares || viewer.frame.graph_of === wanted.model);
    return fits ? last : null;
  }

  choose({ model, label }, toggles = false) {
    const { viewer, wanted } = this;
    viewer.layers.attribution = !(toggles && wanted?.model === model && wanted.label === label);
    viewer.kept.explained = { model, label };
    viewer.kept.check.open = false;
    viewer.request();
    this.request();
  }

  request() {
    if (this.wanted && !this.current?.note && !this.viewer.frames.busy) this.answers.ask(this.wanted);
  }
}
