// What the quiz asks in a frame: {lines, answer, accepts}, or null if it could not be answered.

const DUST = 1e-14; // 0.1 + 0.2 − 0.3 is 0 on paper
const SUMS = ["add", "sub", "total", "mean", "dot"];

function questionOf(app, frame) {
  const { page, graph, pass } = app;
  const step = graph.steps[frame.step];
  const box = step?.node ?? frame.node;
  const [shown, asked] = page.formulas[box] ?? [];
  const formula = asked === 1 ? shown : asked;
  if (!formula || pass.fault) return null;
  const answer = step ? pass.contributions[frame.step] : pass.values[box];
  const isDust = Math.abs(answer) <= DUST * (step ? 0 : sizeOfTerms(app, box));
  const fits = (guess, tolerance) => isRight(guess, answer, tolerance) || (isDust && guess === 0);

  // The fewest digits at which correct arithmetic on the numbers shown is safely right.
  for (let digits = page.digits; digits <= 17; digits += 1) {
    if (!redone(app, box, step, digits).every((x) => fits(x, page.tolerance / 4))) continue;
    const accepts = (guess) => fits(guess, page.tolerance);
    const line = workedOut(app, formula, digits);
    if (!step) return { lines: [`${line}?`], answer, accepts };
    const lines = [
      line + shortest(pass.values[box], digits),
      `${partial(app, box)} = ${shortest(pass.grads[box] ?? 0, digits)}`,
      `${frame.unsolved}. How much is added?`,
    ];
    return { lines, answer, accepts };
  }
  return null;
}

function sizeOfTerms({ graph, pass }, node) {
  if (!SUMS.includes(graph.nodes[node].rule.name)) return 0;
  const terms = operandsOf(graph, node, pass.values).map((x, i) => x * pass.slopes[node][i] || x);
  return sum(terms.map(Math.abs));
}

// What a student gets from the rounded numbers. For a step they may use the box's value as it
// is shown, as in y(1 − y), or work it out again.
function redone({ graph, pass }, box, step, digits) {
  const order = graph.folded(box);
  const values = [];
  for (const node of order) {
    for (const x of graph.nodes[node].operands) {
      values[x] ??= rounded(pass.values[x], x < graph.nodes.length ? digits : graph.constantDigits);
    }
    values[node] = apply(graph.nodes[node].rule, operandsOf(graph, node, values));
  }
  if (!step) return [values[box]];
  if (pass.grads[box] === undefined) return [0];
  return [values[box], rounded(pass.values[box], digits)].map((result) => {
    const slopes = [];
    values[box] = result;
    for (const node of order) slopes[node] = slopesOf(graph, node, values, "textbook");
    return rounded(pass.grads[box], digits) * localsOf(graph, box, slopes)(step);
  });
}
