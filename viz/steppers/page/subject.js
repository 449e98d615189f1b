// What the camera should keep in view: the lit labels with the boxes at both their ends, or else
// with the boxes that they change, or else alone. A label too far from its box slides up the wire.

const [SLIDE_PITCH, SLIDE_CLEARANCE] = [8, 4]; // points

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

  // To the place near its box where the label covers least.
  function slide(id, holds) {
    const link = group(id),
      wire = link.querySelector(".wire"),
      home = areas.get(id);
    const { area: box, textSize } = subjectOf([page.links[id].source]);
    const others = [...svg.querySelectorAll(".node, .edge:not(.unreached, .lit)")].map((shown) =>
      areas.get(shown.dataset.id),
    );
    let best = null;
    for (
      let along = 0;
      along < Math.min(wire.getTotalLength(), 100 * SLIDE_PITCH);
      along += SLIDE_PITCH
    ) {
      const { x, y } = wire.getPointAtLength(along);
      const left = clamp(
        x + origin.x - home.width / 2,
        SLIDE_CLEARANCE,
        pictureWidth - home.width - SLIDE_CLEARANCE,
      );
      const place = new DOMRect(left, y + origin.y - home.height / 2, home.width, home.height);
      const subject = { area: around([box, place]), textSize };
      if (overlap(place, box, SLIDE_CLEARANCE) || !holds(subject)) continue;
      const covered = others.reduce((sum, other) => sum + overlap(place, other), 0);
      if (!best || covered < best.covered) best = { place, subject, covered };
    }
    if (!best) return null;
    const label = link.querySelectorAll(".plate, text"),
      next = link.nextSibling;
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
    slideBack = slideBack?.();
    if (!lit.length) return null;
    const ends = (end) => lit.flatMap((id) => page.links[id]?.[end] ?? []);
    const changing = [...lit, ...ends("source")],
      isOneLink = lit.length === 1 && lit[0] in page.links;
    return (
      [[...changing, ...ends("target")], changing].map(subjectOf).find(holds) ??
      (isOneLink ? slide(lit[0], holds) : null) ??
      subjectOf(lit)
    );
  };
}
