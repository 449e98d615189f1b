// New numbers: a search for short ones that make a problem worth working by hand.

const MOST_TRIES = 600;
const SEARCH_TIME = 400; // milliseconds
const HANDY = [0.003, 100]; // the sizes that are easy to work with
const ZERO_COST = 6; // an answer of 0 is as bad as one this many powers of ten outside them
const KEPT_COST = 2; // likewise, for a number that has not changed
const TWIN_COST = 0.1; // and for one as large as another, which would hide a mix-up of the two

// The best pass found, or null if every try was outside some operation's domain.
function newNumbers({ graph, pass: current }) {
  const isWeight = new Set(graph.weights);
  const deadline = performance.now() + SEARCH_TIME;
  // Beside weights, a 0 or a 1 is probably a label or a bit, and no other number would make sense.
  const isBit = (leaf) => !isWeight.has(leaf) && [0, 1].includes(graph.numbers[leaf]);
  const leaves = graph.leaves.filter((leaf) => !(isWeight.size && isBit(leaf)));
  let best = null;
  let lowest = Infinity;
  for (let tries = 0; tries < MOST_TRIES && lowest > 0; tries += 1) {
    if (best && performance.now() > deadline) break;
    const numbers = best ? best.values.slice() : graph.numbers.slice();
    const share = 0.5 ** (tries % 4);
    for (const leaf of leaves) {
      if (Math.random() < share) {
        numbers[leaf] = drawn(graph.numbers[leaf], isWeight.has(leaf), tries % 3 === 0);
      }
    }
    const pass = runPass(graph, numbers);
    const kept = leaves.filter((leaf) => numbers[leaf] === current.values[leaf]).length;
    if (pass.fault || kept === leaves.length) continue;
    const twins = leaves.length - new Set(leaves.map((leaf) => Math.abs(numbers[leaf]))).size;
    const cost = awkwardness(graph, pass) + KEPT_COST * kept + TWIN_COST * twins;
    if (cost < lowest) [best, lowest] = [pass, cost];
  }
  return best;
}

// Near the page's own number in size, or else of ordinary size. Only a weight changes its sign.
function drawn(original, isWeight, isOrdinary) {
  const size = Math.abs(original);
  const sign = isWeight ? Math.sign(Math.random() - 0.5) : Math.sign(original) || 1;
  const top = !isWeight && size <= 1 ? 0.95 : 1.5; // a probability stays one
  const near = Math.min(size * (0.5 + Math.random()), size <= 1 ? top : Infinity);
  const x = isOrdinary || !size ? 0.1 + (top - 0.1) * Math.random() : near;
  return sign * rounded(x, x < 1 ? 1 : 2);
}

// How far the answers lie outside the handy sizes, in powers of ten.
function awkwardness(graph, pass) {
  const values = graph.boxes.filter((box) => graph.nodes[box]).map((box) => pass.values[box]);
  const [low, high] = HANDY.map(Math.log10);
  function cost(x) {
    const power = Math.log10(Math.abs(x));
    return clamp(Math.max(low - power, power - high), 0, ZERO_COST);
  }
  return sum([...values, ...pass.contributions].map(cost));
}
