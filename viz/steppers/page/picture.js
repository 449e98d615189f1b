// Fills the picture's fixed shapes with the numbers and colours of one moment.
// `page.labels` has each group's lines; a line is a list of spans [text, colour], and either of
// those may be a quantity. It is 0 where it never changes.

const OF_THE_BACKWARD_PASS = ["gradient", "carried", "term", "local"];
const MANY_GROUPS = 200;

// By id, the elements of each box, link and sum, and the quantities that fill them in.
function readGroups(page, svg) {
  const quantities = {}; // equal ones are one object, so that a moment reads each once
  const shared = (quantity) => quantity && (quantities[quantity] ??= quantity);

  function readLine(text, spans) {
    const tspans = text.children.length ? [...text.children] : [text];
    return { text, tspans, spans: spans.map((span) => span.map(shared)) };
  }

  function readGroup(group) {
    const { id } = group.dataset;
    const texts = group.querySelectorAll("text");
    const lines = page.labels[id].map((spans, row) => readLine(texts[row], spans));
    const read = { group, lines, kind: group.getAttribute("class") };
    if (id in page.boxes) read.gradient = shared(["gradient", ...page.boxes[id]]);
    if (id in page.links) {
      read.gradient = shared(["carried", id]);
      read.wire = group.querySelector(".wire");
      read.head = group.querySelector(".head");
      read.route = read.wire.getAttribute("d");
    }
    return [id, read];
  }

  return new Map([...svg.querySelectorAll("[data-id]")].map(readGroup));
}

function makePicture({ page, graph }, svg) {
  const { colours } = page;
  const { origin, areas } = measurePlates(svg);
  const groups = readGroups(page, svg);

  function colourOf({ state, amount, isNorm }) {
    if (state === "unreached" || !Number.isFinite(amount)) return colours.muted;
    if (isNorm) return colours.norm;
    if (amount === 0) return colours.zero;
    return amount > 0 ? colours.positive : colours.negative;
  }

  // Thicker for a greater size, on a logarithmic scale, as in viz/graphs/dot.py.
  function widthScale(final) {
    const [thinnest, thickest, mostDecades] = page.widths;
    const powerOf = (amount) => Math.log10(Math.abs(amount));
    const powers = Object.keys(page.links)
      .map((id) => powerOf(final.read(groups.get(id).gradient).amount))
      .filter(Number.isFinite);
    const top = Math.max(...powers);
    const decades = clamp(top - Math.min(...powers), 2, mostDecades);
    return (amount) => {
      const share = Math.max(1 - (top - powerOf(amount)) / decades, 0) || 0;
      return thinnest + (thickest - thinnest) * share;
    };
  }

  // A line stays out of sight until the backward pass gives it something to say.
  function isWaiting({ spans }, moment) {
    const awaited = spans.filter(([content]) => OF_THE_BACKWARD_PASS.includes(content[0]));
    const isUnreached = ([content]) => moment.read(content).state === "unreached";
    return awaited.length > 0 && awaited.every(isUnreached);
  }

  function paintLine({ spans, text, tspans }, moment, isVisible) {
    setAttribute(text, "display", isVisible ? "inline" : "none");
    if (!isVisible) return;
    spans.forEach(([content, colour], i) => {
      if (content) setText(tspans[i], moment.text(content));
      if (colour) setAttribute(tspans[i], "fill", colourOf(moment.read(colour)));
    });
  }

  function paintWire({ wire, head, route }, reading, isLabelled, widthOf) {
    const colour = reading.state === "unreached" ? colours.waiting : colourOf(reading);
    // Only a finished wire has its true width, which would give its gradient away.
    const width = reading.state === "final" ? widthOf(reading.amount).toFixed(2) : "1.2";
    const withoutGaps = () => route.replace(/(?!^)M/g, "L");
    setAttribute(wire, "d", isLabelled ? route : withoutGaps());
    setAttribute(wire, "stroke", colour);
    setAttribute(wire, "stroke-width", width);
    setAttribute(head, "stroke", colour);
    setAttribute(head, "fill", colour);
  }

  // `marked` has the ids that get each further class, such as {lit: ["e7"]}.
  function paint(moment, final, marked) {
    const widthOf = widthScale(final);
    for (const [id, parts] of groups) {
      const reading = parts.gradient && moment.read(parts.gradient);
      const marks = Object.keys(marked).filter((name) => marked[name].includes(id));
      if (reading) marks.unshift(reading.state);
      if (id in page.boxes && !moment.isKnown(page.boxes[id].at(-1))) marks.push("unknown");
      setAttribute(parts.group, "class", [parts.kind, ...marks].join(" "));
      if (parts.wire) {
        const isLabelled = reading.state !== "unreached" || marks.includes("lit");
        for (const line of parts.lines) paintLine(line, moment, isLabelled);
        paintWire(parts, reading, isLabelled, widthOf);
      } else {
        for (const line of parts.lines) paintLine(line, moment, !isWaiting(line, moment));
      }
    }
  }

  // In a large picture, laying out text that is off the screen is most of the cost of an edit.
  function keepTo(view) {
    if (groups.size < MANY_GROUPS) return;
    for (const [id, { group }] of groups) {
      group.toggleAttribute("data-away", !overlap(areas.get(id), view));
    }
  }

  // The ids of the boxes in which this node is computed.
  function holding(node) {
    const computes = (box) => graph.nodes[box] && graph.folded(box).includes(node);
    return Object.keys(page.boxes).filter((id) => page.boxes[id].some(computes));
  }

  return { paint, keepTo, holding, origin, areas, group: (id) => groups.get(id).group };
}
