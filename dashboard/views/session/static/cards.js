// A card for each label: the reader's verdict, and under it what the others said.

const MOST_FULL_CARDS = 8;

/** An unreadable trace has no findings, so each clears the other. merge.py does the same between two tabs. */
function mark(read, label, verdict) {
  read.verdicts[label] = verdict;
  if (verdict !== "absent") read.unreadable = false;
}

function toggleUnreadable(read) {
  read.unreadable = !read.unreadable;
  if (read.unreadable) for (const label of Object.keys(read.verdicts)) read.verdicts[label] = "absent";
}

class Cards {
  constructor(form) {
    this.form = form;
  }

  /** Only when they change: an acknowledgement must not take a button away in the middle of a click. */
  draw() {
    const { data, read, locked, root, part } = this.form;
    const content = canonical([data.stage, data.labels, locked, { ...read, note: "", reason: "" }]);
    if (content === this.drawn) return;
    this.drawn = content;
    const focused = root.activeElement?.dataset.focus;
    part.cards.classList.toggle("many", data.labels.length > MOST_FULL_CARDS);
    part.cards.replaceChildren(...data.labels.map((label, index) => this.card(label, data.keys[index][0])));
    part.findings.replaceChildren(...data.other_findings.map((finding, index) => this.finding(finding, index)));
    if (focused) root.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }

  reveal(key) {
    const index = this.form.data.labels.findIndex((label) => label.key === key);
    this.form.part.cards.children[index].scrollIntoView({ block: "nearest" });
  }

  differs(label) {
    const { verdicts, unreadable } = this.form.read;
    if (unreadable) return false;
    if (label.opinions) return verdicts[label.key] === "unsure" || label.opinions.some((one) => this.erred(label, one));
    return Boolean(label.model) && label.model !== verdicts[label.key];
  }

  erred(label, opinion) {
    const verdict = this.form.read.verdicts[label.key];
    return verdict !== "unsure" && !this.form.read.unreadable && opinion.claims.some((claim) => claim !== verdict);
  }

  card(label, digits) {
    const card = this.form.part.card.content.firstElementChild.cloneNode(true);
    const verdict = this.form.read.verdicts[label.key];
    const held = [verdict, label.model, label.reference].includes("present") || label.withheld;
    card.ariaLabel = card.querySelector(".title").title = label.name;
    card.classList.toggle("differs", this.differs(label));
    card.classList.toggle("quiet", !held && !this.differs(label));
    card.querySelector("kbd").textContent = digits;
    card.querySelector(".title").textContent = label.title;
    for (const button of card.querySelectorAll("[data-verdict]")) {
      const chosen = button.dataset.verdict;
      if (label.first === chosen && verdict !== chosen)
        Object.assign(button, { className: "first", title: "Your blind first read" });
      this.choice(button, `${label.key} ${chosen}`, verdict === chosen, (read) => mark(read, label.key, chosen));
    }
    const lines = label.opinions?.map((opinion) => this.opinionLine(label, opinion)) ?? [this.modelLine(label)];
    if (label.withheld) lines.push(element("div", { className: "line" }, `Suspected: ${label.withheld}`));
    if (label.reference)
      lines.push(this.line("Reference", label.reference, ![label.reference, "unsure"].includes(verdict)));
    card.querySelector(".others").append(...lines);
    return card;
  }

  finding([code, name], index) {
    const button = element("button", {}, element("kbd", {}, index + 1), ` ${name}`);
    const toggle = (read) => {
      const codes = this.form.data.other_findings.map(([one]) => one);
      read.other = codes.filter((one) => read.other.includes(one) !== (one === code));
    };
    return this.choice(button, `other ${code}`, this.form.read.other.includes(code), toggle);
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
    const words = element("span", {}, `${who}: `, element("b", {}, said));
    return element("div", { className: wrong ? "line wrong" : "line" }, words, ...controls);
  }

  modelLine(label) {
    if (this.form.data.stage === "blind") return "";
    const judged = this.form.read.reasons[label.key];
    const judge = (reason, sign) => {
      const title = `The model's reason is ${reason}${reason === "right" ? " (Y for all its calls)" : ""}`;
      const toggle = ({ reasons }) => (judged === reason ? delete reasons[label.key] : (reasons[label.key] = reason));
      const button = element("button", { title, ariaLabel: title }, sign);
      return this.choice(button, `${label.key} ${reason}`, judged === reason, toggle);
    };
    const asked = label.model && (label.model === "present" || this.differs(label) || judged);
    const controls = element("span", { className: "push" }, "Reason ", judge("right", "✓"), " ", judge("wrong", "✗"));
    return this.line("Model", label.model_said, this.differs(label), asked ? controls : null);
  }

  opinionLine(label, opinion) {
    if (!this.erred(label, opinion)) return this.line(opinion.name, opinion.said, false);
    const select = element(
      "select",
      { className: "push", ariaLabel: `Error of ${opinion.name}`, disabled: this.form.locked },
      new Option("Class…", ""),
      ...opinion.classes.map((name) => new Option(name)),
    );
    select.value = this.form.read.errors[label.key]?.[opinion.name] ?? "";
    select.dataset.focus = `${label.key} ${opinion.name}`;
    select.onchange = () =>
      this.form.edit(({ errors }) => {
        errors[label.key] = { ...errors[label.key], [opinion.name]: select.value };
        if (!select.value) delete errors[label.key][opinion.name];
        if (!Object.keys(errors[label.key]).length) delete errors[label.key];
      });
    return this.line(opinion.name, opinion.said, true, select);
  }
}
