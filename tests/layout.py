"""Measures, in a browser, where each word of a page lies."""

_SCRIPT = """() => {
  const faults = [], boxes = [], range = document.createRange();
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const parent = node.parentElement;
    if (!parent.checkVisibility() || parent.closest("textarea, select, pre, .unseen")) continue;
    const frame = (parent.closest("svg") || document.documentElement).getBoundingClientRect();
    for (const word of node.data.matchAll(/[^\\s\\-–/]+/g)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const parts = [...range.getClientRects()].filter((part) => part.width > 0);
      if (!parts.length) continue;
      const box = parts[0];
      if (parts.some((part) => part.top > box.bottom - 3)) faults.push(`broken: ${word[0]}`);
      const shortened = parent.closest("svg") && word[0].endsWith("…");
      if (shortened || box.left < frame.left - 1 || box.right > frame.right + 1
          || box.bottom > frame.bottom + 2) faults.push(`cut: ${word[0]}`);
      boxes.push([box, word[0]]);
    }
  }
  boxes.sort((one, other) => one[0].top - other[0].top);
  boxes.forEach(([box, word], place) => {
    for (let next = place + 1; boxes[next] && boxes[next][0].top < box.bottom - 5; next++) {
      const other = boxes[next][0];
      if (other.left < box.right - 1 && box.left < other.right - 1)
        faults.push(`overlap: ${word} and ${boxes[next][1]}`);
    }
  });
  if (document.documentElement.scrollWidth > innerWidth) faults.push("cut: the page");
  return faults;
}"""


def layout_faults(page):
    """Words that are cut off, broken in the middle, or on top of others."""
    return page.evaluate(_SCRIPT)
