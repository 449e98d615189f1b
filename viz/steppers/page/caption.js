// The worked lines under the picture. Those of a step are worded as in autograd/walking/steps.py.

function captionOf(app, frame, moment) {
  if ("step" in frame) return stepLines(app, frame);
  if (!("node" in frame)) return frame.lines.map((line) => line.map(moment.text).join(""));
  const { digits, formulas } = app.page;
  const [formula] = formulas[frame.node];
  return [workedOut(app, formula, digits) + number(app.pass.values[frame.node], digits)];
}

// A formula is fixed text and [node, when it needs brackets].
function workedOut({ pass }, formula, digits) {
  function filled([node, brackets]) {
    const text = shortest(pass.values[node], digits);
    const isLoose = text.startsWith("−") || (brackets === "base" && /\de/.test(text));
    return brackets && isLoose ? `(${text})` : text;
  }
  return formula.map((piece) => (typeof piece === "string" ? piece : filled(piece))).join("");
}

// At 17 digits 0.1 would read 0.10000000000000001.
function shortest(x, digits) {
  return number(x, digits > 15 && rounded(x, 15) === x ? 15 : digits);
}

function partial({ graph }, node) {
  return `∂${graph.names[graph.root]}/∂${graph.names[node]}`;
}

// `−0.2219 × 0.2421 = −0.05372`
function product({ page: { digits }, graph, pass }, step) {
  const upstream = pass.grads[graph.steps[step].node] ?? 0;
  const amount = number(pass.contributions[step], digits);
  return `${number(upstream, digits)} × ${factor(pass.locals[step], digits)} = ${amount}`;
}

function stepLines(app, { step, rule }) {
  const { graph, pass } = app;
  const { digits } = app.page;
  const { node, input } = graph.steps[step];
  const note = pass.grads[node] === undefined ? " (a flat region cuts this path)" : "";
  const lines = [`${rule} = ${product(app, step)}${note}`];
  const arrivals = graph.arrivals[input];
  if (arrivals.length === 1) return lines;

  const rank = arrivals.indexOf(step);
  const added = pass.contributions[step];
  const earlier = sum(arrivals.slice(0, rank).map((at) => pass.contributions[at]));
  const working = rank ? `${number(earlier, digits)} + ${factor(added, digits)} = ` : "";
  const state = rank === arrivals.length - 1 ? ", complete" : " so far";
  const count = `${rank + 1} of ${arrivals.length} contributions`;
  const total = number(earlier + added, digits);
  return [...lines, `${partial(app, input)} = ${working}${total}${state} (${count})`];
}
