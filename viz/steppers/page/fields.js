// Edit: a field for each input and weight, with a tick for those that Descend moves.

const FIELDS_AT_A_TIME = 300;

function makeFields(app) {
  const { graph, work, part } = app;
  const rows = new Map();
  const isWeight = new Set(graph.weights);
  const leaves = [...graph.weights, ...graph.leaves.filter((leaf) => !isWeight.has(leaf))];

  function addRow(leaf) {
    const row = part("template.field").content.firstElementChild.cloneNode(true);
    const [tick, name, gradient, input, note] = row.children;
    app.write(name, graph.names[leaf]);
    name.title = input.ariaLabel = graph.names[leaf];
    tick.title = `Train ${graph.names[leaf]}`;
    tick.onchange = () => {
      work.ticked[tick.checked ? "add" : "delete"](leaf);
      app.show();
    };
    name.onpointerdown = (event) => dragNumber(app, leaf, event);
    input.oninput = () => type(leaf, input, note);
    input.onblur = () => input.value && showRow(leaf);
    input.onkeydown = (event) => {
      const pixels = { ArrowUp: 10, ArrowDown: -10 }[event.key];
      if (!pixels) return;
      event.preventDefault();
      app.edit(leaf, dragged(app, leaf, work.numbers[leaf], pixels));
      input.value = fieldText(work.numbers[leaf]);
    };
    rows.set(leaf, { tick, gradient, input, note });
    part(".fields").append(row);
  }

  // Half-typed text such as `-` changes nothing.
  function type(leaf, input, note) {
    try {
      const typed = readAnswer(input.value);
      input.ariaInvalid = null;
      app.edit(leaf, typed);
    } catch (reason) {
      input.ariaInvalid = "true";
      input.placeholder = fieldText(work.numbers[leaf]);
      app.write(note, isBlank(input.value) ? "" : `Not a number yet: ${reason.message}.`);
    }
  }

  function showRow(leaf) {
    const { tick, gradient, input, note } = rows.get(leaf);
    const text = fieldText(work.numbers[leaf]);
    const isTyping = input === document.activeElement && holds(input.value, work.numbers[leaf]);
    if (!isTyping && input.value !== text) input.value = text;
    if (input.ariaInvalid) input.ariaInvalid = null;
    tick.checked = work.ticked.has(leaf);
    const total = ["gradient", leaf];
    const isReached = app.moment.read(total).state !== "unreached";
    setText(gradient, isReached ? `grad ${app.moment.text(total)}` : "");
    app.write(note, app.descent.updateOf(leaf));
  }

  function addRows() {
    leaves.slice(rows.size, rows.size + FIELDS_AT_A_TIME).forEach(addRow);
    part(".more").hidden = rows.size === leaves.length;
    part(".more").textContent = `Show more of the other ${leaves.length - rows.size}`;
  }

  const show = () => [...rows.keys()].forEach(showRow);
  part(".more").onclick = () => {
    addRows();
    show();
  };
  addRows();
  return { show };
}

function holds(text, x) {
  try {
    return readAnswer(text) === x;
  } catch {
    return false;
  }
}

// As it was typed, if it is short.
function fieldText(x) {
  return String(rounded(x, 10) === x ? x : rounded(x, 6));
}

// A pixel is worth a power of ten that suits the number's size.
function dragged({ graph }, leaf, start, pixels) {
  const size = Math.max(Math.abs(graph.numbers[leaf]), Math.abs(start)) || 1;
  const unit = 10 ** Math.max(Math.floor(Math.log10(size)) - (size < 1 ? 1 : 2), -300);
  const moved = Math.round(start / unit + pixels) * unit;
  return Number.isFinite(moved) ? rounded(moved, 12) + 0 : start;
}

// Until the pointer lifts, moving it right or left changes the leaf.
function dragNumber(app, leaf, down) {
  const start = app.work.numbers[leaf];
  const dragging = new AbortController();
  const { signal } = dragging;
  let hasMoved = false;
  function move(event) {
    hasMoved ||= Math.abs(event.x - down.x) > CLICK_REACH;
    if (hasMoved) app.edit(leaf, dragged(app, leaf, start, event.x - down.x));
  }
  addEventListener("pointermove", move, { signal });
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, () => dragging.abort(), { signal });
  }
}
