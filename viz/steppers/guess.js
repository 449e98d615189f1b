// Reading and marking a guess, by the rules of autograd/answers.py.

// {value, unit}, where unit is one in the last place written. Throws if the text is no number.
function readGuess(typed) {
  const text = typed
    .replace(/[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+/g, "^$&")
    .replace(/(\d)([¼-¾⅐-⅞])/g, "$1 $2") // so that 1½ is refused, and not read as 11/2
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Nd}/gu, asciiDigit)
    .replace(/[−–—‐‑‒]/g, "-")
    .replace(/[⁄∕÷]/g, "/")
    .replace(/٫/g, ".")
    .replace(/\p{Cf}|^[=≈\s]+/gu, "")
    .replace(/(^|[/^])\s*\(([^()]*)\)(?=\s*($|\/))/g, "$1$2") // brackets that change nothing
    .replace(/(\d)\s(?=\d{3}(?!\d))|([.,]\d{3})\s(?=\d\d?$)/g, "$1$2") // digits in threes
    .replace(/\s*([-+/e^*×·⋅x])\s*/g, "$1")
    .replace(/[*×·⋅x]10(\^|\*\*)/g, "e")
    .replace(/^([-+]?)10(\^|\*\*)/, "$11e");
  const [top, bottom, extra] = text.trim().split("/").map(readDecimal);
  const guess = bottom ? { value: top.value / bottom.value, unit: 0 } : top;
  if (extra || !Number.isFinite(guess.value)) throw new Error(NOT_A_NUMBER);
  return guess;
}

const NOT_A_NUMBER = "Type a number, such as 0.05, −0,05, 1/4 or 2e-3.";

function readDecimal(text) {
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw new Error(`Is that ${text.replace(",", ".")} or ${text.replace(",", "")}?`);
  }
  const match = /^[-+]?(?=[.,]?\d)\d*(?:[.,](\d*))?(?:e([-+]?\d+))?$/.exec(text);
  if (!match) throw new Error(NOT_A_NUMBER);
  const [, places = "", exponent = 0] = match;
  return { value: Number(text.replace(",", ".")), unit: 10 ** (exponent - places.length) };
}

// Every script keeps its ten digits in a row, from zero up.
function asciiDigit(digit) {
  let before = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(digit.codePointAt(0) - before - 1))) before += 1;
  return before % 10;
}

// "right" if rounding or cutting the answer short gives the guess. The student works from numbers
// that were themselves rounded to `digits`, so a guess may be out by that much too.
function markGuess({ value, unit }, answer, digits) {
  if (value === 0 || answer === 0) return value === answer ? "right" : "wrong";
  const slack = Math.abs(answer) * Math.min(Math.max(10 ** (1 - digits), 1e-12), 0.02);
  const shortfall = answer * Math.sign(value) - Math.abs(value);
  const fits = shortfall >= -unit / 2 - slack && shortfall < Math.max(unit * (1 - 1e-9), slack);
  if (fits) return "right";
  return Math.abs(value / answer - 1) < 0.05 ? "close" : "wrong";
}
