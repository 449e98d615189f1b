// What a clicked box holds: the contributions to its gradient, and their sum.

const MOST_LISTED = 40;

function contributionLines(app, nodes, moment) {
  const { page, graph, pass } = app;
  const value = (node) => `${graph.names[node]} = ${moment.text(["value", node])}`;
  const gradient = (node) => `${partial(app, node)} = ${moment.text(["gradient", node])}`;
  const isTaken = (step) => step < moment.taken;

  function oneStep(step) {
    const from = graph.names[graph.steps[step].node];
    return `• from ${from}: ${isTaken(step) ? product(app, step) : "?"}`;
  }

  function otherSteps(steps) {
    const taken = steps.filter(isTaken);
    const amount = sum(taken.map((step) => pass.contributions[step]));
    return `• from ${steps.length} more: ${taken.length ? number(amount, page.digits) : "?"}`;
  }

  if (nodes.length > 1) {
    const listed = nodes.slice(0, MOST_LISTED).map((node) => `${value(node)}, ${gradient(node)}`);
    if (nodes.length > MOST_LISTED) listed.push(`and ${nodes.length - MOST_LISTED} more`);
    return [`${nodes.length} nodes in one box`, ...listed];
  }
  const [node] = nodes;
  const arrivals = graph.arrivals[node];
  const listed = arrivals.slice(0, MOST_LISTED).map(oneStep);
  if (arrivals.length > MOST_LISTED) listed.push(otherSteps(arrivals.slice(MOST_LISTED)));
  const heading = listed.length ? "Contributions to the gradient:" : "The gradient starts here.";
  return [value(node), heading, ...listed, gradient(node)];
}
