// The viewer: it holds what the reader has chosen, asks the server for a frame, and shows that frame.
// A frame carries a trace together with its scores, so the two cannot be out of step.

import { bindActions } from "./actions.js";
import { Camera } from "./camera.js";
import { Latest, post, unpack } from "./client.js";
import { buildProbes, buildToolbar, showProbes, showToolbar } from "./controls.js";
import { newId } from "./dom.js";
import { Marks } from "./marks.js";
import { fitReadout, showPins, showReadout } from "./readout.js";
import { Outbox } from "./outbox.js";
import { Stage } from "./stage.js";

const PREFERENCES = "lynx-ecg sheet, version 1";
const MIN_HEIGHT_PX = 420;
const REST_MS = 250; // attribution and audits are slow, so they wait until the controls are at rest
const RETRY_MS = 2000;

const viewers = new WeakMap(); // by root element
const keptByKey = new Map(); // the zoom and the probe outlive a remount

/** Streamlit calls this after every run that changes the component's data. */
export default function mount({ parentElement, data: [data], setStateValue }) {
  const root = parentElement.querySelector(".viewer");
  if (!root?.isConnected) return; // it left the page while this module was loading
  if (!viewers.has(root)) viewers.set(root, new Viewer(root, data));
  viewers.get(root).update(data, setStateValue);
  // Streamlit also cleans up after a call that newer data has overtaken, and the viewer must outlive that.
  return () => root.isConnected || viewers.get(root).close();
}

class Viewer {
  frame = null;
  problem = null;
  closing = new AbortController();
  find = (selector) => this.root.querySelector(selector);
  all = (selector) => this.root.querySelectorAll(selector);

  constructor(root, data) {
    Object.assign(this, { root, data });
    if (!keptByKey.has(data.key)) keptByKey.set(data.key, { camera: new Camera() });
    this.kept = keptByKey.get(data.key);
    const stored = JSON.parse(localStorage.getItem(PREFERENCES));
    this.settings = { ...data.options.defaults, ...stored?.settings };
    this.layers = { waves: true, graph: false, ...stored?.layers, attribution: false };
    const send = (route) => (request) => post(`${data.url}/${route}`, request).then(unpack);
    this.frames = new Latest(send("frame"), (frame, request) => this.receive(frame, request));
    this.attributions = new Latest(send("attribution"), (answer, request) => {
      if (answer.dropped) return this.requestAttribution(); // the probe moved on, and may be back
      this.lastAttribution = { ...answer, request: JSON.stringify(request) };
      this.redraw();
    });
    this.stage = new Stage(this);
    buildToolbar(this, data.options);
    buildProbes(this, data.options);
    bindActions(this, this.closing.signal);
    addEventListener("resize", () => this.fill(), this.closing);
    this.sizes = new ResizeObserver(() => this.request());
    this.sizes.observe(this.stage.canvas);
    // Whatever appears or goes above the viewer changes the room that is left for it.
    this.neighbours = new ResizeObserver(() => requestAnimationFrame(() => this.fill()));
    this.neighbours.observe(document.querySelector("[data-testid=stMainBlockContainer]"));
  }

  close() {
    this.closing.abort();
    this.sizes.disconnect();
    this.neighbours.disconnect();
  }

  update(data, setState) {
    const { kept } = this;
    if (data.token !== this.data.token) this.frame = this.problem = this.stage.drag = null;
    Object.assign(this, { data, setState });
    if (data.exam !== kept.exam) {
      Object.assign(kept, { exam: data.exam, probe: {}, page: 0, label: null });
      kept.camera.fit();
    }
    if (data.blind) kept.probe = {};
    this.marks = new Marks(data.marks, Outbox.connect(this.root, data.outbox, setState));
    this.showSaving();
    if (data.command && data.command.id !== kept.command) this.obey(data.command);
    this.root.classList.toggle("blind", data.blind && !data.loading);
    this.root.classList.toggle("loading", data.loading);
    this.root.classList.toggle("stale", !this.frame);
    if (!this.frame) document.documentElement.dataset.drawn = "";
    this.find("#report").hidden = !data.report;
    this.fill();
    this.request();
  }

  obey({ id, probe, attribution }) {
    Object.assign(this.kept, { command: id, probe: probe ?? {}, label: attribution ?? this.kept.label });
    if (attribution) this.layers.attribution = true;
    this.scrollTo(0);
  }

  scrollTo(top) {
    document.querySelector("[data-testid=stMain]").scrollTo({ top, behavior: "smooth" });
  }

  scrolledPx() {
    return document.querySelector("[data-testid=stMain]").scrollTop;
  }

  /** Take the rest of the window's height. */
  fill() {
    const top = this.root.getBoundingClientRect().top + this.scrolledPx();
    this.root.style.height = `${Math.max(MIN_HEIGHT_PX, Math.floor(innerHeight - top - this.data.reserve_px - 8))}px`;
  }

  request() {
    const { width, height } = this.stage.canvas.getBoundingClientRect();
    if (!width || !height || this.closing.signal.aborted) return;
    const { data, settings, kept, layers } = this;
    const nodes = layers.graph || layers.attribution;
    kept.camera.canvas = [width, height];
    const request = {
      token: data.token,
      settings,
      probe: kept.probe,
      page: kept.page,
      nodes,
      pins: this.marks.pins,
      aspect: width / height,
    };
    if (JSON.stringify(request) !== this.frames.wanted || !this.frame || this.problem)
      this.frames.ask(request);
    this.showControls();
    if (this.frames.busy) this.root.dataset.state = "busy";
    else this.redraw();
  }

  receive(frame, request) {
    if (request.token !== this.data.token) return;
    this.problem = frame.error ?? frame.infeasible ?? null;
    this.failed = Boolean(frame.error);
    clearTimeout(this.timer);
    if (frame.error) this.timer = setTimeout(() => this.request(), RETRY_MS);
    else {
      this.frame = frame;
      this.timer = setTimeout(() => this.rest(), REST_MS);
    }
    this.redraw();
  }

  rest() {
    if (!this.frame || this.closing.signal.aborted) return;
    this.announce();
    this.requestAttribution();
  }

  /** Tell the page, once, that its slow work can start. */
  announce() {
    const { token } = this.data;
    if (this.announced !== token) this.setState("shown", token);
    this.announced = token;
  }

  redraw() {
    this.root.dataset.state = "busy";
    this.pending ??= requestAnimationFrame(() => {
      this.pending = null;
      this.render();
    });
  }

  render() {
    const { frame, root } = this;
    const problem = this.problem ?? (this.data.outbox.failure && `Not saved yet. ${this.marks.outbox.failure}`);
    Object.assign(this.find("#problem"), { hidden: !problem, textContent: problem });
    if (frame && frame !== this.shown) {
      showReadout(this);
      showPins(this);
      fitReadout(this);
      this.shown = frame;
    }
    if (frame) this.stage.draw();
    this.showControls();
    root.classList.toggle("stale", !frame);
    document.documentElement.dataset.drawn = frame ? this.data.exam : "";
    root.dataset.state = this.frames.busy ? "busy" : this.failed ? "failed" : "settled";
  }

  /** The read form counts these marks as part of its read, and cannot see into this component. */
  showSaving() {
    document.documentElement.toggleAttribute("data-unsaved-marks", this.marks.outbox.steps.length > 0);
  }

  showControls() {
    showToolbar(this);
    showProbes(this);
  }

  setSetting(name, value) {
    this.settings[name] = value;
    this.remember();
  }

  toggleLayer(name) {
    if (this.data.blind) return;
    this.layers[name] = !this.layers[name];
    this.remember();
    this.requestAttribution();
  }

  remember() {
    localStorage.setItem(PREFERENCES, JSON.stringify({ settings: this.settings, layers: this.layers }));
    this.request();
  }

  turnPage(step) {
    this.kept.page = this.frame.sheet.page + step;
    this.request();
  }

  get probe() {
    return this.kept.probe;
  }

  setProbe(probe) {
    this.kept.probe = JSON.parse(JSON.stringify(probe)); // without the parts that were set to undefined
    this.request();
  }

  edit(change) {
    this.setProbe({ ...this.probe, ...change });
  }

  /** The label whose attribution is switched on, if the frame has scores to explain. */
  get explained() {
    return this.layers.attribution && this.frame?.leading ? (this.kept.label ?? this.frame.leading) : null;
  }

  explain(label, toggles = false) {
    this.layers.attribution = !(toggles && this.explained === label);
    this.kept.label = label;
    this.request();
    this.requestAttribution();
  }

  get attributionRequest() {
    return this.explained && { token: this.data.token, probe: this.frame.probe, label: this.explained };
  }

  /** Only ever the attribution of the very graph that is on the sheet. */
  get attribution() {
    const current =
      this.frame?.node_s && this.lastAttribution?.request === JSON.stringify(this.attributionRequest);
    return current ? this.lastAttribution : null;
  }

  requestAttribution() {
    if (this.explained && !this.attribution?.shares && !this.frames.busy)
      this.attributions.ask(this.attributionRequest);
  }

  inspect(lead, beat) {
    const label = this.explained ?? this.kept.label ?? this.frame.leading;
    this.announce(); // any later, and the rerun that it causes would close the inspector
    this.setState("inspect", {
      id: newId(),
      exam: this.data.exam,
      probe: this.frame.probe,
      lead,
      beat,
      label,
    });
  }

  /** Those of the trace that is shown. One that is being dragged stands in for its stored self. */
  get calipers() {
    const moving = this.stage.drag?.caliper;
    const others = this.marks.calipersOn(this.frame).filter(({ id }) => id !== moving?.id);
    return moving ? [...others, moving] : others;
  }

  togglePin(probe) {
    this.mark("pins", ...(this.marks.isPinned(probe) ? [probe, null] : [null, probe]));
  }

  mark(kind, before, after) {
    this.marks.edit(kind, before, after);
    this.showSaving();
    this.request();
  }
}
