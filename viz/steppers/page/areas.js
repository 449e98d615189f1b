// Rectangles in the picture's own coordinates.

const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const centreOf = (area) => [area.x + area.width / 2, area.y + area.height / 2];

// The area of each box's and label's plate by its id, and the `origin` that shapes are placed from.
function measurePlates(svg) {
  const { e, f } = svg.querySelector(".graph").transform.baseVal.consolidate().matrix;
  const areas = new Map();
  for (const plate of svg.querySelectorAll("[data-id] > .plate")) {
    const side = (name) => Number(plate.getAttribute(name));
    const area = new DOMRect(side("x") + e, side("y") + f, side("width"), side("height"));
    areas.set(plate.parentNode.dataset.id, area);
  }
  return { origin: { x: e, y: f }, areas };
}

function around(areas) {
  const sides = (name) => areas.map((area) => area[name]);
  const left = Math.min(...sides("left"));
  const top = Math.min(...sides("top"));
  const right = Math.max(...sides("right"));
  const bottom = Math.max(...sides("bottom"));
  return new DOMRect(left, top, right - left, bottom - top);
}

function overlap(a, b, clearance = 0) {
  const along = (start, end) =>
    Math.max(Math.min(a[end], b[end]) - Math.max(a[start], b[start]) + clearance, 0);
  return along("left", "right") * along("top", "bottom");
}
