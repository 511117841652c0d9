// Sentences about the controls and text that overlap or are cut off, shadow trees included.
() => {
  const SLACK_PX = 2;
  const CONTROL = "button, a[href], input, select, textarea, summary, [role=slider], [role=tab]";
  // Made to lie over other things, or drawn by a library on its own canvas.
  const FLOATING = "[data-testid=stElementToolbar], [data-testid=stToast], [role=tooltip], .hoverlayer, canvas *";
  const parent = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const lineage = (element) => (element ? [element, ...lineage(parent(element))] : []);
  const within = (root) => [...root.querySelectorAll("*")].flatMap((e) => [e, ...(e.shadowRoot ? within(e.shadowRoot) : [])]);
  const words = (e) => (e.ariaLabel || e.textContent.trim() || e.placeholder || e.id || e.localName).slice(0, 40);
  const faults = new Set();

  // Only the topmost layer counts, since a dialog covers the page on purpose.
  const layer = [...document.querySelectorAll("[role=dialog]")].at(-1) ?? document.body;
  const main = document.querySelector("[data-testid=stMain]");
  const scrolled = main.scrollTop;
  main.scrollTop = 0; // the page passes under the header when it scrolls

  const items = [];
  for (const element of within(layer)) {
    const seen = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    if (!seen || element.closest(FLOATING) || element.matches("option, style, script")) continue;
    const line = lineage(element);
    if (line.some((e) => getComputedStyle(e).overflow !== "visible" && e.getBoundingClientRect().width <= 1)) continue;
    if (element.matches(CONTROL)) items.push({ element, line, box: element.getBoundingClientRect() });
    if (element.closest("svg") && element.getCTM?.()?.b) continue; // a slanted label's box is mostly empty
    for (const node of element.childNodes) {
      if (node.nodeType !== Node.TEXT_NODE || !node.data.trim() || element.matches("textarea")) continue;
      const range = new Range();
      range.selectNode(node);
      for (const { left, right, top, bottom, height } of range.getClientRects()) {
        const leading = 0.2 * height; // a line's box is taller than its letters
        items.push({ element, line, box: { left, right, top: top + leading, bottom: bottom - leading } });
      }
    }
  }

  for (const item of items) {
    let { left, right, top, bottom } = item.box;
    let scrollsX = false;
    let scrollsY = false;
    for (const holder of item.line) {
      const style = getComputedStyle(holder);
      const edge = holder.getBoundingClientRect();
      if (style.display !== "contents" && style.display !== "inline" && edge.width) {
        // A table may scroll sideways, but the page may not.
        scrollsX ||= /auto|scroll/.test(style.overflowX) && holder !== main;
        scrollsY ||= /auto|scroll/.test(style.overflowY);
        const outX = style.overflowX !== "visible" && Math.max(edge.left - left, right - edge.right) > SLACK_PX;
        const outY = style.overflowY !== "visible" && Math.max(edge.top - top, bottom - edge.bottom) > SLACK_PX;
        if ((outX && !scrollsX) || (outY && !scrollsY)) faults.add(`"${words(item.element)}" is cut off`);
        if (holder === main) break;
        if (outX) [left, right] = [Math.max(left, edge.left), Math.min(right, edge.right)];
        if (outY) [top, bottom] = [Math.max(top, edge.top), Math.min(bottom, edge.bottom)];
      }
      if (style.position === "fixed") break;
    }
    if (Math.max(-left, right - innerWidth) > SLACK_PX && right > left) faults.add(`"${words(item.element)}" leaves the window`);
    item.box = { left, right, top, bottom };
  }

  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  for (const { element } of items.filter(({ element }) => element.matches("select"))) {
    const [style, chosen] = [getComputedStyle(element), element.selectedOptions[0]?.text ?? ""];
    pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    const arrowPx = style.appearance === "none" ? 0 : 14;
    const room = element.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight) - arrowPx;
    if (pen.measureText(chosen).width > room + SLACK_PX) faults.add(`"${chosen}" is cut off in its list`);
  }

  const label = (item) => item.element.closest("label") ?? item.element;
  items.forEach((a, k) => {
    for (const b of items.slice(0, k)) {
      const across = Math.min(a.box.right, b.box.right) - Math.max(a.box.left, b.box.left);
      const down = Math.min(a.box.bottom, b.box.bottom) - Math.max(a.box.top, b.box.top);
      if (Math.min(across, down) > SLACK_PX && !a.line.includes(label(b)) && !b.line.includes(label(a)))
        faults.add(`"${words(a.element)}" overlaps "${words(b.element)}"`);
    }
  });
  main.scrollTop = scrolled;
  return [...faults];
}
