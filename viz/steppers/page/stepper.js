// Puts the page together. `app.work` is all that the student has done, `app.pass` the numbers
// that follow from it, and `show` brings every part up to date with both.

function startStepper(root) {
  const part = (selector) => root.querySelector(selector);
  const page = JSON.parse(part("script").textContent),
    graph = readGraph(page.graph);
  const { frames } = page,
    last = frames.length - 1,
    svg = part("svg");
  for (const [id, [source, target, ...runs]] of Object.entries(page.links)) {
    const steps = runs.flatMap(everyNumberIn),
      sources = new Set(steps.map((at) => graph.steps[at].input));
    page.links[id] = { source, target, steps, isNorm: sources.size > 1 };
  }

  const app = { root, part, page, graph, go, edit, adopt, select, notify, show };
  const work = (app.work = freshWork(app));
  app.pass = runPass(graph, work.numbers);
  app.picture = makePicture(app, svg);
  app.camera = makeCamera(app, svg);
  app.quiz = makeQuiz(app);
  app.descent = makeDescent(app);
  const link = makeLink(app),
    fields = page.readOnly ? [] : [makeFields(app)];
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
    [app.pass, work.numbers] = [pass, pass.values];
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

  function show() {
    const frame = frames[work.frame],
      { fault } = app.pass,
      isAsking = app.quiz.isOpen(work.frame);
    const moment = (app.moment = makeMoment(app, isAsking ? frames[work.frame - 1] : frame));
    const failed = fault ? app.picture.holding(fault.node) : [];
    app.picture.paint(
      moment,
      moment.taken === frames[last].taken ? moment : makeMoment(app, frames[last]),
      { lit: frame.lit, selected: [selected], failed },
    );
    part(".title").textContent = frame.title;
    setLines(
      part(".lines"),
      isAsking ? app.quiz.question(work.frame).lines : captionOf(app, frame, moment),
    );
    part(".details").hidden = !selected;
    if (selected)
      setLines(part(".contributions"), contributionLines(app, page.boxes[selected], moment));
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
    const pass = newNumbers(app),
      answered = [...work.guesses.keys()];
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

const everyNumberIn = ([start, stop]) => Array.from({ length: stop - start }, (_, i) => start + i);
