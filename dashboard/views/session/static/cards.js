// The six cards of the read form: the reader's verdict on a label, and under it what the others said.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

class Cards {
  constructor(form) {
    this.form = form;
  }

  /** Only when they change: an acknowledgement must not take a button away in the middle of a click. */
  draw() {
    const { data, read, locked, root, part, tabbed } = this.form;
    const content = canonical([data.stage, data.labels, locked, { ...read, note: "" }]);
    if (content === this.drawn) return;
    this.drawn = content;
    const focused = root.activeElement?.dataset.focus;
    part.cards.replaceChildren(...data.labels.map((label, index) => this.card(label, index)));
    if (focused && tabbed) part.cards.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus();
  }

  differs(label) {
    const verdict = this.form.read.verdicts[label.key];
    if (label.parties) return verdict === "unsure" || label.parties.some((party) => this.erred(label, party));
    return Boolean(label.model) && label.model !== verdict;
  }

  erred(label, party) {
    const verdict = this.form.read.verdicts[label.key];
    return verdict !== "unsure" && !this.form.read.unreadable && party.claims.some((claim) => claim !== verdict);
  }

  card(label, index) {
    const card = this.form.part.card.content.firstElementChild.cloneNode(true);
    const verdict = this.form.read.verdicts[label.key];
    card.ariaLabel = card.querySelector(".title").title = label.name;
    card.classList.toggle("differs", this.differs(label) && !this.form.read.unreadable);
    card.querySelector("kbd").textContent = index + 1;
    card.querySelector(".title").textContent = label.title;
    for (const button of card.querySelectorAll("[data-verdict]")) {
      const chosen = button.dataset.verdict;
      if (label.first === chosen && verdict !== chosen)
        Object.assign(button, { className: "first", title: "Your blind first read" });
      this.choice(button, `${label.key} ${chosen}`, verdict === chosen, (read) => (read.verdicts[label.key] = chosen));
    }
    const lines = label.parties ? label.parties.map((party) => this.partyLine(label, party)) : [this.modelLine(label)];
    if (label.reference)
      lines.push(this.line("Reference", label.reference, ![label.reference, "unsure"].includes(verdict)));
    card.querySelector(".others").append(...lines);
    return card;
  }

  choice(button, name, pressed, change) {
    button.dataset.focus = name;
    return Object.assign(button, {
      ariaPressed: pressed,
      disabled: this.form.locked,
      onclick: () => this.form.edit(change),
    });
  }

  line(who, said, wrong, ...controls) {
    const name = element("span", { className: "who", title: who }, `${who}:`);
    return element("div", { className: wrong ? "line wrong" : "line" }, name, element("b", {}, said), ...controls);
  }

  modelLine(label) {
    if (this.form.data.stage === "blind") return "";
    const judged = this.form.read.reasons[label.key];
    const judge = (reason, mark) => {
      const title = `The model's reason is ${reason}${reason === "right" ? " (Y for all its calls)" : ""}`;
      const toggle = ({ reasons }) => (judged === reason ? delete reasons[label.key] : (reasons[label.key] = reason));
      return this.choice(
        element("button", { title, ariaLabel: title }, mark),
        `${label.key} ${reason}`,
        judged === reason,
        toggle,
      );
    };
    const asked = label.model && (label.model === "present" || this.differs(label) || judged);
    const controls = asked
      ? [element("span", { className: "push" }, "Reason"), judge("right", "✓"), judge("wrong", "✗")]
      : [];
    return this.line("Model", label.model ?? "no score", this.differs(label), ...controls);
  }

  partyLine(label, party) {
    if (!this.erred(label, party)) return this.line(party.name, party.said, false);
    const options = party.classes.map((name) => element("option", { value: name }, name));
    const ariaLabel = `Error of ${party.name}`;
    const select = element(
      "select",
      { className: "push", ariaLabel, disabled: this.form.locked },
      element("option", { value: "" }, "Class…"),
      ...options,
    );
    select.value = this.form.read.errors[label.key]?.[party.name] ?? "";
    select.dataset.focus = `${label.key} ${party.name}`;
    select.onchange = () =>
      this.form.edit(({ errors }) => {
        errors[label.key] = { ...errors[label.key], [party.name]: select.value || undefined };
      });
    return this.line(party.name, party.said, true, select);
  }
}
