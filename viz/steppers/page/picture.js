// Fills the picture's fixed shapes with the numbers and colours of one moment.
// `page.labels` has each group's lines; a line is a list of spans [text, colour], and either of
// those may be a quantity. It is 0 where it never changes.

const OF_THE_BACKWARD_PASS = ["gradient", "carried", "term", "local"];

const MANY_GROUPS = 200;

const spansIn = (text) => (text.children.length ? [...text.children] : [text]);

function makePicture({ page, graph }, svg) {
  const { origin, areas } = measurePlates(svg);
  const quantities = {}; // equal ones are one object, so that a moment reads each once
  const shared = (quantity) => quantity && (quantities[quantity] ??= quantity);
  const groups = new Map(
    [...svg.querySelectorAll("[data-id]")].map((group) => {
      const id = group.dataset.id,
        texts = [...group.querySelectorAll("text")];
      const lines = page.labels[id].map((spans, row) => ({
        spans: spans.map((span) => span.map(shared)),
        text: texts[row],
        tspans: spansIn(texts[row]),
      }));
      const own = shared(
        id in page.links ? ["carried", id] : id in page.boxes && ["gradient", ...page.boxes[id]],
      );
      const [wire, head] = [".wire", ".head"].map((shape) => group.querySelector(shape));
      return [
        id,
        {
          group,
          lines,
          own,
          wire,
          head,
          route: wire?.getAttribute("d"),
          kind: group.getAttribute("class"),
        },
      ];
    }),
  );

  function colourOf({ state, amount, isNorm }) {
    const { colours } = page;
    if (state === "unreached" || !Number.isFinite(amount)) return colours.muted;
    return isNorm
      ? colours.norm
      : amount > 0
        ? colours.positive
        : amount < 0
          ? colours.negative
          : colours.zero;
  }

  // Thicker for a greater size, on a logarithmic scale, as in viz/graphs/dot.py.
  function widthScale(final) {
    const [thinnest, thickest, mostDecades] = page.widths;
    const powers = Object.keys(page.links).map((id) =>
      Math.log10(Math.abs(final.read(groups.get(id).own).amount)),
    );
    const finite = powers.filter(Number.isFinite),
      top = Math.max(...finite);
    const decades = clamp(top - Math.min(...finite), 2, mostDecades);
    return (amount) =>
      thinnest +
      (thickest - thinnest) *
        (Math.max(1 - (top - Math.log10(Math.abs(amount))) / decades, 0) || 0);
  }

  // A line stays out of sight until the backward pass gives it something to say.
  function paintLines(lines, moment, isShown) {
    for (const { spans, text, tspans } of lines) {
      const awaited = spans.filter(([content]) => OF_THE_BACKWARD_PASS.includes(content[0]));
      const isWaiting =
        awaited.length && awaited.every(([content]) => moment.read(content).state === "unreached");
      const isVisible = isShown ?? !isWaiting;
      setAttribute(text, "display", isVisible ? "inline" : "none");
      if (!isVisible) continue;
      spans.forEach(([content, colour], i) => {
        if (content) setText(tspans[i], moment.text(content));
        if (colour) setAttribute(tspans[i], "fill", colourOf(moment.read(colour)));
      });
    }
  }

  // `marked` has the ids that get each further class, such as {lit: ["e7"]}.
  function paint(moment, final, marked) {
    const widthOf = widthScale(final);
    for (const [id, { group, lines, own, wire, head, route, kind }] of groups) {
      const reading = own && moment.read(own),
        isLink = id in page.links;
      const classes = [
        kind,
        reading.state,
        ...Object.keys(marked).filter((name) => marked[name].includes(id)),
      ];
      if (id in page.boxes && !moment.isKnown(page.boxes[id].at(-1))) classes.push("unknown");
      setAttribute(group, "class", classes.filter(Boolean).join(" "));
      const isLabelled = isLink ? reading.state !== "unreached" || classes.includes("lit") : null;
      paintLines(lines, moment, isLabelled);
      if (!isLink) continue;
      const colour = reading.state === "unreached" ? page.colours.waiting : colourOf(reading);
      setAttribute(wire, "d", isLabelled ? route : route.replace(/(?!^)M/g, "L")); // with no gaps for text
      setAttribute(wire, "stroke", colour);
      for (const name of ["fill", "stroke"]) setAttribute(head, name, colour);
      // Only a finished wire has its true width, which would give its gradient away.
      setAttribute(
        wire,
        "stroke-width",
        reading.state === "final" ? widthOf(reading.amount).toFixed(2) : "1.2",
      );
    }
  }

  // In a large picture, laying out text that is off the screen is most of the cost of an edit.
  function keepTo(view) {
    if (groups.size < MANY_GROUPS) return;
    for (const [id, { group }] of groups)
      group.toggleAttribute("data-away", !overlap(areas.get(id), view));
  }

  // The boxes in which this node is computed.
  const holding = (node) =>
    Object.keys(page.boxes).filter((id) =>
      page.boxes[id].some((box) => graph.nodes[box] && graph.folded(box).includes(node)),
    );

  return { paint, keepTo, holding, origin, areas, group: (id) => groups.get(id).group };
}
