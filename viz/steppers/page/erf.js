// The error function and its complement, which JavaScript's Math lacks.

const SERIES_END = 1.5; // the series is exact below, and the continued fraction above

function erf(x) {
  if (Math.abs(x) >= SERIES_END) return Math.sign(x) * (1 - erfc(Math.abs(x)));
  let sum = 0;
  for (let n = 0, term = x; n < 40; n += 1) {
    sum += term;
    term *= (2 * x * x) / (2 * n + 3);
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

function erfc(x) {
  if (x < SERIES_END) return 1 - erf(x);
  let fraction = x;
  for (let n = 120; n > 0; n -= 1) fraction = x + n / 2 / fraction;
  return Math.exp(-x * x) / Math.sqrt(Math.PI) / fraction;
}
