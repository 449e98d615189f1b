// What a clicked box holds: the contributions to its gradient, and their sum.

const MOST_LISTED = 40;

function contributionLines(app, nodes, moment) {
  const {
    page: { digits },
    graph,
    pass,
  } = app;
  const value = (node) => `${graph.names[node]} = ${moment.text(["value", node])}`;
  const gradient = (node) => `${partial(app, node)} = ${moment.text(["gradient", node])}`;
  if (nodes.length > 1) {
    const more = nodes.length > MOST_LISTED ? [`and ${nodes.length - MOST_LISTED} more`] : [];
    const listed = nodes.slice(0, MOST_LISTED).map((node) => `${value(node)}, ${gradient(node)}`);
    return [`${nodes.length} nodes in one box`, ...listed, ...more];
  }

  const [node] = nodes,
    arrivals = graph.arrivals[node],
    rest = arrivals.slice(MOST_LISTED);
  const listed = arrivals
    .slice(0, MOST_LISTED)
    .map(
      (step) =>
        `• from ${graph.names[graph.steps[step].node]}: ${step < moment.taken ? product(app, step) : "?"}`,
    );
  if (rest.length) {
    const arrived = rest.filter((step) => step < moment.taken);
    const sum = arrived.reduce((total, step) => total + pass.contributions[step], 0);
    listed.push(`• from ${rest.length} more: ${arrived.length ? number(sum, digits) : "?"}`);
  }
  const heading = listed.length ? "Contributions to the gradient:" : "The gradient starts here.";
  return [value(node), heading, ...listed, gradient(node)];
}
