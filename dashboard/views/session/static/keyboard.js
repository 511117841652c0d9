// The reading keys.

const SECOND_DIGIT_MS = 2000;

class Keyboard {
  digits = ""; // of a label's number, while it is being typed

  constructor(form) {
    this.form = form;
  }

  press(event) {
    const [target] = event.composedPath();
    const { note, reason } = this.form.part;
    const run = [note, reason].includes(target) ? this.leaving(target, event) : this.command(event);
    if (!run) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) run(); // a key that is held down must not sign exam after exam
  }

  leaving(field, { key, shiftKey, isComposing }) {
    if (!["Enter", "Escape"].includes(key) || shiftKey || isComposing) return null;
    return () => {
      field.blur();
      if (field === this.form.part.reason && key === "Enter") this.form.part.primary.click();
    };
  }

  command(event) {
    const key = shortcut(event);
    if (!key) return null;
    const { form } = this;
    // By its place on the keyboard, since Shift and the layout change what it types.
    const digit = event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1];
    if (digit) return () => this.type(digit, event);
    const called = form.data.labels.filter((label) => label.model === "present");
    const buttons = { u: "unreadable", e: "urgent", o: "more", x: "heed", j: "next", k: "previous" };
    for (const [name, action] of Object.entries(form.actions())) if (action?.key) buttons[action.key.toLowerCase()] = name;
    if (key === "escape" && form.choosingFindings) buttons.escape = "more";
    if (Object.hasOwn(buttons, key)) return () => form.part[buttons[key]].click();
    if (key === "y") return () => form.edit(({ reasons }) => called.forEach((label) => (reasons[label.key] = "right")));
    return key === "n" ? () => form.part.note.focus() : null;
  }

  type(digit, { shiftKey, timeStamp }) {
    const { form } = this;
    if (form.choosingFindings) {
      form.part.findings.children[digit - 1]?.click();
      return form.part.more.click(); // so that the next digit is a label's again
    }
    this.digits = (timeStamp - this.typedAt < SECOND_DIGIT_MS ? this.digits : "") + digit;
    this.typedAt = timeStamp;
    const begun = form.data.keys.filter(([digits]) => digits.startsWith(this.digits));
    const labels = begun.find(([digits]) => digits === this.digits)?.[1];
    if (labels || !begun.length) this.digits = "";
    if (!labels) return;
    const verdict = shiftKey ? "unsure" : "present";
    form.edit((read) => {
      const again = labels.every((label) => read.verdicts[label] === verdict);
      for (const label of labels) mark(read, label, again ? "absent" : verdict);
    });
    form.cards.reveal(labels[0]);
  }
}
