// The viewer: it holds what the reader has chosen, asks the server for a frame, and shows that frame.
// A frame carries a trace together with its scores, so the two cannot be out of step.

import { bindActions } from "./actions.js";
import { Attribution } from "./attribution.js";
import { Camera } from "./camera.js";
import { Check } from "./check.js";
import { Latest, post, unpack } from "./client.js";
import { buildProbes, buildToolbar, showProbes, showToolbar } from "./controls.js";
import { newId, show } from "./dom.js";
import { Marks, sameProbe } from "./marks.js";
import { Outbox } from "./outbox.js";
import * as page from "./page.js";
import { fitReadout, showMarks, showReadout } from "./readout.js";
import { offerReport } from "./report.js";
import { Stage } from "./stage.js";

const PREFERENCES = "lynx-ecg sheet, version 1";
const REST_MS = 250; // attribution is slow, so it waits until the controls are at rest
const RETRY_MS = 2000;

const viewers = new WeakMap(); // by root element
const keptByKey = new Map(); // what the reader has chosen for an exam outlives a remount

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
  failure = null; // of the last request for a frame
  notice = null; // why the reader's last action did nothing
  closing = new AbortController();
  find = (selector) => this.root.querySelector(selector);
  all = (selector) => this.root.querySelectorAll(selector);
  ask = (route, request) => post(`${this.data.url}/${route}`, { token: this.data.token, ...request });

  constructor(root, data) {
    Object.assign(this, { root, data });
    if (!keptByKey.has(data.key)) keptByKey.set(data.key, { camera: new Camera() });
    this.kept = keptByKey.get(data.key);
    const stored = JSON.parse(localStorage.getItem(PREFERENCES));
    this.settings = { ...data.options.defaults, ...stored?.settings };
    this.layers = { waves: true, graph: false, ...stored?.layers, attribution: false };
    this.frames = new Latest(
      (request) => this.ask("frame", request).then(unpack),
      (frame, request) => this.receive(frame, request),
    );
    this.attribution = new Attribution(this);
    this.stage = new Stage(this);
    this.check = new Check(this);
    buildToolbar(this, data.options);
    buildProbes(this, data.options);
    bindActions(this, this.closing.signal);
    addEventListener("resize", () => this.fill(), this.closing);
    this.sizes = new ResizeObserver(() => this.request());
    this.sizes.observe(this.stage.canvas);
    // Whatever appears or goes above the viewer changes the room that is left for it.
    this.neighbours = new ResizeObserver(() => requestAnimationFrame(() => this.fill()));
    this.neighbours.observe(page.content());
  }

  close() {
    this.closing.abort();
    this.sizes.disconnect();
    this.neighbours.disconnect();
  }

  update(data, setState) {
    const { kept, root } = this;
    if (data.token !== this.data.token) this.frame = this.failure = this.notice = this.stage.drag = null;
    Object.assign(this, { data, setState });
    if (data.exam !== kept.exam) {
      Object.assign(kept, { exam: data.exam, probe: {}, page: 0, sought: null, explained: null });
      kept.check = Check.unopened();
      kept.camera.fit();
    }
    if (data.blind) Object.assign(kept, { probe: {}, check: Check.unopened() });
    this.marks = new Marks(data.marks, Outbox.connect(root, data.outbox, setState));
    if (data.command && data.command.id !== kept.command) this.obey(data.command);
    root.classList.toggle("blind", data.blind && !data.loading);
    root.classList.toggle("loading", data.loading);
    offerReport(this);
    this.showState();
    this.fill();
    this.request();
  }

  obey({ id, probe, explained }) {
    Object.assign(this.kept, { command: id, probe: probe ?? {}, explained: explained ?? this.kept.explained });
    this.kept.check.open = false;
    if (explained) this.layers.attribution = true;
    page.scrollTo(0);
  }

  fill() {
    page.fill(this.root, this.data.reserve_px);
  }

  request() {
    const { data, settings, kept, layers, check } = this;
    this.root.classList.toggle("checking", kept.check.open);
    const { width, height } = this.stage.canvas.getBoundingClientRect();
    if (!width || !height || this.closing.signal.aborted) return;
    kept.camera.canvas = [width, height];
    const request = {
      token: data.token,
      settings,
      probe: kept.check.open ? {} : kept.probe,
      page: kept.page,
      sought: kept.sought,
      aspect: width / height,
      graph: layers.graph,
      explained: layers.attribution ? (this.attribution.chosen?.model ?? 0) : null,
      pins: this.marks.pins,
      corrections: check.corrections,
      medians: kept.check.open,
      other: kept.check.open ? kept.check.other : null,
    };
    if (JSON.stringify(request) !== this.frames.wanted || !this.frame || this.failure) this.frames.ask(request);
    this.showControls();
    if (this.frames.busy) this.root.dataset.state = "busy";
    else this.redraw();
  }

  receive(frame, request) {
    if (request.token !== this.data.token) return;
    this.failure = frame.error ?? null;
    clearTimeout(this.timer);
    if (frame.error) this.timer = setTimeout(() => this.request(), RETRY_MS);
    else {
      this.frame = frame;
      if (request.sought && request.sought.id === this.kept.sought?.id) {
        Object.assign(this.kept, { sought: null, page: frame.sheet.page });
        this.settings = { ...frame.sheet.settings, display_filter: this.settings.display_filter };
      }
      this.check.receive(frame, request);
      if ((this.attribution.wanted?.model ?? request.explained) !== request.explained) this.request();
      this.timer = setTimeout(() => this.attribution.request(), REST_MS);
    }
    this.render(); // at once: waiting for an animation frame would put the picture on the screen one later
    if (this.frame && !this.closing.signal.aborted) this.announce();
  }

  /** Tell the page, once, that its slow work can start. */
  announce() {
    const { token } = this.data;
    if (this.announced !== token) this.setState("shown", token);
    this.announced = token;
  }

  redraw() {
    this.root.dataset.state = "busy";
    this.pending ??= requestAnimationFrame(() => this.render());
  }

  render() {
    const { frame, marks } = this;
    cancelAnimationFrame(this.pending);
    this.pending = null;
    const unsaved = this.data.outbox.failure && marks.outbox.failure && `Not saved yet. ${marks.outbox.failure}`;
    show(this.find("#problem"), this.failure ?? this.notice ?? frame?.problem ?? unsaved);
    if (frame && frame !== this.shown) showReadout(this);
    this.shown = frame;
    if (frame) showMarks(this);
    this.showControls();
    this.showState();
    if (frame) {
      fitReadout(this);
      (this.kept.check.open ? this.check : this.stage).draw();
    }
    this.root.dataset.state = this.frames.busy ? "busy" : this.failure ? "failed" : "settled";
  }

  showState() {
    const drawn = this.frame && this.frame === this.shown;
    this.root.classList.toggle("stale", !drawn);
    const unsaved = Boolean(this.marks.outbox.steps.length || this.kept.check.draft);
    page.tell({ drawn: drawn ? this.data.exam : "", unsaved });
  }

  showControls() {
    showToolbar(this);
    showProbes(this);
  }

  say(notice) {
    if (this.notice !== notice) this.redraw();
    this.notice = notice;
  }

  setSetting(name, value) {
    this.settings[name] = value;
    this.remember();
  }

  toggleLayer(name) {
    if (this.data.blind || (name === "graph" && !this.frame?.has_graph)) return;
    this.layers[name] = !this.layers[name];
    this.remember();
    this.attribution.request();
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
    this.kept.check.open = false;
    this.request();
  }

  edit(change) {
    this.setProbe({ ...this.probe, ...change });
  }

  inspect(lead, beat) {
    const { exam } = this.data;
    const { probe, corrections } = this.frame;
    this.setState("inspect", { id: newId(), exam, probe, corrections, lead, beat, ...this.attribution.chosen });
  }

  /** Those of the trace that is shown. One that is being dragged stands in for its stored self. */
  get calipers() {
    const moving = this.stage.drag?.caliper;
    const others = this.marks.calipersOn(this.frame).filter(({ id }) => id !== moving?.id);
    return moving ? [...others, moving] : others;
  }

  /** Go to the trace, the layout and the page on which a caliper lies. */
  seek(caliper) {
    this.kept.sought = caliper;
    this.kept.camera.fit();
    this.stage.selected = caliper.id;
    this.setProbe(caliper.probe ?? {});
  }

  togglePin(probe) {
    if (!this.marks.isPinned(probe)) this.mark("pins", null, probe);
    else if (this.marks.calipers.some((caliper) => sameProbe(caliper.probe, probe)))
      this.say("This probe stays pinned while it has calipers. Remove them first.");
    else this.mark("pins", probe, null);
  }

  mark(kind, before, after) {
    this.marks.edit(kind, before, after);
    this.showState();
    this.request();
  }
}
