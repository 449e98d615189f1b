// The view of the picture. `x` and `y` are the picture's point at the centre of the stage.

const LEGIBLE = 14.2; // pixels, for the smallest text of the current step
const MARGIN = 6; // pixels between the current step and the edge of the stage
const LARGEST_FIT = 2;
const LARGEST_ZOOM = 8;

function makeCamera(app, svg) {
  const fitButton = app.part(".fit");
  const findSubject = makeSubjectFinder(app, svg);
  const whole = DOMRect.fromRect(svg.viewBox.baseVal);
  const stage = () => svg.parentElement.getBoundingClientRect();
  let [x, y] = centreOf(whole);
  let scale = 1;
  let mode = "following"; // or "fitted", or "zoomed" or moved by the student
  let lit = []; // the ids of the current step
  let subject = null; // what is kept in view for them: {area, textSize}

  function scaleToHold(area, margin) {
    const { width, height } = stage();
    return Math.min((width - 2 * margin) / area.width, (height - 2 * margin) / area.height);
  }

  const fitting = () => Math.min(scaleToHold(whole, 0), LARGEST_FIT);

  function smallestScale(textSize) {
    if (mode === "following") return LEGIBLE / textSize;
    return mode === "zoomed" ? scale : 0;
  }

  function chooseSubject() {
    const holds = ({ area, textSize }) => scaleToHold(area, MARGIN) >= smallestScale(textSize);
    subject = findSubject(lit, holds);
  }

  function project() {
    const { width, height } = stage();
    const [w, h] = [width / scale, height / scale];
    x = clamp(x, whole.left, whole.right);
    y = clamp(y, whole.top, whole.bottom);
    fitButton.ariaPressed = mode === "fitted";
    if (!(w > 0 && h > 0)) return;
    svg.setAttribute("viewBox", `${x - w / 2} ${y - h / 2} ${w} ${h}`);
    app.picture.keepTo(new DOMRect(x - w / 2, y - h / 2, w, h));
  }

  // Move only if the subject is out of view, and then leave no empty margin.
  function bringIntoView() {
    const along = (centre, pixels, start, end) => {
      const half = pixels / scale / 2;
      const room = half - MARGIN / scale;
      const { area } = subject;
      if (2 * half >= whole[end] - whole[start]) return (whole[start] + whole[end]) / 2;
      const isInView = area[start] >= centre - room && area[end] <= centre + room;
      const wished = isInView ? centre : (area[start] + area[end]) / 2;
      return clamp(wished, whole[start] + half, whole[end] - half);
    };
    x = along(x, stage().width, "left", "right");
    y = along(y, stage().height, "top", "bottom");
  }

  function aim() {
    if (!stage().width) return;
    chooseSubject();
    if (mode === "fitted" || (mode === "following" && !subject)) {
      [x, y] = centreOf(whole);
      scale = fitting();
    } else if (mode === "following") {
      const legible = Math.min(LEGIBLE / subject.textSize, scaleToHold(subject.area, MARGIN));
      scale = Math.max(fitting(), legible);
    }
    if (subject) bringIntoView();
    project();
  }

  function pan(right, down) {
    if (mode === "fitted" && (right || down)) mode = "zoomed";
    x += right / scale;
    y += down / scale;
    project();
  }

  // About a point on the screen, which stays where it is; or else about the current step.
  function zoom(factor, point) {
    const [stageX, stageY] = centreOf(stage());
    const [right, down] = point ? [point.x - stageX, point.y - stageY] : [0, 0];
    mode = "zoomed";
    x += right / scale;
    y += down / scale;
    scale = clamp(scale * factor, fitting() / 2, LARGEST_ZOOM);
    if (!point) {
      chooseSubject();
      if (subject) [x, y] = centreOf(subject.area);
    }
    pan(-right, -down);
  }

  function follow(ids) {
    lit = ids;
    aim();
  }

  // A second press goes back to following the steps.
  function fit() {
    mode = mode === "fitted" ? "following" : "fitted";
    aim();
  }

  fitButton.onclick = fit;
  new ResizeObserver(aim).observe(svg.parentElement);
  return { pan, zoom, fit, follow };
}
