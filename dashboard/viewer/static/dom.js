// Small helpers for building the panels. Text only ever enters the page as text nodes.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child != null));
  return node;
}

/** Give a node its text, and hide it if there is none. */
export function show(node, text) {
  node.hidden = !text;
  if (node.textContent !== (text || "")) node.textContent = text || "";
}

const filled = new WeakMap();

/** One child for each item. Children whose item is as before stay, with their focus and their layout. */
export function refill(holder, items = [], make) {
  const [before, now] = [filled.get(holder) ?? [], items.map((item) => JSON.stringify(item))];
  filled.set(holder, now);
  if (before.length !== now.length) return holder.replaceChildren(...items.map(make));
  for (const [k, item] of items.entries()) if (before[k] !== now[k]) holder.children[k].replaceWith(make(item, k));
}

export function press(button, pressed) {
  button.setAttribute("aria-pressed", pressed);
}

/** Fill a select, or a group of buttons, from [value, text] pairs; `pick` gets the chosen value. */
export function offer(holder, pairs, pick) {
  if (holder instanceof HTMLSelectElement) {
    holder.replaceChildren(...pairs.map(([value, text]) => new Option(text, value)));
    holder.onchange = () => pick(pairs[holder.selectedIndex][0]);
  } else {
    const button = ([value, text]) =>
      element("button", { value, onclick: (event) => pick(value, event) }, text);
    holder.replaceChildren(...pairs.map(button));
  }
}

export function choose(holder, value) {
  if (holder instanceof HTMLSelectElement) holder.value = value;
  else for (const button of holder.children) press(button, button.value === String(value));
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const newId = () => Math.random().toString(36).slice(2);
