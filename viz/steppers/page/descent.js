// Descend: w ← w − η·∂L/∂w for each ticked weight, once for a press and repeatedly while held.

const HOLD_DELAY = 350; // milliseconds before a press becomes a hold
const DOUBLING_TIME = 600; // of the steps taken between two paints, while held
const MOST_STEPS_A_PAINT = 32;
const PAINT_BUDGET = 8; // milliseconds for those steps

function makeDescent(app) {
  const { page, graph, work, part } = app;
  const digits = Math.max(page.digits, 6);
  const curve = makeCurve(part("canvas"));
  let latest = null; // the last step, while the page still shows its result
  let heldSince = null;
  let wasHeld = false;
  const isCurrent = () => latest?.after === app.pass;

  // Throws why it cannot be taken.
  function stepFrom(before) {
    if (before.fault) throw new Error(before.fault.message);
    if (!work.ticked.size) throw new Error("tick the numbers that it should train");
    const rate = readRate(work.rate);
    const numbers = before.values.slice();
    for (const leaf of work.ticked) numbers[leaf] -= rate * (before.grads[leaf] ?? 0);
    const after = runPass(graph, numbers);
    const fault = numbers.every(Number.isFinite) ? after.fault?.message : "a weight overflows";
    if (fault) throw new Error(`after it, ${fault}. Try a smaller learning rate`);
    return { before, after, rate, moved: new Set(work.ticked) };
  }

  function descend(steps) {
    const deadline = performance.now() + PAINT_BUDGET;
    let refusal = "";
    try {
      for (let count = 0; count < steps; count += 1) {
        latest = stepFrom(latest?.after ?? app.pass);
        curve.add(latest.before.values[graph.root], latest.after.values[graph.root]);
        if (performance.now() > deadline) break;
      }
    } catch (reason) {
      refusal = `No step was taken: ${reason.message}.`;
      release();
    }
    if (latest && !isCurrent()) app.adopt(latest.after);
    if (refusal) app.notify(refusal);
  }

  function whileHeld() {
    if (heldSince === null) return;
    const time = performance.now() - heldSince - HOLD_DELAY;
    wasHeld ||= time > 0;
    if (time > 0) descend(Math.min(2 ** Math.floor(time / DOUBLING_TIME), MOST_STEPS_A_PAINT));
    requestAnimationFrame(whileHeld);
  }

  function hold() {
    if (heldSince !== null) return;
    heldSince = performance.now();
    wasHeld = false;
    whileHeld();
  }

  function release() {
    heldSince = null;
  }

  function updateOf(leaf) {
    if (!latest?.moved.has(leaf)) return "";
    const { before, after, rate } = latest;
    const gradient = factor(before.grads[leaf] ?? 0, page.digits);
    const [old, moved] = [before, after].map((pass) => number(pass.values[leaf], digits));
    return `${graph.names[leaf]} ← ${old} − ${number(rate, digits)} × ${gradient} = ${moved}`;
  }

  function show() {
    if (!isCurrent()) {
      latest = null;
      curve.clear();
    }
    if (part(".rate") !== document.activeElement) part(".rate").value = work.rate;
    part(".progress").hidden = !latest;
    if (!latest) return;
    const loss = (pass) => number(pass.values[graph.root], digits);
    const change = `${graph.names[graph.root]} = ${loss(latest.before)} → ${loss(latest.after)}`;
    const output = (node) => `${graph.names[node]} = ${number(app.pass.values[node], page.digits)}`;
    app.write(part(".loss"), `Step ${curve.steps()}: ${change}`);
    app.writeLines(part(".outputs"), page.outputs.map(output));
    curve.draw();
  }

  const button = part(".descend");
  button.onpointerdown = (event) => event.button === 0 && hold();
  button.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    if (event.repeat) event.preventDefault();
    else hold();
  };
  button.onclick = () => {
    if (!wasHeld) descend(1);
    wasHeld = false;
  };
  button.oncontextmenu = (event) => event.preventDefault(); // a finger's long press
  for (const type of ["pointerup", "pointercancel", "keyup", "blur"]) {
    addEventListener(type, release);
  }
  part(".rate").oninput = ({ target }) => {
    work.rate = target.value;
    app.show();
  };
  app.write(part(".update"), `w ← w − η·∂${graph.names[graph.root]}/∂w`);
  return { isCurrent, updateOf, show };
}

function readRate(typed) {
  try {
    if (readAnswer(typed) > 0) return readAnswer(typed);
  } catch (reason) {
    throw new Error(`the learning rate cannot be read; ${reason.message}`);
  }
  throw new Error("the learning rate must be above 0");
}
