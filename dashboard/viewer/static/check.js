// The median beats, where a reader checks and corrects what was measured, or lays another exam over it.

import { Latest } from "./client.js";
import { clamp, element, press, show } from "./dom.js";
import { paintLeads, paintStrip, paintSuperimposed } from "./medians.js";

const NUDGE_MS = { ArrowLeft: -2, ArrowRight: 2 };
const LEAST_DRAG_PX = 2;
const TALLER = [1, 2, 4];

export class Check {
  /** A correction is a `draft` until the server has made a frame of it: one that it refuses is never saved. */
  static unopened() {
    return { open: false, other: null, lead: null, taller: 0, picked_s: null, draft: null, history: [] };
  }

  constructor(viewer) {
    const { find, data } = (this.viewer = viewer);
    this.handles = data.options.boundaries.map(([name, title]) => this.handle(name, title));
    find("#superimposed").append(...this.handles);
    const choose = (lead) => this.change({ lead: this.state.lead === lead ? null : lead });
    const leadButton = (name, lead) =>
      element("button", { ariaLabel: `Enlarge ${name}`, onclick: () => choose(lead) }, element("canvas"));
    find("#each-lead").append(...data.options.leads.map(leadButton));
    find("#beats canvas").onclick = ({ offsetX }) => this.change({ picked_s: this.strip.seconds(offsetX) });

    const listed = find("#others ul");
    const offer = (other) =>
      element("li", {}, element("button", { className: "link", onclick: () => this.compare(other) }, other.name));
    const search = new Latest(
      (request) => viewer.ask("others", request).then((response) => response.json()),
      ({ exams = [], note, error }) => {
        listed.replaceChildren(...exams.map(offer));
        show(find("#others p"), error ?? note);
      },
    );
    find("#others input").oninput = find("#others").ontoggle = () => search.ask({ text: find("#others input").value });
  }

  get state() {
    return this.viewer.kept.check;
  }

  get corrections() {
    return this.state.draft ?? this.viewer.marks.corrections;
  }

  change(state) {
    Object.assign(this.state, state);
    this.viewer.request();
  }

  toggle() {
    if (!this.viewer.data.blind) this.change({ open: !this.state.open, picked_s: null });
  }

  stretch() {
    this.change({ taller: (this.state.taller + 1) % TALLER.length });
  }

  compare(other) {
    this.viewer.find("#others").hidePopover();
    this.change({ other });
  }

  propose(draft) {
    this.change({ draft, picked_s: null });
    this.viewer.showState();
  }

  move(name, ms) {
    this.propose({ ...this.corrections, boundaries_ms: { ...this.corrections.boundaries_ms, [name]: ms } });
  }

  receive(frame, request) {
    const { state, viewer } = this;
    if (!state.draft || JSON.stringify(state.draft) !== JSON.stringify(request.corrections)) return;
    state.draft = null;
    if (frame.rejected) {
      viewer.frame = viewer.shown;
      viewer.say(`Nothing was changed. ${frame.rejected}`);
      return viewer.request();
    }
    state.history.push([viewer.marks.corrections, frame.corrections]);
    viewer.mark("corrections", ...state.history.at(-1));
  }

  undo() {
    const { draft, history, open } = this.state;
    if (draft) this.change({ draft: null });
    else if (open && history.length) this.viewer.mark("corrections", ...history.pop().toReversed());
  }

  /** Where the reader has it at this moment, which may be ahead of the frame. */
  position(name) {
    if (this.held?.name === name) return this.held.ms;
    const drafted = this.state.draft?.boundaries_ms?.[name];
    return drafted === undefined ? this.viewer.frame.medians.boundaries[name].ms : drafted;
  }

  handle(name, title) {
    const handle = element("div", { className: "handle", role: "slider", tabIndex: 0, ariaLabel: title });
    handle.dataset.boundary = name;
    handle.append(element("span"));
    const limits = () => this.viewer.frame.medians.boundaries[name];
    const shifted = (from, by) => clamp(Math.round((from ?? limits().usual_ms) + by), limits().low, limits().high);
    handle.onpointerdown = ({ pointerId, clientX }) => {
      handle.setPointerCapture(pointerId);
      this.held = { name, ms: this.position(name), from: this.position(name), x: clientX };
    };
    handle.onpointermove = ({ clientX }) => {
      const { held } = this;
      if (!held || (held.ms === held.from && Math.abs(clientX - held.x) < LEAST_DRAG_PX)) return;
      held.ms = shifted(held.from, (clientX - held.x) / this.plot.pxPerMs);
      this.viewer.redraw();
    };
    handle.onpointerup = handle.onpointercancel = ({ type }) => {
      const { held } = this;
      this.held = null;
      if (type === "pointerup" && held && held.ms !== held.from) this.move(name, held.ms);
      else this.viewer.redraw();
    };
    handle.onkeydown = ({ key }) => NUDGE_MS[key] && this.move(name, shifted(this.position(name), NUDGE_MS[key]));
    return handle;
  }

  draw() {
    const { viewer, state } = this;
    const { frame, find, data } = viewer;
    find("#check").classList.toggle("waiting", !frame.beats);
    if (!frame.beats) return;
    const { style } = viewer.stage;
    find("#undo").disabled = !state.history.length && !state.draft;
    find("#uncorrect").disabled = !Object.keys(this.corrections).length;
    find("#compare").hidden = !data.has_others;
    show(find("#compared"), state.other && `${state.other.name} ×`);
    show(find("#no-medians"), frame.medians ? null : "No beat could be measured, so there is no median beat.");
    find("#taller").textContent = `Height ×${TALLER[state.taller]}`;
    find("#medians").hidden = !frame.medians;
    find("#no-p").disabled = !frame.medians || this.position("p_onset") === null;
    if (frame.medians) this.drawMedians(style);
    const lead = state.lead ?? frame.beats_lead;
    this.strip = paintStrip(find("#beats canvas"), frame, lead, data.options.leads[lead], state.picked_s, style);
    this.drawBeats();
  }

  drawMedians(style) {
    const { frame, find, data } = this.viewer;
    const { lead, taller } = this.state;
    const positions = Object.fromEntries(data.options.boundaries.map(([name]) => [name, this.position(name)]));
    const drawing = { frame, positions, style, names: data.options.leads };
    this.plot = paintSuperimposed(find("#superimposed canvas"), drawing, lead, TALLER[taller]);
    paintLeads(this.viewer.all("#each-lead canvas"), drawing);
    for (const [k, button] of [...find("#each-lead").children].entries()) press(button, k === lead);
    for (const [k, handle] of this.handles.entries()) {
      const ms = positions[handle.dataset.boundary];
      const { usual_ms, corrected, low, high } = frame.medians.boundaries[handle.dataset.boundary];
      Object.assign(handle, { ariaValueNow: ms, ariaValueMin: low, ariaValueMax: high });
      const x = this.plot.x(ms ?? usual_ms);
      Object.assign(handle.style, { left: `${x}px`, bottom: `${this.plot.footPx}px` });
      handle.classList.toggle("absent", ms === null);
      handle.classList.toggle("corrected", corrected);
      handle.firstChild.textContent = handle.ariaLabel + (ms === null ? "?" : corrected ? " ✎" : "");
      // The names point away from the QRS, as far as they stay on the paper.
      const { offsetWidth, style: name } = handle.firstChild;
      name.translate = `${clamp(k < 2 ? -offsetWidth : 0, -x, this.plot.width - x - offsetWidth)}px`;
      handle.title = ms === null ? "Not measured. Drag it to where you see it." : "Drag, or use the arrow keys";
    }
  }

  drawBeats() {
    const { frame, find } = this.viewer;
    const { picked_s, draft } = this.state;
    const picked = frame.beats.find(({ time_s }) => picked_s !== null && Math.abs(time_s - picked_s) <= frame.same_beat_s);
    const button = (beat) => {
      const onclick = () => this.change({ picked_s: beat.time_s });
      const node = element("button", { className: beat.state, title: beat.text, ariaLabel: beat.text, onclick }, beat.sign);
      node.style.left = `${this.strip.x(beat.time_s)}px`;
      press(node, beat === picked);
      return node;
    };
    // Rebuilt only when they change, or a button would lose the focus, or vanish under a finger.
    const drawn = JSON.stringify([frame.beats, picked_s, draft, this.strip.x(1)]);
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    find("#beat-buttons").replaceChildren(...frame.beats.map(button));
    const added = { ...this.corrections, added_s: [...(this.corrections.added_s ?? []), picked_s] };
    const actions = picked?.actions ?? (picked_s === null ? [] : [["Add a beat here", added]]);
    const act = ([text, corrections]) =>
      element("button", { disabled: Boolean(draft), onclick: () => this.propose(corrections) }, text);
    const text = picked?.text ?? (picked_s === null ? frame.beats_summary : `At ${picked_s.toFixed(2)} s`);
    find("#beat-tools").replaceChildren(element("span", {}, text), ...actions.map(act));
  }
}
