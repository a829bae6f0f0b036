// The names of the highlighted prims over a picture.
const MOST_LABELS = 6;
const [LABEL_ROW, SHORTEST_STEM] = [24, 56]; // pixels

/** Each of `anchors` has a prim, and its x and y in the picture. A label takes the nearest row where it covers no other. */
function placeLabels(element, anchors) {
  const [width, height] = [element.clientWidth, element.clientHeight];
  const inside = anchors.filter(({ x, y }) => x >= 0 && x <= width && y >= 0 && y <= height);
  const shown = inside.slice(0, MOST_LABELS).sort((a, b) => a.y - b.y);
  const labels = shown.map(({ prim }) => made("span", { title: prim }, data.names[prim]));
  element.replaceChildren(...labels);
  const taken = [];
  const rows = Array.from({ length: Math.floor((height - LABEL_ROW) / LABEL_ROW) }, (_, row) => 2 + row * LABEL_ROW);
  shown.forEach(({ x, y }, index) => {
    const label = labels[index];
    const left = Math.max(0, Math.min(x > width / 2 ? x : x - label.offsetWidth, width - label.offsetWidth));
    const box = (top) => ({ left, top, right: left + label.offsetWidth, bottom: top + label.offsetHeight });
    const overlaps = (a, b) => a.left < b.right + 4 && b.left < a.right + 4 && a.top < b.bottom && b.top < a.bottom;
    const isFree = (top) => !taken.some((other) => overlaps(box(top), other)) && (top > y + 12 || box(top).bottom < y - 12);
    const cost = (top) => Math.abs(y - SHORTEST_STEM - LABEL_ROW - top);
    const top = rows.filter(isFree).sort((a, b) => cost(a) - cost(b))[0];
    if (top === undefined) return label.remove();
    taken.push(box(top));
    label.style.cssText = `left: ${left}px; top: ${top}px`;
    const stem = made("i");
    stem.style.cssText = `left: ${x}px; top: ${Math.min(top, y)}px; height: ${Math.abs(top - y)}px`;
    element.prepend(stem);
  });
}
