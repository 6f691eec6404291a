// All that a reader could not read, judged by where the browser has put each piece of text.
(least) => {
  const faults = [];
  const pieces = [];
  const dialog = document.elementFromPoint(0, 0).closest("dialog"); // The backdrop of the one on top.
  const walker = document.createTreeWalker(dialog ?? document.body, NodeFilter.SHOW_TEXT);
  const boxes = (node, from, to) => {
    const range = new Range();
    range.setStart(node, from);
    range.setEnd(node, to);
    return [...range.getClientRects()].filter((box) => box.width > 0);
  };
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const [text, element] = [node.data.trim(), node.parentElement];
    const style = getComputedStyle(element);
    const forScreenReaders = style.clipPath === "inset(50%)";
    if (!text || !element.checkVisibility({ visibilityProperty: true }) || forScreenReaders) continue;
    const size = parseFloat(style.fontSize);
    if (size < least) faults.push(`tiny, ${size} px: ${text}`);
    // A line's box is taller than its letters.
    // Captions roll up, and a line that has left whole is not cut.
    const rolledOut = element.closest(".words")?.getBoundingClientRect().top ?? -Infinity;
    const lines = boxes(node, 0, node.length).map(({ left, right, top, bottom }) => {
      const middle = (top + bottom) / 2;
      return { left, right, top: middle - 0.4 * size, bottom: middle + 0.4 * size };
    }).filter((line) => line.bottom > rolledOut);
    for (let holder = element; holder; holder = holder === dialog ? null : holder.parentElement) {
      if (getComputedStyle(holder).overflow === "visible" && !holder.matches("body, section, button")) continue;
      const box = holder.getBoundingClientRect();
      const sideways = (line) => Math.max(box.left - line.left, line.right - box.right);
      const upright = (line) => (holder === dialog ? 0 : Math.max(box.top - line.top, line.bottom - box.bottom));
      if (lines.some((line) => Math.max(sideways(line), upright(line)) > 1)) faults.push(`cut: ${text}`);
    }
    for (const word of node.data.matchAll(/\p{Script=Latin}{2,20}(?<!\p{L}{21})(?!\p{L})/gu)) {
      const tops = new Set(boxes(node, word.index, word.index + word[0].length).map((box) => box.top));
      if (tops.size > 1) faults.push(`broken word: ${word[0]}`);
    }
    if (!dialog) pieces.push(...lines.map((line) => ({ ...line, text, node })));
  }
  for (const [index, a] of pieces.entries()) {
    for (const b of pieces.slice(0, index)) {
      const [wide, high] = [Math.min(a.right, b.right) - Math.max(a.left, b.left), Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top)];
      if (a.node !== b.node && wide > 1 && high > 1) faults.push(`overlap: ${a.text} and ${b.text}`);
    }
  }
  return [...new Set(faults)];
}
