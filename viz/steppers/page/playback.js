// Back, Play, Next, the slider, and their keys.

const FRAME_TIME = 1400; // milliseconds, while playing
const ZOOM = 1.3;
const PANS = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] };

function makePlayback(app) {
  const { root, page, work, part, camera, quiz } = app;
  const last = page.frames.length - 1;
  let timer = null;

  function pause() {
    clearInterval(timer);
    timer = null;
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

  const back = () => jump(work.frame - 1);
  const zoomIn = () => camera.zoom(ZOOM);
  const zoomOut = () => camera.zoom(1 / ZOOM);

  function next() {
    jump(work.frame + 1);
    if (quiz.isOpen(work.frame)) part(".guess").focus();
  }

  const keys = {
    ArrowRight: next,
    PageDown: next, // what a presenter's clicker sends
    ArrowLeft: back,
    PageUp: back,
    Home: () => jump(0),
    End: () => jump(last),
    " ": playOrPause,
    Escape: () => app.select(null),
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    0: camera.fit,
  };

  // A key is not ours if it is a shortcut, is pressed elsewhere, or works the control in focus.
  function isOurs({ key, target, ctrlKey, metaKey, altKey }) {
    const isAlone = document.querySelectorAll(".gradwalk").length === 1 && target === document.body;
    if (ctrlKey || metaKey || altKey || !(isAlone || root.contains(target))) return false;
    if (target.type !== "text") return !(key === " " && target.matches("button, [type=checkbox]"));
    const leavesGuess = target === part(".guess") && !target.value && key.startsWith("Arrow");
    return leavesGuess || key.startsWith("Page");
  }

  function press(event) {
    if (!isOurs(event)) return;
    const { key, shiftKey, target } = event;
    const box = target.closest(".node");
    if (shiftKey && key in PANS) camera.pan(...PANS[key]);
    else if (key === "Enter" && box) app.select(box.dataset.id);
    else if (key in keys) keys[key]();
    else return;
    event.preventDefault();
  }

  // A button that was clicked gives up the focus, or Space would press it again.
  function takeFocus({ detail, target }) {
    if (detail && target.matches("button, [type=checkbox]")) root.focus({ preventScroll: true });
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
  root.addEventListener("click", takeFocus, { capture: true });
  part(".back").onclick = back;
  part(".next").onclick = next;
  part(".play").onclick = playOrPause;
  part(".slider").max = last;
  part(".slider").oninput = ({ target }) => jump(Number(target.value));
  part(".zoom-in").onclick = zoomIn;
  part(".zoom-out").onclick = zoomOut;
  return { show };
}
