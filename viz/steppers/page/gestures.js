// The mouse and fingers on the picture: drag to pan or to change a leaf, pinch or wheel to zoom,
// click to see a box's contributions.

const CLICK_REACH = 4; // pixels that a pointer may stray and still have clicked

function listenForGestures(app, svg) {
  const { page, graph, camera } = app;
  const pointers = new Map();
  let pressed = null;

  function leafIn(box) {
    const [node, another] = page.boxes[box?.dataset.id] ?? [];
    return box && !page.readOnly && another === undefined && !graph.nodes[node] ? node : null;
  }

  function turnWheel(event) {
    if (window.top !== window && !event.ctrlKey) return; // a notebook must still scroll
    event.preventDefault();
    camera.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 200), event);
  }
  svg.addEventListener("wheel", turnWheel, { passive: false });

  svg.addEventListener("pointerdown", (event) => {
    const leaf = leafIn(event.target.closest(".node"));
    pressed = event;
    // A finger that lands on a weight more likely means to pan.
    if (leaf !== null && event.pointerType !== "touch") dragNumber(app, leaf, event);
    else pointers.set(event.pointerId, event);
  });

  addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (other) camera.zoom((apart(event, other) || 1) / (apart(last, other) || 1), other);
    else camera.pan(last.x - event.x, last.y - event.y);
  });

  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, (event) => pointers.delete(event.pointerId));
  }

  for (const box of svg.querySelectorAll(".node")) {
    box.setAttribute("tabindex", 0);
    box.setAttribute("role", "button");
    box.classList.toggle("editable", leafIn(box) !== null);
    box.onclick = (event) => {
      const wasDragged = pressed && apart(event, pressed) > CLICK_REACH;
      if (!wasDragged) app.select(box.dataset.id);
    };
    box.onkeyup = ({ key }) => {
      if (key === "Tab") camera.follow([box.dataset.id]);
    };
  }
}

const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
