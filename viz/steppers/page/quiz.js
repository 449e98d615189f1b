// The quiz: which questions are open, the guesses, the score and the summary.

const MOST_TO_REVISIT = 8;

function makeQuiz(app) {
  const { page, work, part } = app;
  const last = page.frames.length - 1;
  const rule = `An answer within ${number(100 * page.tolerance, 6)}% of the true value is right.`;
  let questions = new Map();
  let askedOf = null;

  function question(at) {
    if (askedOf !== app.pass) [questions, askedOf] = [new Map(), app.pass];
    if (!questions.has(at)) questions.set(at, questionOf(app, page.frames[at]));
    return questions.get(at);
  }

  const isOpen = (at) => work.quiz && !work.guesses.has(at) && question(at) !== null;
  const wasRight = (at) => Boolean(question(at)?.accepts(readAnswer(work.guesses.get(at))));
  const score = (frames) => `${frames.filter(wasRight).length} of ${frames.length} right`;

  // A later frame would give an answer away. Those before the student's place were seen already.
  function nearestAllowed(target) {
    for (let at = work.place; at < target; at += 1) if (isOpen(at)) return at;
    return target;
  }

  function restart() {
    work.guesses.clear();
    work.place = work.frame;
  }

  function tell(message, verdict = "") {
    Object.assign(part(".feedback"), { textContent: message, className: `feedback ${verdict}` });
  }

  function check(event) {
    event.preventDefault();
    const typed = part(".guess").value.trim();
    if (isBlank(typed)) return tell("Type a number, such as 0.05, −0,05, 1/4 or 2e-3.", "wrong");
    try {
      readAnswer(typed);
    } catch (reason) {
      return tell(`That cannot be read as a number: ${reason.message}.`, "wrong");
    }
    work.guesses.set(work.frame, typed);
    app.show();
  }

  function linkTo(at) {
    const [textContent] = page.frames[at].title.split(" of ");
    return element("button", { textContent, onclick: () => app.go(at) });
  }

  function summary(answered) {
    const forward = answered.filter((at) => page.frames[at].taken === null);
    const backward = answered.filter((at) => page.frames[at].taken !== null);
    const halves = Object.entries({ forward, backward }).filter(([, frames]) => frames.length);
    const missed = answered.filter((at) => !wasRight(at)).sort((a, b) => a - b);
    const links = missed.slice(0, MOST_TO_REVISIT).map(linkTo);
    return [
      element("strong", { textContent: `Quiz finished: ${score(answered)}. ` }),
      `${halves.map(([half, frames]) => `Going ${half}, ${score(frames)}.`).join(" ")} `,
      ...(links.length ? ["Look again at ", ...links] : []),
    ];
  }

  function show() {
    const at = work.frame;
    const isAsking = isOpen(at);
    const answered = [...work.guesses.keys()];
    app.root.classList.toggle("quizzing", work.quiz);
    part(".quiz").checked = work.quiz;
    part(".score").textContent = answered.length ? ` · ${score(answered)}` : "";
    if (!isAsking && part("form").contains(document.activeElement)) part(".next").focus();
    part("form").hidden = !isAsking;
    if (work.guesses.has(at) && question(at)) {
      const [verdict, words] = wasRight(at) ? ["right", "✓ Right"] : ["wrong", "✗ Not right"];
      const truth = number(question(at).answer, page.digits);
      tell(`${words}: you said ${work.guesses.get(at)}, and it is ${truth}.`, verdict);
    } else tell(isAsking ? rule : "");
    const isOver = at === last && !isAsking && answered.length > 0;
    part(".summary").replaceChildren(...(isOver ? summary(answered) : []));
  }

  part("form").onsubmit = check;
  part(".quiz").onchange = ({ target }) => {
    work.quiz = target.checked;
    restart();
    app.go(work.frame);
  };
  return { question, isOpen, nearestAllowed, restart, show };
}
