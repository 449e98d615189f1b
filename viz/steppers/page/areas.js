// Rectangles in the picture's own coordinates.

const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const centreOf = (area) => [area.x + area.width / 2, area.y + area.height / 2];

// The area of each box's and label's plate, by its id, and the `origin` that shapes are placed from.
function measurePlates(svg) {
  const { e, f } = svg.querySelector(".graph").transform.baseVal.consolidate().matrix;
  const areas = [...svg.querySelectorAll("[data-id] > .plate")].map((plate) => {
    const [x, y, width, height] = ["x", "y", "width", "height"].map((name) =>
      Number(plate.getAttribute(name)),
    );
    return [plate.parentNode.dataset.id, new DOMRect(x + e, y + f, width, height)];
  });
  return { origin: { x: e, y: f }, areas: new Map(areas) };
}

function around(areas) {
  const [x, y] = ["left", "top"].map((side) => Math.min(...areas.map((area) => area[side])));
  const [right, bottom] = ["right", "bottom"].map((side) =>
    Math.max(...areas.map((area) => area[side])),
  );
  return new DOMRect(x, y, right - x, bottom - y);
}

function overlap(a, b, clearance = 0) {
  const along = (start, end) =>
    Math.max(Math.min(a[end], b[end]) - Math.max(a[start], b[start]) + clearance, 0);
  return along("left", "right") * along("top", "bottom");
}
