// What the camera should keep in view: the lit labels with the boxes at both their ends, or else
// with the boxes that they change, or else alone. A label too far from its box slides up the wire.

const [SLIDE_PITCH, SLIDE_CLEARANCE] = [8, 4]; // points

// Returns a function of the lit ids and `holds(area, textSize)`, which says if that fits the stage.
function makeSubjectFinder({ page }, svg) {
  const group = (id) => svg.querySelector(`[data-id="${id}"]`);
  const { e: right, f: down } = svg.querySelector(".graph").transform.baseVal.consolidate().matrix;
  const pictureWidth = svg.viewBox.baseVal.width;
  let slideBack = null;

  function areaOf(plate) {
    const [x, y, width, height] = ["x", "y", "width", "height"].map((name) => plate[name].baseVal.value);
    return new DOMRect(x + right, y + down, width, height);
  }

  function subjectOf(ids) {
    const texts = ids.flatMap((id) => [...group(id).querySelectorAll("text")]);
    return {
      area: around(ids.map((id) => areaOf(group(id).querySelector(".plate")))),
      textSize: Math.min(...texts.map((text) => Number(text.getAttribute("font-size")))),
    };
  }

  // To the place near its box where the label covers least.
  function slide(id, holds) {
    const link = group(id), wire = link.querySelector(".wire"), home = subjectOf([id]).area;
    const { area: box, textSize } = subjectOf([page.links[id].source]);
    const others = [...svg.querySelectorAll(":is(.node, .edge:not(.unreached, .lit)) .plate")].map(areaOf);
    let best = null;
    for (let along = 0; along < Math.min(wire.getTotalLength(), 100 * SLIDE_PITCH); along += SLIDE_PITCH) {
      const { x, y } = wire.getPointAtLength(along);
      const left = clamp(x + right - home.width / 2, SLIDE_CLEARANCE, pictureWidth - home.width - SLIDE_CLEARANCE);
      const place = new DOMRect(left, y + down - home.height / 2, home.width, home.height);
      const subject = { area: around([box, place]), textSize };
      if (overlap(place, box, SLIDE_CLEARANCE) || !holds(subject)) continue;
      const covered = others.reduce((sum, other) => sum + overlap(place, other, 0), 0);
      if (!best || covered < best.covered) best = { place, subject, covered };
    }
    if (!best) return null;
    const label = link.querySelectorAll(".plate, text"), next = link.nextSibling;
    const shift = `translate(${best.place.x - home.x} ${best.place.y - home.y})`;
    label.forEach((part) => part.setAttribute("transform", shift));
    link.parentNode.append(link); // over whatever it covers
    slideBack = () => {
      label.forEach((part) => part.removeAttribute("transform"));
      link.parentNode.insertBefore(link, next);
    };
    return best.subject;
  }

  return (lit, holds) => {
    slideBack = slideBack?.();
    if (!lit.length) return null;
    const ends = (end) => lit.flatMap((id) => page.links[id]?.[end] ?? []);
    const changing = [...lit, ...ends("source")], isOneLink = lit.length === 1 && lit[0] in page.links;
    return [[...changing, ...ends("target")], changing].map(subjectOf).find(holds)
      ?? (isOneLink ? slide(lit[0], holds) : null)
      ?? subjectOf(lit);
  };
}

function around(areas) {
  const [x, y] = ["left", "top"].map((side) => Math.min(...areas.map((area) => area[side])));
  const [right, bottom] = ["right", "bottom"].map((side) => Math.max(...areas.map((area) => area[side])));
  return new DOMRect(x, y, right - x, bottom - y);
}

function overlap(a, b, clearance) {
  const along = (start, end) => Math.max(Math.min(a[end], b[end]) - Math.max(a[start], b[start]) + clearance, 0);
  return along("left", "right") * along("top", "bottom");
}
