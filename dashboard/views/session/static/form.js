// Draws the read form and takes its input. What a step means, and whether it is allowed, is decided in Python.

const RESEND_MS = 1500;
const OVERDUE_MS = 5000;
const TYPING_PAUSE_MS = 400;

// Unacknowledged steps by seat. They outlive the form, which an error on the page unmounts.
const outboxes = new Map();
let latest; // the form that was mounted last

const same = (a, b) => canonical(a) === canonical(b);
const canonical = (value) =>
  JSON.stringify(value, (_, part) => (part?.constructor === Object ? Object.entries(part).sort() : part));

class Form {
  constructor(root) {
    this.root = root;
    this.cards = new Cards(this);
    this.part = Object.fromEntries([...root.querySelectorAll("[id]")].map((node) => [node.id, node]));
    const { note, reason, unreadable, leave, next, previous, primary, secondary } = this.part;
    for (const button of [leave, next, previous]) button.onclick = () => this.send(button.id);
    unreadable.onclick = () => this.edit((read) => (read.unreadable = !read.unreadable));
    primary.onclick = () => this.actions().primary.run();
    secondary.onclick = () => this.actions().secondary.run();
    note.oninput = () => {
      this.read.note = note.value;
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.flush(), TYPING_PAUSE_MS);
      this.drawFooter();
    };
    note.onblur = () => this.flush();
    reason.oninput = () => this.drawFooter();
  }

  get outbox() {
    if (!outboxes.has(this.data.seat)) outboxes.set(this.data.seat, []);
    return outboxes.get(this.data.seat);
  }

  // Keys pressed while a commit or a move is under way would land on an exam that has not been seen.
  get busy() {
    return this.outbox.some((step) => step.kind !== "edit");
  }

  get locked() {
    return this.busy || (this.data.stage === "signed" && !this.amending);
  }

  get marksUnsaved() {
    return document.documentElement.hasAttribute("data-unsaved-marks");
  }

  get unsaved() {
    return this.outbox.length > 0 || this.marksUnsaved || !same(this.read, this.sent);
  }

  update(data, setStateValue) {
    const moved = this.data?.seat !== data.seat || this.data.number !== data.number;
    if (moved && this.data) this.flush();
    const newlySigned = !moved && !same(this.data.signed, data.signed);
    if (moved)
      this.justSigned = this.data?.seat === data.seat && this.outbox.find((step) => step.kind.endsWith("sign"))?.number;
    Object.assign(this, { data, setStateValue });
    outboxes.set(
      data.seat,
      this.outbox.filter((step) => !data.acknowledged.includes(step.id)),
    );
    const edit = this.outbox.findLast((step) => step.kind === "edit" && step.number === data.number);
    if (moved || same(this.read, this.sent)) {
      this.sent = edit?.after ?? data.draft;
      this.read = structuredClone(this.sent);
    }
    if (moved) document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
    if (moved || newlySigned) [this.amending, this.part.reason.value] = [false, ""];
    if (data.signed && !same(this.read, data.signed)) this.amending = true;
    this.draw();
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
    this.post({ kind: "edit", before, after: this.sent });
  }

  send(kind, details) {
    if (this.busy) return;
    this.flush();
    this.post({ kind, shown: this.sent, model: this.data.model, ...details });
    this.draw();
  }

  post(step) {
    const id = crypto.getRandomValues(new Uint32Array(3)).join("-");
    this.outbox.push({ id, number: this.data.number, at: Date.now(), ...step });
    this.transmit();
  }

  transmit() {
    // A read is frozen or left only once the viewer's calipers and pins are in it; the next tick tries again.
    const steps = this.outbox.filter((step) => step.kind === "edit" || !this.marksUnsaved);
    this.transmitted = steps.length < this.outbox.length ? 0 : Date.now();
    if (steps.length) this.setStateValue("outbox", { seat: this.data.seat, steps, attempt: Date.now() });
  }

  tick() {
    if (this.outbox.length && !(Date.now() - this.transmitted < RESEND_MS)) this.transmit();
    this.drawFooter();
  }

  actions() {
    const { stage, adjudicating, scored, signed } = this.data;
    const sending = (label, key, kind) => ({ label, key, run: () => this.send(kind) });
    if (stage === "blind") {
      const secondary = sending("Sign if the model agrees", "S", "commit_and_sign");
      return { primary: sending("Commit and reveal", "Enter", "commit"), secondary };
    }
    if (stage === "open") {
      const adopt = (read) => this.data.labels.forEach((label) => (read.verdicts[label.key] = label.model));
      const secondary = scored &&
        !adjudicating && { label: "Take the model's calls", key: "A", run: () => this.edit(adopt) };
      return { primary: sending("Sign and go on", "Enter", "sign"), secondary };
    }
    const amend = (on) => {
      this.edit((read) => Object.assign(read, structuredClone(signed)));
      this.amending = on;
      this.draw();
    };
    if (!this.amending) {
      return {
        primary: sending("Next unsigned exam", "Enter", "unsigned"),
        secondary: { label: "Amend", run: () => amend(true) },
      };
    }
    const reason = this.part.reason.value.trim();
    const run = () => (reason ? this.send("amend", { reason }) : this.part.reason.focus());
    return {
      primary: { label: "Sign the amendment", key: "Enter", run },
      secondary: { label: "Discard changes", run: () => amend(false) },
    };
  }

  press(event) {
    const target = event.composedPath()[0];
    if (event.key === "Tab") this.tabbed = true;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (target.matches("input, textarea, select, [contenteditable]")) {
      const ours = [this.part.note, this.part.reason].includes(target);
      if (!ours || !["Enter", "Escape"].includes(event.key) || event.shiftKey) return;
      event.preventDefault();
      target.blur();
      if (target === this.part.reason && event.key === "Enter") this.actions().primary.run();
      return;
    }
    // Enter belongs to a control that was reached with Tab, but not to one that was merely clicked last.
    if (target.closest("[role=dialog]") || (event.key === "Enter" && this.tabbed && target !== document.body)) return;
    const run = this.shortcut(event);
    if (!run) return;
    event.preventDefault();
    if (!event.repeat) run(); // a key that is held down must not sign exam after exam
  }

  shortcut({ key, code, shiftKey }) {
    const marked = this.data.digits[code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] - 1];
    const verdict = shiftKey ? "unsure" : "present";
    const toggle = ({ verdicts }) => {
      const again = marked.every((label) => verdicts[label] === verdict);
      for (const label of marked) verdicts[label] = again ? "absent" : verdict;
    };
    if (marked) return () => this.edit(toggle);
    const action = Object.values(this.actions()).find((one) => one && one.key?.toLowerCase() === key.toLowerCase());
    const called = this.data.labels.filter((one) => one.model === "present");
    const keys = {
      y: () => this.edit(({ reasons }) => called.forEach((one) => (reasons[one.key] = "right"))),
      u: () => this.part.unreadable.click(),
      n: () => this.part.note.focus(),
      j: () => this.send("next"),
      k: () => this.send("previous"),
    };
    return action?.run ?? keys[key.toLowerCase()];
  }

  draw() {
    const { data, part } = this;
    const form = this.root.querySelector(".form");
    Object.assign(form.dataset, { stage: data.stage, exam: data.number });
    form.style.height = `${data.height}px`;
    form.classList.toggle("logged-in", data.logged_in);
    form.classList.toggle("unreadable", this.read.unreadable);
    for (const name of ["title", "reader", "progress"]) part[name].textContent = data[name];
    [part.stage.textContent, part.hint.textContent] = this.guidance();
    this.cards.draw();
    if (part.note.value !== this.read.note) part.note.value = this.read.note;
    part.note.maxLength = part.reason.maxLength = data.max_note;
    part.note.disabled = part.unreadable.disabled = this.locked;
    part.unreadable.ariaPressed = this.read.unreadable;
    part.reason.hidden = !this.amending;
    this.drawFooter();
  }

  guidance() {
    const { stage, adjudicating, scored, flagged, labels } = this.data;
    if (stage === "blind")
      return ["Blind first read", "1-6: a finding. 7, 8: AV block with RBBB, LBBB. With Shift: unsure."];
    if (this.amending) return ["Amending", "The signed read stays on record."];
    if (stage === "signed") return ["Signed", "The reads and the report are below."];
    if (adjudicating) return ["Adjudication", "Give your verdicts, then class each error."];
    if (!scored) return ["Final read", "The model could not score this exam."];
    const agreed = labels.every((label) => !this.cards.differs(label)) && !this.read.unreadable;
    return [
      "Final read",
      `${agreed ? "The model agrees with you." : "You and the model differ."} ${flagged ? "Mind the flag or caution. " : ""}Its audit is below.`,
    ];
  }

  failure() {
    this.marksSince = this.marksUnsaved ? (this.marksSince ?? Date.now()) : undefined;
    const overdue = (since) => Date.now() - since > OVERDUE_MS;
    if (this.outbox.length && this.data.failure) return this.data.failure;
    if (overdue(this.marksSince)) return "The calipers and pins have not been stored.";
    return overdue(this.outbox[0]?.at) ? "The server is not answering." : "";
  }

  drawFooter() {
    const { saving, remark } = this.part;
    for (const [name, action] of Object.entries(this.actions())) {
      const button = this.part[name];
      Object.assign(button, { hidden: !action, disabled: this.busy });
      if (action && button.dataset.label !== action.label) {
        button.dataset.label = action.label;
        button.replaceChildren(`${action.label} `, action.key ? element("kbd", {}, action.key) : "");
      }
    }
    const failure = this.failure();
    const touched = this.data.touched || this.data.stage === "signed";
    const untouched = this.justSigned ? `Exam ${this.justSigned} signed` : "";
    saving.textContent = failure ? "Not saved" : this.unsaved ? "Saving…" : touched ? "Saved" : untouched;
    saving.classList.toggle("failed", Boolean(failure));
    const message = failure
      ? `${failure} Keep this tab open: your entries are saved as soon as they can be.`
      : this.data.remark;
    if (remark.textContent !== message) remark.textContent = message;
    remark.hidden = !message;
  }
}

// Streamlit may call a mount's clean-up while the form stays on the page, so these listeners are for good.
const whileShown = (listener) => (event) => latest?.root.isConnected && listener(latest, event);
addEventListener("keydown", whileShown((form, event) => form.press(event)));
addEventListener("pointerdown", whileShown((form) => (form.tabbed = false)));
addEventListener("beforeunload", whileShown((form, event) => form.unsaved && event.preventDefault()));
setInterval(whileShown((form) => form.tick()), RESEND_MS / 3);

export default function ({ parentElement, data, setStateValue }) {
  if (!parentElement.isConnected) return;
  if (latest?.root !== parentElement) latest = new Form(parentElement);
  latest.update(data, setStateValue);
}
