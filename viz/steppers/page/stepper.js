// Puts the page together. `app.work` is all that the student has done, `app.pass` the numbers
// that follow from it, and `show` brings every part up to date with both.

const TRAINING = "These are both passes with the new weights. Next goes through them step by step.";

function startStepper(root) {
  const part = (selector) => root.querySelector(selector);
  const page = JSON.parse(part("script").textContent);
  const graph = readGraph(page.graph);
  const { frames } = page;
  const last = frames.length - 1;
  const svg = part("svg");
  page.links = readLinks(page.links, graph);

  const { write, writeLines } = makeWriter(page.scripts);
  const actions = { go, edit, adopt, select, notify, show, write, writeLines };
  const app = { root, part, page, graph, ...actions };
  const work = (app.work = freshWork(app));
  app.pass = runPass(graph, work.numbers);
  app.picture = makePicture(app, svg);
  app.camera = makeCamera(app, svg);
  app.quiz = makeQuiz(app);
  app.descent = makeDescent(app);
  const link = makeLink(app);
  const fields = page.readOnly ? [] : [makeFields(app)];
  const views = [app.quiz, makePlayback(app), app.descent, ...fields, link];
  let selected = null;

  function go(target) {
    work.frame = app.quiz.nearestAllowed(clamp(target, 0, last));
    work.place = Math.max(work.place, work.frame);
    part(".guess").value = "";
    show();
    app.camera.follow(frames[work.frame].lit);
  }

  function edit(leaf, x) {
    if (x !== work.numbers[leaf]) adopt(runPass(graph, work.numbers.with(leaf, x)));
    else show();
  }

  // Other numbers make other questions, so the quiz starts again.
  function adopt(pass) {
    const hadGuesses = work.guesses.size > 0;
    app.pass = pass;
    work.numbers = pass.values;
    app.quiz.restart();
    show();
    if (hadGuesses && !pass.fault) notify("The numbers have changed, so the score starts again.");
  }

  function select(id) {
    selected = id === selected ? null : id;
    if (selected) showNumbers(true);
    show();
    if (selected) part(".details").scrollIntoView({ block: "nearest" });
  }

  function notify(message) {
    part(".notice").textContent = message;
  }

  // The first frame hides every value, which would leave nothing to watch in training.
  function currentFrame() {
    const isTraining = work.frame === 0 && !work.quiz && app.descent.isCurrent();
    if (!isTraining) return frames[work.frame];
    const { known, taken } = frames[last];
    return { ...frames[0], known, taken, lines: [[TRAINING]] };
  }

  function show() {
    const frame = currentFrame();
    const { fault } = app.pass;
    const isAsking = app.quiz.isOpen(work.frame);
    const moment = (app.moment = makeMoment(app, isAsking ? frames[work.frame - 1] : frame));
    const failed = fault ? app.picture.holding(fault.node) : [];
    const final = moment.taken === frames[last].taken ? moment : makeMoment(app, frames[last]);
    const lines = isAsking ? app.quiz.question(work.frame).lines : captionOf(app, frame, moment);
    app.picture.paint(moment, final, { lit: frame.lit, selected: [selected], failed });
    part(".title").textContent = frame.title;
    writeLines(part(".lines"), lines);
    part(".details").hidden = !selected;
    if (selected) {
      writeLines(part(".contributions"), contributionLines(app, page.boxes[selected], moment));
    }
    notify(fault?.message ?? "");
    part(".notice").classList.toggle("wrong", Boolean(fault));
    for (const view of views) view.show();
  }

  function showNumbers(isShown) {
    root.classList.toggle("picture-only", !isShown);
    part(".numbers").ariaExpanded = isShown;
  }

  // A quiz on the backward pass alone starts there again.
  function renew() {
    const pass = newNumbers(app);
    const answered = [...work.guesses.keys()];
    if (!pass) return notify("No other numbers were found that every operation accepts.");
    const isBackward = answered.length && answered.every((at) => frames[at].taken !== null);
    if (work.quiz) work.frame = isBackward ? frames.findIndex(({ taken }) => taken === 0) : 0;
    work.guesses.clear();
    adopt(pass);
    go(work.frame);
  }

  part(".close").onclick = () => select(null);
  part(".numbers").onclick = () => showNumbers(root.classList.contains("picture-only"));
  part(".reset").onclick = () => adopt(runPass(graph, graph.numbers));
  part(".renew").onclick = renew;
  part(".read-only").textContent = page.readOnly;
  for (const live of root.querySelectorAll(".live")) live.hidden = Boolean(page.readOnly);
  listenForGestures(app, svg);
  go(0);
  link.restore();
}

// Each comes as [source, target, ...runs], where a run is a range of steps.
function readLinks(links, graph) {
  const range = ([start, stop]) => Array.from({ length: stop - start }, (_, i) => start + i);
  const read = {};
  for (const [id, [source, target, ...runs]] of Object.entries(links)) {
    const steps = runs.flatMap(range);
    const inputs = new Set(steps.map((at) => graph.steps[at].input));
    read[id] = { source, target, steps, isNorm: inputs.size > 1 };
  }
  return read;
}
