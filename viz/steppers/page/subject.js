// What the camera should keep in view: the lit labels with the boxes at both their ends, or else
// with the boxes that they change, or else alone. A label too far from its box slides up the wire.

const SLIDE_PITCH = 8; // points, as are the next two
const LONGEST_SLIDE = 800;
const SLIDE_CLEARANCE = 4;

// Returns a function of the lit ids and `holds(area, textSize)`, which says if that fits the stage.
function makeSubjectFinder({ page, picture: { origin, areas, group } }, svg) {
  const pictureWidth = svg.viewBox.baseVal.width;
  let slideBack = null;

  function subjectOf(ids) {
    const texts = ids.flatMap((id) => [...group(id).querySelectorAll("text")]);
    return {
      area: around(ids.map((id) => areas.get(id))),
      textSize: Math.min(...texts.map((text) => Number(text.getAttribute("font-size")))),
    };
  }

  // Where the label would lie at each point along its wire.
  function* placesFor(id) {
    const wire = group(id).querySelector(".wire");
    const { width, height } = areas.get(id);
    const length = Math.min(wire.getTotalLength(), LONGEST_SLIDE);
    const rightmost = pictureWidth - width - SLIDE_CLEARANCE;
    for (let along = 0; along < length; along += SLIDE_PITCH) {
      const { x, y } = wire.getPointAtLength(along);
      const left = clamp(x + origin.x - width / 2, SLIDE_CLEARANCE, rightmost);
      yield new DOMRect(left, y + origin.y - height / 2, width, height);
    }
  }

  // To the place near its box where the label covers least.
  function slide(id, holds) {
    const link = group(id);
    const home = areas.get(id);
    const { area: box, textSize } = subjectOf([page.links[id].source]);
    const others = [...svg.querySelectorAll(".node, .edge:not(.unreached, .lit)")];
    let best = null;
    for (const place of placesFor(id)) {
      const subject = { area: around([box, place]), textSize };
      if (overlap(place, box, SLIDE_CLEARANCE) || !holds(subject)) continue;
      const covered = sum(others.map((other) => overlap(place, areas.get(other.dataset.id))));
      if (!best || covered < best.covered) best = { place, subject, covered };
    }
    if (!best) return null;
    const label = link.querySelectorAll(".plate, text");
    const next = link.nextSibling;
    const shift = `translate(${best.place.x - home.x} ${best.place.y - home.y})`;
    label.forEach((part) => part.setAttribute("transform", shift));
    link.append(...label); // over its own wire, and whatever else it covers
    link.parentNode.append(link);
    slideBack = () => {
      label.forEach((part) => part.removeAttribute("transform"));
      link.prepend(label[0]);
      link.parentNode.insertBefore(link, next);
    };
    return best.subject;
  }

  return (lit, holds) => {
    slideBack?.();
    slideBack = null;
    if (!lit.length) return null;
    const ends = (end) => lit.flatMap((id) => page.links[id]?.[end] ?? []);
    const changing = [...lit, ...ends("source")];
    const isOneLink = lit.length === 1 && lit[0] in page.links;
    return (
      [[...changing, ...ends("target")], changing].map(subjectOf).find(holds) ??
      (isOneLink ? slide(lit[0], holds) : null) ??
      subjectOf(lit)
    );
  };
}
