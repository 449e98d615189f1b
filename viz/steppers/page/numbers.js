// Numbers as autograd/text.py writes them. tests/numbers.json holds both to the same cases.

// To significant digits, so that a small number never reads as zero.
function number(x, digits) {
  if (!Number.isFinite(x)) return "undefined";
  const size = Math.abs(x);
  const isWhole = Number.isInteger(x) && size < 1e6 && rounded(size, digits) < 1e6;
  const text = isWhole ? String(size) : general(size, digits).replace(/e\+?(-?)0?/, "e$1");
  return (x < 0 ? "−" : "") + text;
}

// A number that follows an operator: in brackets if it is negative.
function factor(x, digits) {
  return x < 0 && Number.isFinite(x) ? `(${number(x, digits)})` : number(x, digits);
}

// The number that a reader sees.
function rounded(x, digits) {
  return Number(scientific(x, digits));
}

// Python's format `g`.
function general(x, digits) {
  const [mantissa, power] = scientific(Math.abs(x), digits).split("e");
  const exponent = Number(power);
  const figures = mantissa.replace(".", "").replace(/0+$/, "") || "0";
  const sign = x < 0 || Object.is(x, -0) ? "-" : "";
  const withPoint = (at) =>
    figures.slice(0, at).padEnd(at, "0") + (figures.length > at ? `.${figures.slice(at)}` : "");
  if (exponent < -4 || exponent >= digits) {
    return `${sign}${withPoint(1)}e${power[0]}${power.slice(1).padStart(2, "0")}`;
  }
  if (exponent < 0) return `${sign}0.${"0".repeat(-exponent - 1)}${figures}`;
  return sign + withPoint(exponent + 1);
}

// Python sends an exact tie to the even digit, where JavaScript sends it up.
function scientific(x, digits) {
  const longer = x.toExponential(digits);
  const isTie =
    /[02468]\.?5e/.test(longer) && x.toExponential(100).includes(`5${"0".repeat(100 - digits)}e`);
  return isTie ? longer.replace(/\.?5e/, "e") : x.toExponential(digits - 1);
}
