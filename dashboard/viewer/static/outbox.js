// Sends a reader's steps again and again until outbox.py acknowledges them. They outlive a remount and a reload.

const RESEND_MS = 1500;
const OVERDUE_MS = 5000;
const TICK_MS = 250;

const byAddress = new Map();
const byElement = new Map(); // a component sends for one address at a time

export class Outbox {
  /** Call with every update of a component. `reply` is `Outbox.reply()` of outbox.py. */
  static connect(element, { address, acknowledged, failure }, setStateValue) {
    if (!byAddress.has(address)) byAddress.set(address, new Outbox(address));
    const outbox = Object.assign(byAddress.get(address), { setStateValue, refusal: failure });
    byElement.set(element, outbox);
    outbox.keep(outbox.steps.filter((step) => !acknowledged.includes(step.id)));
    return outbox;
  }

  /** A component may replace this. A step for which it holds stays here, and so do those after it. */
  waits = () => false;
  sentAt = 0;

  constructor(address) {
    this.address = address;
    this.storageKey = `lynx-ecg outbox ${address}`;
    const stored = JSON.parse(sessionStorage.getItem(this.storageKey)) ?? [];
    this.steps = stored.map((step) => ({ ...step, at: Date.now() }));
  }

  /** A step with `fleeting: true`, such as a move to the next exam, is not repeated after a reload. */
  post(step) {
    const id = crypto.getRandomValues(new Uint32Array(3)).join("-");
    this.keep([...this.steps, { ...step, id, at: Date.now() }]);
    this.send();
  }

  /** Why the steps are not saved yet, or "" while there is no cause for concern. */
  get failure() {
    if (!this.steps.length) return "";
    return this.refusal ?? (Date.now() - this.steps[0].at > OVERDUE_MS ? "The server is not answering." : "");
  }

  keep(steps) {
    this.steps = steps;
    const lasting = steps.filter((step) => !step.fleeting);
    if (lasting.length) sessionStorage.setItem(this.storageKey, JSON.stringify(lasting));
    else sessionStorage.removeItem(this.storageKey);
  }

  send() {
    const waiting = this.steps.findIndex((step) => this.waits(step));
    const steps = waiting < 0 ? this.steps : this.steps.slice(0, waiting);
    if (!steps.length) return;
    this.sentAt = waiting < 0 ? Date.now() : 0;
    // Streamlit passes a value on only if it differs from the last.
    this.setStateValue("outbox", { address: this.address, steps, attempt: Date.now() });
  }
}

function* withSteps() {
  for (const [element, outbox] of byElement) {
    if (!element.isConnected) byElement.delete(element);
    else if (outbox.steps.length) yield outbox;
  }
}

setInterval(() => {
  for (const outbox of withSteps()) if (Date.now() - outbox.sentAt >= RESEND_MS) outbox.send();
}, TICK_MS);
addEventListener("beforeunload", (event) => [...withSteps()].length && event.preventDefault());
