// What is wrong with the page's one SVG, as the browser has really set it.
() => {
  const svg = document.querySelector("svg");
  const all = (selector, within = svg) => [...within.querySelectorAll(selector)];
  const shrunk = (box, by) => ({
    left: box.x + by, right: box.x + box.width - by, top: box.y + by, bottom: box.y + box.height - by,
  });
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const within = (a, b) => a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
  const centre = (box) => [(box.left + box.right) / 2, (box.top + box.bottom) / 2];

  // A line's box reaches from its font's ascent to its descent, a little beyond any ink.
  const texts = all("text").map((element) => ({
    element, group: element.parentNode, says: element.textContent, box: shrunk(element.getBBox(), 1),
  }));
  const plates = all(".node > .plate").map((x) => ({ group: x.parentNode, box: shrunk(x.getBBox(), 0) }));
  const wires = all(".edge").map((group) => ({
    group,
    points: all(".wire", group).flatMap((path) => {
      const length = path.getTotalLength(), count = Math.ceil(length / 3) + 1;
      return Array.from({ length: count }, (_, i) => path.getPointAtLength((length * i) / (count - 1 || 1)));
    }),
  }));
  const page = shrunk(svg.querySelector(".graph > polygon").getBBox(), 0);

  const faults = [], pixel = Math.max(1, 1 / svg.getScreenCTM().a);
  for (const { element, group, says, box } of texts) {
    const fault = (what) => faults.push(`"${says}" ${what}`);
    const [x, y] = centre(box);
    if (!within(box, page)) fault("leaves the page");
    for (const other of texts) {
      if (other.element !== element && overlap(box, other.box)) fault(`overprints "${other.says}"`);
    }
    for (const plate of plates) {
      if (plate.group !== group && overlap(box, plate.box)) fault("overprints a box");
      if (plate.group === group && !within(box, plate.box)) fault("spills from its box");
      if (plate.group === group && Math.abs(x - centre(plate.box)[0]) > pixel) fault("is off centre");
    }
    for (const { points } of wires) {
      if (points.some((p) => overlap(box, { left: p.x, right: p.x, top: p.y, bottom: p.y }))) fault("is struck out");
    }
    if (group.matches(".edge")) {
      // Its own line runs beneath, above or level with it, and is nearer than any other.
      const away = ({ points }) =>
        Math.min(...points.map((p) => Math.hypot(Math.max(box.left - p.x, p.x - box.right, 0), p.y - y)));
      const own = away(wires.find((wire) => wire.group === group));
      if (wires.some((wire) => wire.group !== group && away(wire) <= own)) fault("could be another edge's");
    }
  }
  const sizes = texts.map(({ element }) => parseFloat(getComputedStyle(element).fontSize) * element.getScreenCTM().a);
  return { faults, smallest: Math.min(...sizes), ink: texts.reduce((sum, { box }) => sum + box.right - box.left, 0) };
}
