// Numbers that the engine refuses, in the words of autograd/op.py and autograd/passes/flow.py.

function valueFault(graph, node, values) {
  const [low, high] = graph.refused[node] ?? [];
  const size = Math.abs(values[node]);
  if (!Number.isNaN(size) && !(low <= size && size < high)) return null;
  const why = Number.isNaN(size)
    ? "has no finite real result"
    : "would lose its digits to rounding. For numbers this extreme, make the page again from them";
  return { node, message: `${describe(graph, node, values)} ${why}` };
}

function gradientFault(graph, node, values, local) {
  const use = describe(graph, node, values);
  const { remedy } = graph.nodes[node].rule;
  const message = Number.isFinite(local)
    ? `the gradient overflows at ${use}`
    : `${use} has no finite derivative${remedy ? `. ${remedy}` : ""}`;
  return { node, message };
}

// One use of an operation: `log(x = -1)`.
function describe(graph, node, values) {
  const { rule, operands } = graph.nodes[node];
  const label = (x) => (graph.labelled[x] ? `${graph.labels[x] ?? graph.names[x]} = ` : "");
  const shown = operands.slice(0, 12).map((x) => label(x) + general(values[x], 12));
  return `${rule.name}(${shown.join(", ")}${operands.length > 12 ? ", ..." : ""})`;
}
