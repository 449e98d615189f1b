// The small curve of the loss. A long run keeps every second point, then every fourth, and so on.

const MOST_POINTS = 400;

function makeCurve(canvas) {
  let losses = [],
    stride = 1,
    steps = 0,
    newest;

  function add(before, after) {
    if (!steps) losses.push(before);
    [steps, newest] = [steps + 1, after];
    if (steps % stride === 0) losses.push(after);
    if (losses.length > MOST_POINTS)
      [losses, stride] = [losses.filter((_, i) => i % 2 === 0), 2 * stride];
  }

  function clear() {
    [losses, stride, steps] = [[], 1, 0];
    return null;
  }

  function draw() {
    const pen = canvas.getContext("2d"),
      { width, height } = canvas,
      inset = 6;
    const points = [...losses.map((loss, i) => [i * stride, loss]), [steps, newest]];
    const low = Math.min(0, newest, ...losses),
      span = Math.max(newest, ...losses) - low || 1;
    pen.clearRect(0, 0, width, height);
    pen.beginPath();
    for (const [step, loss] of points) {
      const [across, up] = [step / Math.max(steps, 10), (loss - low) / span];
      pen.lineTo(inset + across * (width - 2 * inset), height - inset - up * (height - 2 * inset));
    }
    Object.assign(pen, {
      strokeStyle: getComputedStyle(canvas).color,
      lineWidth: 4,
      lineJoin: "round",
    });
    pen.stroke();
  }

  return { add, clear, draw, steps: () => steps };
}
