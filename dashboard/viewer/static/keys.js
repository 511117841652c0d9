// Which key presses are shortcuts, for the viewer and for the read form.

const TEXT = "input:not([type=range], [type=checkbox], [type=radio]), textarea, [contenteditable]";
const CLOSED_LIST = "select, [role=combobox][aria-expanded=false]";
const CONTROL = "button, a, summary, input, select";

let tabbed = false; // whether the focus was last moved with Tab, and not by a click or a tap
addEventListener("keydown", ({ key }) => (tabbed ||= key === "Tab"), { capture: true });
addEventListener("pointerdown", () => (tabbed = false), { capture: true });

/**
 * The key in lower case, such as "c", "3", "+" or "enter", or null if the press belongs to a field, a dialog
 * or a control that was reached with Tab. A control that was merely clicked last keeps no shortcut.
 * Listen in the capture phase, and stop a press that you use, or that control acts on it too.
 */
export function shortcut(event) {
  if (!event.key || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return null;
  const path = event.composedPath();
  const [target] = path;
  if (path.some((node) => node.matches?.("[role=dialog]"))) return null;
  if (target.matches?.(CLOSED_LIST) ? tabbed : target.matches?.(TEXT)) return null;
  if (event.key === "Enter" && tabbed && target.matches?.(CONTROL)) return null;
  // A layout without Latin letters has them printed on the keys all the same.
  const printed = /^[^ -~]$/u.test(event.key) && event.code.match(/^Key([A-Z])$/)?.[1];
  return (printed || event.key).toLowerCase();
}
