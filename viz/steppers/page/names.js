// Text in which names such as h_{t-1} have the sub- and superscripts that the picture gives them.

// `scripts` has each such name's spans, as [text, "sub" or "sup" or ""], longest name first.
function makeWriter(scripts) {
  const spansOf = new Map(scripts);
  const escaped = scripts.map(([name]) => name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  const letter = String.raw`(?![²³])[\p{L}\p{N}_]`;
  const anyName = new RegExp(`(?<!${letter})(${escaped.join("|") || "(?!)"})(?!${letter})`, "u");
  const span = ([textContent, shift]) => (shift ? element(shift, { textContent }) : textContent);

  // As `setText` does, it leaves alone what has not changed.
  function write(holder, text) {
    if (holder.written === text) return;
    holder.written = text;
    const pieces = text ? text.split(anyName) : [];
    holder.replaceChildren(...pieces.flatMap((piece) => spansOf.get(piece)?.map(span) ?? piece));
  }

  function writeLines(holder, lines) {
    holder.replaceChildren(...lines.map(() => element("div")));
    lines.forEach((line, row) => write(holder.children[row], line));
  }

  return { write, writeLines };
}
