// The student's work, and its form in a link: `step=7&n3=0.25&t5=0&rate=0.5&quiz=4&g7=-0.05`.
// It lists what differs from the page as it was saved: numbers, ticks and guesses, by their places.

function freshWork({ page, graph }) {
  return {
    frame: 0,
    numbers: graph.numbers.slice(),
    ticked: new Set(graph.weights),
    rate: String(page.rate),
    quiz: page.quiz,
    place: 0, // the furthest frame reached since the quiz began
    guesses: new Map(), // as typed, by frame
  };
}

function workAsFields(app) {
  const { graph, work } = app;
  const fresh = freshWork(app);
  const fields = {};
  if (work.frame) fields.step = work.frame;
  if (work.rate !== fresh.rate) fields.rate = work.rate;
  if (work.quiz ? work.place || !fresh.quiz : fresh.quiz) {
    fields.quiz = work.quiz ? work.place : "off";
  }
  for (const leaf of graph.leaves) {
    if (work.numbers[leaf] !== fresh.numbers[leaf]) fields[`n${leaf}`] = work.numbers[leaf];
    if (work.ticked.has(leaf) !== fresh.ticked.has(leaf)) {
      fields[`t${leaf}`] = Number(work.ticked.has(leaf));
    }
  }
  for (const [frame, typed] of work.guesses) fields[`g${frame}`] = typed;
  return fields;
}

// Throws if the link is damaged.
function workFromFields(app, fields) {
  const { page, graph } = app;
  const work = freshWork(app);
  const below = (count, text) => {
    if (!/^\d+$/.test(text) || Number(text) >= count) throw new Error(`${text} is out of range`);
    return Number(text);
  };
  const frame = (text) => below(page.frames.length, text);
  const leaf = (text) => {
    if (page.readOnly || graph.nodes[below(graph.nodes.length, text)]) {
      throw new Error("not a leaf");
    }
    return Number(text);
  };
  for (const [key, text] of fields) {
    if (key === "step") work.frame = frame(text);
    else if (key === "rate") work.rate = text;
    else if (key === "quiz") {
      [work.quiz, work.place] = text === "off" ? [false, 0] : [true, frame(text)];
    } else if (/^n\d/.test(key)) work.numbers[leaf(key.slice(1))] = readAnswer(text);
    else if (/^t\d/.test(key)) work.ticked[text === "1" ? "add" : "delete"](leaf(key.slice(1)));
    else if (/^g\d/.test(key) && Number.isFinite(readAnswer(text))) {
      work.guesses.set(frame(key.slice(1)), text);
    }
  }
  return work;
}
