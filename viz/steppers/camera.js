// Pan and zoom, by mouse, touch or key. `x` and `y` are the picture's point at the centre.

const LEGIBLE = 1.1; // pixels to a point, below which small text is hard to read

function makeCamera(svg) {
  const { width, height } = svg.viewBox.baseVal;
  const pointers = new Map();
  let x = width / 2, y = height / 2, scale = 1, travelled = 0, steered = false, subject = null;

  const fitting = () => Math.min(svg.clientWidth / width, svg.clientHeight / height, 2);
  const clamp = (n, low, high) => Math.min(Math.max(n, low), high);

  function update() {
    x = clamp(x, 0, width);
    y = clamp(y, 0, height);
    const w = svg.clientWidth / scale, h = svg.clientHeight / scale;
    svg.setAttribute("viewBox", `${x - w / 2} ${y - h / 2} ${w} ${h}`);
  }

  function pan(right, down) {
    x += right / scale;
    y += down / scale;
    update();
  }

  // The point that is `right` and `down` pixels from the centre stays where it is.
  function zoom(factor, right = 0, down = 0) {
    steered = true;
    x += right / scale;
    y += down / scale;
    scale = clamp(scale * factor, fitting() / 2, 8);
    pan(-right, -down);
  }

  function fromCentre(point) {
    const frame = svg.getBoundingClientRect();
    return [point.x - frame.x - frame.width / 2, point.y - frame.y - frame.height / 2];
  }

  function fit() {
    [x, y, scale, steered] = [width / 2, height / 2, fitting(), true];
    update();
  }

  // Bring a box or a link's label into view, if it is not there already.
  function follow(group) {
    subject = group;
    const frame = svg.getBoundingClientRect();
    const plate = group.querySelector(".plate").getBoundingClientRect();
    const [right, down] = fromCentre(plate);
    if (plate.left < frame.left || plate.right > frame.right) {
      x = inside(x + (right + plate.width / 2) / scale, width, frame.width);
    }
    if (plate.top < frame.top || plate.bottom > frame.bottom) {
      y = inside(y + (down + plate.height / 2) / scale, height, frame.height);
    }
    update();
  }

  // The nearest centre that leaves no empty margin.
  function inside(centre, size, pixels) {
    const half = Math.min(pixels / scale, size) / 2;
    return clamp(centre, half, size - half);
  }

  new ResizeObserver(() => {
    if (!svg.clientWidth) return;
    if (!steered) {
      [x, y] = [width / 2, height / 2];
      scale = fitting() > 0.7 * LEGIBLE ? fitting() : LEGIBLE;
    }
    update();
    if (subject) follow(subject);
  }).observe(svg.parentElement);

  svg.addEventListener("wheel", (event) => {
    if (window.top !== window && !event.ctrlKey) return; // a notebook must still scroll
    event.preventDefault();
    zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 200), ...fromCentre(event));
  }, { passive: false });

  svg.addEventListener("pointerdown", (event) => {
    pointers.set(event.pointerId, event);
    travelled = 0;
  });

  window.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    const apart = (pointer) => Math.hypot(pointer.x - other.x, pointer.y - other.y) || 1;
    travelled += Math.hypot(event.x - last.x, event.y - last.y);
    if (other) zoom(apart(event) / apart(last), ...fromCentre(other));
    else pan(last.x - event.x, last.y - event.y);
  });

  for (const type of ["pointerup", "pointercancel"]) {
    window.addEventListener(type, (event) => pointers.delete(event.pointerId));
  }

  return { pan, zoom, fit, follow, wasDragged: () => travelled > 6 };
}
