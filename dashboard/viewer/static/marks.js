// The calipers and pins of one exam, and their way to the page that stores them.

import { newId } from "./dom.js";

const RESEND_MS = 2000;
const IDENTITY = {
  calipers: (caliper) => caliper.id,
  pins: (pin) => JSON.stringify(pin, Object.keys(pin).sort()),
};

export class Marks {
  unsaved = null; // the revision that the page has yet to acknowledge

  constructor(stored) {
    this.adopt(stored);
  }

  adopt({ calipers, pins }) {
    Object.assign(this, { calipers, pins, held: { calipers, pins } });
  }

  has(kind, mark) {
    return this[kind].some((other) => IDENTITY[kind](other) === IDENTITY[kind](mark));
  }

  togglePin(probe) {
    const others = this.pins.filter((pin) => IDENTITY.pins(pin) !== IDENTITY.pins(probe));
    this.pins = this.has("pins", probe) ? others : [...others, probe];
  }

  /**
   * Send the marks, and again until the revision is acknowledged. What was removed here is named,
   * since a mark that is merely absent may have been made in another tab.
   */
  save(send) {
    const removed = {};
    for (const kind of Object.keys(IDENTITY)) {
      removed[kind] = this.held[kind].filter((mark) => !this.has(kind, mark));
      this.held[kind] = [...this[kind], ...removed[kind]];
    }
    const message = { calipers: this.calipers, pins: this.pins, removed, revision: newId() };
    this.unsaved = message.revision;
    const attempt = (count) => {
      if (this.unsaved === message.revision && send({ ...message, count }))
        setTimeout(attempt, RESEND_MS, count + 1);
    };
    attempt(0);
  }
}
