// The small curve of the loss. A long run keeps every second point, then every fourth, and so on.

const MOST_POINTS = 400;

function makeCurve(canvas) {
  let losses = [];
  let stride = 1;
  let steps = 0;
  let newest;

  function add(before, after) {
    if (!steps) losses.push(before);
    steps += 1;
    newest = after;
    if (steps % stride === 0) losses.push(after);
    if (losses.length > MOST_POINTS) {
      losses = losses.filter((_, i) => i % 2 === 0);
      stride *= 2;
    }
  }

  function clear() {
    losses = [];
    stride = 1;
    steps = 0;
  }

  function draw() {
    const pen = canvas.getContext("2d");
    const { width, height } = canvas;
    const inset = 6;
    const points = [...losses.map((loss, i) => [i * stride, loss]), [steps, newest]];
    const low = Math.min(0, newest, ...losses);
    const span = Math.max(newest, ...losses) - low || 1;
    pen.clearRect(0, 0, width, height);
    pen.beginPath();
    for (const [step, loss] of points) {
      const across = step / Math.max(steps, 10);
      const up = (loss - low) / span;
      pen.lineTo(inset + across * (width - 2 * inset), height - inset - up * (height - 2 * inset));
    }
    pen.strokeStyle = getComputedStyle(canvas).color;
    pen.lineWidth = 4;
    pen.lineJoin = "round";
    pen.stroke();
  }

  return { add, clear, draw, steps: () => steps };
}
