// The numbers that the picture shows in one frame, as viz/graphs/quantities.py reads them.
// A quantity is a list that starts with its kind. A reading is {state, amount, isNorm}.

const UNREACHED = { state: "unreached", amount: 0 };

// `frame.known` boxes have been computed, and `frame.taken` steps taken: null on the way forward.
function makeMoment({ page, graph, pass }, { known, taken }) {
  const isKnown = (node) => !graph.nodes[node] || graph.rank[node] < known;
  const onceKnown = (node, amount) => (isKnown(node) ? { state: "final", amount } : UNREACHED);

  // The sum of these steps' contributions to each of their inputs, or the norm of several sums.
  function sumOf(steps, isNorm) {
    const sums = new Map();
    let arrived = 0;
    for (const step of steps) {
      if (step >= taken) continue;
      const { input } = graph.steps[step];
      sums.set(input, (sums.get(input) ?? 0) + pass.contributions[step]);
      arrived += 1;
    }
    if (!arrived) return UNREACHED;
    const amount = [...sums.values()].reduce((a, b) => (isNorm ? Math.hypot(a, b) : a + b), 0);
    return { state: arrived === steps.length ? "final" : "partial", amount, isNorm };
  }

  const readers = {
    value: (node) => onceKnown(node, pass.values[node]),
    gradient(...nodes) {
      if (nodes.includes(graph.root) && taken !== null) return { state: "final", amount: 1 };
      const arrivals = nodes.flatMap((node) => graph.arrivals[node]);
      return sumOf(arrivals, nodes.length > 1);
    },
    carried: (link) => sumOf(page.links[link].steps, page.links[link].isNorm),
    local(link) {
      const [step] = page.links[link].steps;
      return step < taken ? { state: "final", amount: pass.locals[step] } : UNREACHED;
    },
    // A softmax is the slope of logsumexp.
    probability: (normaliser, position, box) => onceKnown(box, pass.slopes[normaliser][position]),
    idle(low, high, ...units) {
      const isIdle = (node) =>
        pass.values[node] <= (low ?? -Infinity) || pass.values[node] >= (high ?? Infinity);
      const count = units.filter((unit) => unit.every(isIdle)).length;
      return onceKnown(units.at(-1).at(-1), pass.fault ? NaN : count);
    },
  };
  readers.term = readers.carried;

  const readings = new Map();
  function read(quantity) {
    if (!readings.has(quantity)) readings.set(quantity, readers[quantity[0]](...quantity.slice(1)));
    return readings.get(quantity);
  }

  function text(span) {
    if (typeof span === "string") return span;
    const { state, amount } = read(span);
    const [kind] = span;
    if (state === "unreached") return "?";
    const written = (kind === "local" || kind === "term" ? factor : number)(amount, page.digits);
    return kind === "gradient" && state === "partial" ? `${written} so far` : written;
  }

  return { read, text, isKnown, taken };
}
