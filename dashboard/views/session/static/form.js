// Draws the read form and takes its input. What a step means, and whether it is allowed, is decided in Python.

const TICK_MS = 500;
const OVERDUE_MS = 5000;
const TYPING_PAUSE_MS = 400;
const GAP_PX = 10; // between the viewer and the form
const MOVES = ["leave", "next", "previous", "unsigned"];

const html = document.documentElement;
const PAGE_LOAD = performance.timeOrigin;
let latest; // the form that was mounted last

const same = (a, b) => canonical(a) === canonical(b);
const canonical = (value) =>
  JSON.stringify(value, (_, part) => (part instanceof Object && !Array.isArray(part) ? Object.entries(part).sort() : part));

class Form {
  constructor(root) {
    Object.assign(this, { root, cards: new Cards(this), keyboard: new Keyboard(this) });
    this.part = Object.fromEntries([...root.querySelectorAll("[id]")].map((node) => [node.id, node]));
    this.part.form = root.querySelector(".form");
    const { note, reason, unreadable, urgent, more, heed, leave, next, previous, primary, secondary } = this.part;
    for (const button of [leave, next, previous]) button.onclick = () => this.send(button.id);
    unreadable.onclick = () => this.edit(toggleUnreadable);
    urgent.onclick = () => this.edit((read) => (read.urgent = !read.urgent));
    more.onclick = () => this.set({ choosingFindings: !this.choosingFindings });
    heed.onclick = () => this.set({ heededBasis: this.data.basis });
    primary.onclick = () => this.actions().primary.run();
    secondary.onclick = () => this.actions().secondary.run();
    for (const field of [note, reason]) {
      field.onblur = () => this.flush();
      field.oninput = () => {
        this.read[field.id] = field.value.toWellFormed();
        clearTimeout(this.typing);
        this.typing = setTimeout(() => this.flush(), TYPING_PAUSE_MS);
        this.drawFooter();
      };
    }
    new ResizeObserver(() => this.reserveRoom()).observe(this.part.form);
  }

  // Keys pressed while a commit or a move is under way would land on an exam that has not been seen.
  get busy() {
    return this.outbox.steps.some((step) => step.kind !== "edit");
  }

  get amending() {
    const { signed, unsigned_changes } = this.data;
    return Boolean(signed) && (this.askedToAmend || unsigned_changes || !same(this.read, signed));
  }

  get locked() {
    return this.busy || (this.data.stage === "signed" && !this.amending);
  }

  /** Until the viewer has drawn this exam, it shows the last one, or nothing. */
  get traceDrawn() {
    return html.dataset.drawn === this.data.place;
  }

  get marksUnsaved() {
    return html.hasAttribute("data-unsaved-marks");
  }

  get mustHeed() {
    const { stage, urgent_alerts, basis } = this.data;
    return stage === "open" && urgent_alerts !== "" && this.heededBasis !== basis && !this.read.urgent;
  }

  update(data, setStateValue) {
    const moved = this.data?.place !== data.place;
    if (moved && this.data) this.flush();
    if (moved) {
      const steps = this.data?.outbox.address === data.outbox.address ? this.outbox.steps : [];
      this.justSigned = steps.find((step) => step.kind.endsWith("sign"))?.number;
      document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
    }
    if (moved || this.data.signatures !== data.signatures)
      Object.assign(this, { askedToAmend: false, choosingFindings: false, heededBasis: null, askedToHeed: false });
    this.data = data;
    this.outbox = Outbox.connect(this.part.form, data.outbox, setStateValue);
    // A signature that led away from the form was never acknowledged. After a reload it must not lead away again.
    for (const step of this.outbox.steps) step.goes_on &&= step.load === PAGE_LOAD;
    // A read is frozen or left only once the viewer's marks are in it.
    this.outbox.waits = (step) => step.kind !== "edit" && this.marksUnsaved;
    if (moved || same(this.read, this.sent)) {
      const edit = this.outbox.steps.findLast((step) => step.kind === "edit" && step.number === data.number);
      this.sent = edit?.after ?? data.draft;
      this.read = structuredClone(this.sent);
    }
    this.draw();
  }

  set(state) {
    Object.assign(this, state).draw();
  }

  edit(change) {
    if (this.locked) return;
    change(this.read);
    this.flush();
    this.draw();
  }

  flush() {
    if (same(this.read, this.sent)) return;
    const before = this.sent;
    this.sent = structuredClone(this.read);
    this.outbox.post({ kind: "edit", number: this.data.number, before, after: this.sent });
  }

  send(kind) {
    const fleeting = MOVES.includes(kind);
    if (this.busy || !(fleeting || this.traceDrawn)) return;
    this.flush();
    const { number, basis } = this.data;
    const signing = { basis, shown: this.sent, heeded: !this.mustHeed, goes_on: kind !== "amend", load: PAGE_LOAD };
    this.outbox.post({ kind, number, fleeting, ...signing });
    this.draw();
  }

  actions() {
    const { stage, adjudicating, scored, labels } = this.data;
    const sending = (label, key, kind) => ({ label, key, run: () => this.send(kind) });
    if (stage === "blind") {
      const secondary = sending("Sign if the model agrees", "S", "commit_and_sign");
      return { primary: sending("Commit and reveal", "Enter", "commit"), secondary };
    }
    if (stage === "open") {
      const adopt = (read) => labels.forEach((label) => label.model && mark(read, label.key, label.model));
      const taking = { label: "Take the model's calls", key: "A", run: () => this.edit(adopt) };
      const run = () => {
        if (!this.mustHeed) return this.send("sign");
        this.set({ askedToHeed: true });
        this.part.heeding.scrollIntoView({ block: "nearest" });
      };
      return { primary: { label: "Sign and go on", key: "Enter", run }, secondary: scored && !adjudicating && taking };
    }
    if (!this.amending) {
      const secondary = { label: "Amend", run: () => this.set({ askedToAmend: true }) };
      return { primary: sending("Next unsigned exam", "Enter", "unsigned"), secondary };
    }
    const run = () => (this.read.reason.trim() ? this.send("amend") : this.part.reason.focus());
    const discard = () => {
      this.askedToAmend = false;
      this.send("discard");
    };
    return {
      primary: { label: "Sign the amendment", key: "Enter", run },
      secondary: { label: "Discard changes", run: discard },
    };
  }

  draw() {
    const { data, part, read } = this;
    Object.assign(part.form.dataset, { stage: data.stage, exam: data.number });
    part.form.classList.toggle("unreadable", read.unreadable);
    part.title.textContent = data.title;
    const reader = element("span", { title: data.reader }, data.reader);
    part.progress.replaceChildren(reader, element("b", {}, data.progress));
    [part.stage.textContent, part.hint.textContent] = this.guidance();

    part.heeding.hidden = !this.mustHeed;
    part.suspected.textContent = `Urgent alert: ${data.urgent_alerts}. Say that you have seen this, or mark the read urgent, before you sign.`;
    part.heed.classList.toggle("asked", this.askedToHeed);
    this.cards.draw();

    const also = data.other_findings.filter(([code]) => read.other.includes(code)).map(([, name]) => name);
    part.also.textContent = also.length ? `Also: ${also.join(", ")}` : "What else?";
    part.more.classList.toggle("filled", also.length > 0);
    part.more.ariaExpanded = this.choosingFindings;
    part.findings.hidden = !this.choosingFindings;
    for (const name of ["unreadable", "urgent"]) part[name].ariaPressed = read[name];
    for (const name of ["note", "reason"]) {
      if (part[name].value !== read[name]) part[name].value = read[name];
      part[name].maxLength = data.max_note;
    }
    for (const name of ["note", "reason", "unreadable", "urgent", "more"]) part[name].disabled = this.locked;
    part.reason.hidden = !this.amending;
    this.drawFooter();
  }

  guidance() {
    const { stage, adjudicating, scored, flagged, labels, key_help } = this.data;
    if (stage === "blind") return ["Blind first read", key_help];
    if (this.amending) return ["Amending", "Your changes are not signed yet. The signed read stays on record."];
    if (stage === "signed") return ["Signed", "The reads and the report are below."];
    if (adjudicating) return ["Adjudication", "Give your verdicts, then class each error."];
    if (!scored) return ["Final read", "The model could not score this exam."];
    const differs = this.read.unreadable || labels.some((label) => this.cards.differs(label));
    const withheld = labels.some((label) => label.withheld) && "An alert withholds a call of the model.";
    const agreement = differs ? "You and the model differ." : withheld || "The model agrees with you.";
    return ["Final read", `${agreement} ${flagged ? "Mind the flag or caution. " : ""}Its audit is below.`];
  }

  failure() {
    this.marksSince = this.marksUnsaved ? (this.marksSince ?? Date.now()) : undefined;
    const marksOverdue = Date.now() - this.marksSince > OVERDUE_MS;
    return marksOverdue ? "The marks on the trace have not been stored." : this.outbox.failure;
  }

  drawFooter() {
    const { saving, remark } = this.part;
    for (const [name, action] of Object.entries(this.actions())) {
      const button = Object.assign(this.part[name], { hidden: !action, disabled: this.busy || !this.traceDrawn });
      if (action && button.dataset.label !== action.label) {
        button.dataset.label = action.label;
        button.replaceChildren(`${action.label} `, action.key ? element("kbd", {}, action.key) : "");
      }
    }
    const failure = this.failure();
    const unsaved = this.outbox.steps.length || this.marksUnsaved || !same(this.read, this.sent);
    const saved = this.amending ? "Saved, not signed" : "Saved";
    const untouched = this.justSigned ? `Exam ${this.justSigned} signed` : "";
    saving.textContent = failure ? "Not saved" : unsaved ? "Saving…" : this.data.touched ? saved : untouched;
    saving.classList.toggle("failed", Boolean(failure));
    const message =
      (failure && `${failure} Keep this tab open: your entries are saved as soon as they can be.`) ||
      this.data.remark ||
      this.data.unsettled;
    if (remark.textContent !== message) remark.textContent = message;
    remark.hidden = !message;
  }

  /** The viewer takes the rest of the window. */
  reserveRoom() {
    const container = document.querySelector(".st-key-session_reading"); // it can go before the form does
    if (!container || !this.part.form.offsetHeight) return;
    const above = getComputedStyle(container).flexDirection === "column-reverse";
    html.style.setProperty("--reserve-px", above ? 1 : this.part.form.offsetHeight + GAP_PX);
    dispatchEvent(new Event("resize"));
  }
}

// Streamlit may call a mount's clean-up while the form stays on the page, so these listeners are for good.
const whileShown = (listener) => (event) => latest?.root.isConnected && listener(latest, event);
const refresh = whileShown((form) => form.drawFooter());
addEventListener("keydown", whileShown((form, event) => form.keyboard.press(event)), { capture: true });
addEventListener("beforeunload", whileShown((form) => form.flush()), { capture: true });
new MutationObserver(refresh).observe(html, { attributeFilter: ["data-drawn", "data-unsaved-marks"] });
setInterval(refresh, TICK_MS);

export default function ({ parentElement, data, setStateValue }) {
  if (!parentElement.isConnected) return;
  if (latest?.root !== parentElement) latest = new Form(parentElement);
  latest.update(data, setStateValue);
}
