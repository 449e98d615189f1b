// Back, Play, Next, the slider, and their keys.

const FRAME_TIME = 1400; // milliseconds, while playing
const ZOOM = 1.3;
const PANS = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] };

function makePlayback(app) {
  const { root, page, work, part, camera, quiz } = app,
    last = page.frames.length - 1;
  let timer = null;

  function pause() {
    timer = clearInterval(timer);
    part(".play").textContent = "Play";
  }

  function playOrPause() {
    if (timer) return pause();
    part(".play").textContent = "Pause";
    timer = setInterval(() => app.go(work.frame + 1), FRAME_TIME);
    app.go(work.frame === last ? 0 : work.frame + 1);
  }

  function jump(target) {
    pause();
    app.go(target);
  }

  function next() {
    jump(work.frame + 1);
    if (quiz.isOpen(work.frame)) part(".guess").focus();
  }

  function press(event) {
    const { key, target } = event,
      box = target.closest(".node")?.dataset.id;
    const isAlone = document.querySelectorAll(".gradwalk").length === 1 && target === document.body;
    if (!(isAlone || root.contains(target)) || event.ctrlKey || event.metaKey || event.altKey)
      return;
    const leavesGuess = target === part(".guess") && !target.value && key.startsWith("Arrow");
    const isTyping = target.type === "text" && !leavesGuess && !key.startsWith("Page");
    if (isTyping || (key === " " && target.matches("button, [type=checkbox]"))) return;
    const action =
      event.shiftKey && PANS[key]
        ? () => camera.pan(...PANS[key])
        : {
            ArrowRight: next,
            PageDown: next, // what a presenter's clicker sends
            ArrowLeft: () => jump(work.frame - 1),
            PageUp: () => jump(work.frame - 1),
            Home: () => jump(0),
            End: () => jump(last),
            " ": playOrPause,
            Enter: box && (() => app.select(box)),
            Escape: () => app.select(null),
            "+": () => camera.zoom(ZOOM),
            "=": () => camera.zoom(ZOOM),
            "-": () => camera.zoom(1 / ZOOM),
            0: camera.fit,
          }[key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  function show() {
    if (quiz.isOpen(work.frame) || work.frame === last) pause();
    part(".slider").value = work.frame;
    part(".slider").ariaValueText = page.frames[work.frame].title;
    // Not `disabled`, which would drop the keyboard's focus.
    part(".back").ariaDisabled = work.frame === 0;
    part(".next").ariaDisabled =
      work.frame === last || quiz.nearestAllowed(work.frame + 1) === work.frame;
  }

  document.addEventListener("keydown", press);
  // A button that was clicked gives up the focus, or Space would press it again.
  root.addEventListener(
    "click",
    ({ detail, target }) => {
      if (detail && target.matches("button, [type=checkbox]")) root.focus({ preventScroll: true });
    },
    { capture: true },
  );
  part(".back").onclick = () => jump(work.frame - 1);
  part(".next").onclick = next;
  part(".play").onclick = playOrPause;
  part(".slider").max = last;
  part(".slider").oninput = ({ target }) => jump(Number(target.value));
  part(".zoom-in").onclick = () => camera.zoom(ZOOM);
  part(".zoom-out").onclick = () => camera.zoom(1 / ZOOM);
  return { show };
}
