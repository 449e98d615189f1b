// Reading and marking what a student types, as autograd/answers.py does.
// tests/numbers.json holds both to the same cases.

const LONGEST_ANSWER = 400;
const EXAMPLES = "write it like 0.05, -0,05, 1/4 or 2e-3";
const DECIMAL = new RegExp(
  String.raw`^(?<sign>[-+]?) ?(?:(?<digits>[\d.,]*\d[\d.,]*?)` +
    String.raw`(?: ?e ?(?<e>[-+]? ?\d+)| ?\* ?(?=10 ?\^)|$))?` +
    String.raw`(?:10 ?\^ ?[({]?(?<power>[-+]?\d+)[)}]?)?$`,
);

function isRight(answer, truth, tolerance) {
  return Math.abs(answer - truth) <= (tolerance + 1e-12) * Math.abs(truth);
}

function isBlank(typed) {
  return /^([-?_ ]*|n\/a|nan|<na>)$/.test(tidied(typed));
}

// The number. Throws the reason if the text is no number, or could be two different ones.
function readAnswer(typed) {
  if (typed.length > LONGEST_ANSWER) {
    throw new Error(`it is longer than ${LONGEST_ANSWER} characters`);
  }
  const text = tidied(typed);
  if (/^[-+]? ?\d+ \d+ ?\/ ?\d+$/.test(text)) {
    throw new Error("write a mixed number as one fraction, like 3/2");
  }
  if (/^\( ?[\d.,]+(e[-+]?\d+)? ?\)$/.test(text)) {
    throw new Error("in a spreadsheet, brackets can mean minus; write a sign or no brackets");
  }
  const [top, bottom] = text.split(/\/(.*)/, 2).map(readDecimal);
  if (bottom === 0) throw new Error("it divides by zero");
  return inRange(top / (bottom ?? 1), top !== 0) + 0; // + 0 turns −0 into 0
}

// In ASCII, with single spaces. Powers and 1½ go first: NFKC would glue their digits on.
function tidied(typed) {
  return typed
    .replace(/[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+/g, "^$&")
    .replace(/(?<=\p{Nd})(?=[¼-¾⅐-⅞])/gu, " ")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[−–—‐‑‒]/g, "-")
    .replace(/[×·⋅∙x]/g, "*")
    .replace(/[⁄∕÷]/g, "/")
    .replaceAll("٫", ".")
    .replaceAll("**", "^")
    .replace(/\p{Nd}/gu, asciiDigit)
    .replace(/\p{Cf}/gu, "")
    .replace(/\s+/g, " ")
    .replace(/^[=≈ ]+| $/g, "")
    .replace(/(?<=\d) (?=\d{3}(?![\d/]))|(?<=[.,\d ]\d{3}) (?=\d{1,2}$)/g, "");
}

// Every script keeps its ten digits in a row, from zero up.
function asciiDigit(digit) {
  let before = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(digit.codePointAt(0) - before - 1))) before += 1;
  return before % 10;
}

function readDecimal(text) {
  const bare = text
    .trim()
    .replace(/^\((.*)\)$/, "$1")
    .trim();
  const { sign, digits, e, power } = DECIMAL.exec(bare)?.groups ?? {};
  if (!(digits || power) || (e && power)) throw new Error(EXAMPLES);
  const figures = withPoint(digits ?? "1");
  const exponent = (e ?? power ?? "0").replace(" ", "");
  return inRange(Number(`${sign}${figures}e${exponent}`), /[1-9]/.test(figures));
}

// The digits with a decimal point at most, whichever marks were used.
function withPoint(digits) {
  if (/^[1-9]\d{0,2},\d{3}$/.test(digits)) {
    const either = `${digits.replace(",", ".")} or ${digits.replace(",", "")}`;
    throw new Error(`the comma could make it ${either}; write the one you mean`);
  }
  if (/^\d*[.,]?\d*$/.test(digits)) return digits.replace(",", ".");
  for (const [thousands, point] of [",.", ".,"]) {
    if (new RegExp(`^[1-9]\\d{0,2}([${thousands}]\\d{3})+([${point}]\\d*)?$`).test(digits)) {
      return digits.replaceAll(thousands, "").replace(point, ".");
    }
  }
  throw new Error(EXAMPLES);
}

function inRange(value, nonzero) {
  if (!Number.isFinite(value) || (nonzero && !value)) {
    throw new Error("it is beyond the range of a float, 5e-324 to 1.8e308");
  }
  return value;
}
