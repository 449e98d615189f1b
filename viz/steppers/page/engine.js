// The forward and the backward pass, on the RULES that arithmetic.py writes for each page.
// Nodes are numbered oldest first, and constants after them. NaN stands for "no number".

const sum = (xs) => xs.reduce((a, b) => a + b, 0);

function readGraph({ operations, boxes, folds, ...rest }) {
  const nodes = operations.map((made) => made && { rule: RULES[made[0]], operands: made.slice(1) });
  const everyNode = [...nodes.keys()];
  const graph = {
    ...rest,
    nodes,
    boxes,
    root: nodes.length - 1,
    leaves: everyNode.filter((node) => !nodes[node]),
    operations: everyNode.filter((node) => nodes[node]),
    isFolded: Boolean(folds),
    folded: (box) => folds?.[box][0] ?? [box],
    steps: [], // as in a Walk: newest box first, then its inputs from left to right
    arrivals: nodes.map(() => []), // the steps that add to each gradient
    rank: [], // how many boxes are computed before each
  };
  boxes.forEach((box, rank) => {
    graph.rank[box] = rank;
  });
  for (const node of boxes.filter((box) => nodes[box]).reverse()) {
    (folds?.[node][1] ?? nodes[node].operands).forEach((input, position) => {
      if (input >= nodes.length) return;
      graph.arrivals[input].push(graph.steps.length);
      graph.steps.push({ node, input, position });
    });
  }
  return graph;
}

function apply(rule, operands) {
  const result = operands.some(Number.isNaN) ? NaN : rule.value(operands);
  return Number.isFinite(result) ? result : NaN;
}

const operandsOf = (graph, node, values) => graph.nodes[node].operands.map((x) => values[x]);

function slopesOf(graph, node, values, form = "slopes") {
  const { rule } = graph.nodes[node];
  const operands = operandsOf(graph, node, values);
  if (Number.isNaN(values[node])) return operands.map(() => NaN);
  return (rule[form] ?? rule.slopes)(operands, values[node]);
}

// The gradients of the last of these nodes. One that a flat region cuts off gets none.
function chainRule(graph, order, slopes, grads = [], onOverflow = null) {
  grads[order.at(-1)] = 1;
  for (const node of order.toReversed()) {
    if (grads[node] === undefined) continue;
    const { rule, operands } = graph.nodes[node];
    operands.forEach((input, position) => {
      const local = slopes[node][position];
      if (input >= graph.nodes.length || (rule.flat && local === 0)) return;
      grads[input] = (grads[input] ?? 0) + grads[node] * local;
      if (!Number.isFinite(grads[input])) onOverflow?.(node, local);
    });
  }
  return grads;
}

// For a box, a function from each step into it to that step's local derivative.
function localsOf(graph, box, slopes) {
  if (!graph.isFolded) return (step) => slopes[box][step.position];
  const across = chainRule(graph, graph.folded(box), slopes);
  return (step) => across[step.input] ?? 0;
}

// Both passes from these leaves. `fault` is what the engine would have refused first, if anything.
function runPass(graph, numbers) {
  const values = numbers.slice();
  const slopes = new Array(graph.nodes.length);
  const grads = new Array(graph.nodes.length);
  let fault = null;
  for (const node of graph.operations) {
    values[node] = apply(graph.nodes[node].rule, operandsOf(graph, node, values));
    fault ??= valueFault(graph, node, values);
    if (fault?.node === node) values[node] = NaN;
    slopes[node] = slopesOf(graph, node, values);
  }
  grads[graph.root] = 1;
  if (fault) grads.fill(NaN);
  else if (graph.operations.length) {
    chainRule(graph, graph.operations, slopes, grads, (node, local) => {
      fault ??= gradientFault(graph, node, values, local);
    });
  }
  let localOf;
  const locals = graph.steps.map((step, index) => {
    if (step.node !== graph.steps[index - 1]?.node) localOf = localsOf(graph, step.node, slopes);
    return localOf(step);
  });
  const contributions = graph.steps.map(({ node }, index) =>
    grads[node] === undefined ? 0 : grads[node] * locals[index] + 0,
  );
  return { values, slopes, grads, locals, contributions, fault };
}
