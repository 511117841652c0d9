// What the reader has left on the exam: what the page has stored, with the edits that are still on their way.

const canonical = (probe = {}) => JSON.stringify(probe, Object.keys(probe).sort());
export const sameProbe = (a, b) => canonical(a) === canonical(b);

export class Marks {
  constructor(stored, outbox) {
    Object.assign(this, stored, { outbox });
    for (const step of outbox.steps) this.preview(step);
  }

  edit(kind, before, after) {
    this.outbox.post({ kind, before, after });
    this.preview({ kind, before, after });
  }

  /** Only until the page answers. `Edit.apply` in marks.py decides what is stored. */
  preview({ kind, before, after }) {
    const touched = after ?? before;
    const same = kind === "pins" ? (pin) => sameProbe(pin, touched) : ({ id }) => id === touched.id;
    if (kind === "corrections") this.corrections = after;
    else this[kind] = [...this[kind].filter((mark) => !same(mark)), ...(after ? [after] : [])];
    for (const { probe } of this.calipers) if (probe && !this.isPinned(probe)) this.pins = [...this.pins, probe];
  }

  isPinned(probe) {
    return this.pins.some((pin) => sameProbe(pin, probe));
  }

  /** The recording's calipers stay in view under a probe that leaves the trace as it is. */
  calipersOn(frame) {
    return this.calipers.filter(({ probe }) => (probe ? sameProbe(probe, frame.probe) : !frame.original));
  }
}
