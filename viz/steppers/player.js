// Shows the frames that viz/player/frames.py worked out. No number is computed here.

const FRAME_TIME = 1400; // milliseconds, while playing
const PANS = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] };

function startPlayer(root) {
  const part = (selector) => root.querySelector(selector);
  const { frames, digits, litLook, quiz } = JSON.parse(part("script").textContent);
  const groups = new Map([...root.querySelectorAll("[data-id]")].map((g) => [g.dataset.id, g]));
  const camera = makeCamera(part("svg"));
  const last = frames.length - 1;
  const guesses = new Map(); // by frame
  const painted = new Map(); // the look that each group has now
  let position = 0, timer = null, selected = null;

  const isAsking = (at) => part(".quiz").checked && frames[at].answer !== null && !guesses.has(at);

  function go(target) {
    target = Math.min(Math.max(target, 0), last);
    for (let at = position; at < target; at += 1) {
      if (isAsking(at)) target = at; // a later frame would give the answer away
    }
    position = target;
    part(".guess").value = "";
    show();
    camera.follow(groups.get(frames[position].lit[0]) ?? part(".node"));
  }

  function show() {
    const frame = frames[position], asking = isAsking(position);
    const revealed = asking ? position - 1 : position;
    const looks = Object.assign({}, ...frames.slice(0, revealed + 1).map((f) => f.changes));
    for (const id of frame.lit) {
      const [attributes, rows] = looks[id];
      looks[id] = [{ ...attributes, ...litLook, class: `${attributes.class} lit` }, rows];
    }
    for (const [id, group] of groups) {
      if (painted.get(id) !== looks[id]) paint(group, looks[id]);
      painted.set(id, looks[id]);
      group.classList.toggle("selected", id === selected);
    }
    showPanel(frame, asking);
    part(".details").hidden = !selected;
    if (selected) showContributions(looks[selected][1], revealed);
    if (asking || position === last) pause();
  }

  function paint(group, [attributes, rows]) {
    for (const [name, value] of Object.entries(attributes)) group.setAttribute(name, value);
    group.querySelectorAll("text").forEach((text, row) => {
      const [bold, plain, , colour] = rows[row];
      text.firstChild.textContent = bold;
      text.lastChild.textContent = plain;
      text.setAttribute("fill", colour);
    });
  }

  function write(element, lines) {
    const div = (line) => Object.assign(document.createElement("div"), { textContent: line });
    element.replaceChildren(...lines.map(div));
  }

  function showPanel(frame, asking) {
    const marks = [...guesses.values()].map((guess) => guess.mark);
    const score = ` · ${marks.filter((mark) => mark === "right").length} of ${marks.length} right`;
    root.classList.toggle("quizzing", part(".quiz").checked);
    part(".title").textContent = frame.title + (marks.length ? score : "");
    write(part(".lines"), asking ? frame.question : frame.lines);
    if (!asking && part("form").contains(document.activeElement)) part(".next").focus();
    part("form").hidden = !asking;
    const { mark, typed } = guesses.get(position) ?? {};
    const verdict = { right: "✓ Right", close: "≈ Close", wrong: "✗ Not right" }[mark];
    tell(mark ? `${verdict}: you said ${typed}, and it is ${frame.answerText}.` : "", mark);
    part(".slider").value = position;
    part(".slider").setAttribute("aria-valuetext", frame.title);
    // Not `disabled`, which would drop the keyboard's focus.
    part(".back").setAttribute("aria-disabled", position === 0);
    part(".next").setAttribute("aria-disabled", position === last || asking);
  }

  function tell(message, mark = "") {
    part(".feedback").textContent = message;
    part(".feedback").className = `feedback ${mark}`;
  }

  function showContributions(rows, revealed) {
    const shares = frames.flatMap(({ share }, at) =>
      share?.[0] === selected ? [`• ${share[1]}: ${at <= revealed ? share[2] : "?"}`] : []);
    const heading = shares.length ? "Contributions to the gradient:" : "Gradient starts here.";
    const texts = rows.map(([bold, plain]) => bold + plain);
    write(part(".contributions"), [...texts, heading, ...shares]);
  }

  function check(event) {
    event.preventDefault();
    const typed = part(".guess").value.trim();
    try {
      const mark = markGuess(readGuess(typed), frames[position].answer, digits);
      guesses.set(position, { mark, typed });
      show();
    } catch (error) {
      tell(error.message, "wrong");
      part(".feedback").scrollIntoView({ block: "nearest" });
    }
  }

  function pause() {
    timer = clearInterval(timer);
    part(".play").textContent = "Play";
  }

  function playOrPause() {
    if (timer) return pause();
    part(".play").textContent = "Pause";
    timer = setInterval(() => go(position + 1), FRAME_TIME);
    go(position === last ? 0 : position + 1);
  }

  function jump(target) {
    pause();
    go(target);
  }

  function next() {
    jump(position + 1);
    if (isAsking(position)) part(".guess").focus();
  }

  function select(id) {
    selected = id === selected ? null : id;
    show();
  }

  function press(event) {
    const { key, target } = event;
    const alone = document.querySelectorAll(".gradwalk").length === 1 && target === document.body;
    if (!(alone || root.contains(target)) || event.ctrlKey || event.metaKey || event.altKey) return;
    const typing = target === part(".guess") && (target.value || !key.startsWith("Arrow"));
    if (typing || (key === " " && target.matches("button, .quiz"))) return;
    const node = target.closest(".node");
    const action = event.shiftKey && PANS[key] ? () => camera.pan(...PANS[key]) : {
      ArrowRight: next,
      PageDown: next, // what a presenter's clicker sends
      ArrowLeft: () => jump(position - 1),
      PageUp: () => jump(position - 1),
      Home: () => jump(0),
      End: () => jump(last),
      " ": node ? () => select(node.dataset.id) : playOrPause,
      Enter: node && (() => select(node.dataset.id)),
      Escape: () => select(null),
      "+": () => camera.zoom(1.3),
      "=": () => camera.zoom(1.3),
      "-": () => camera.zoom(1 / 1.3),
      0: camera.fit,
    }[key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  document.addEventListener("keydown", press);
  part(".back").onclick = () => jump(position - 1);
  part(".next").onclick = next;
  part(".play").onclick = playOrPause;
  part(".slider").max = last;
  part(".slider").oninput = (event) => jump(Number(event.target.value));
  part(".quiz").checked = quiz;
  part(".quiz").onchange = () => {
    guesses.clear();
    jump(position);
  };
  part("form").onsubmit = check;
  part(".close").onclick = () => select(null);
  part(".zoom-in").onclick = () => camera.zoom(1.3);
  part(".zoom-out").onclick = () => camera.zoom(1 / 1.3);
  part(".fit").onclick = camera.fit;
  for (const node of root.querySelectorAll(".node")) {
    node.setAttribute("tabindex", 0);
    node.setAttribute("role", "button");
    node.addEventListener("click", () => camera.wasDragged() || select(node.dataset.id));
    node.addEventListener("keyup", (event) => event.key === "Tab" && camera.follow(node));
  }
  go(0);
}
