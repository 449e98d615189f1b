// Small helpers for the document. Writing only what has changed spares the browser a layout.

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function setLines(holder, lines) {
  holder.replaceChildren(...lines.map((textContent) => element("div", { textContent })));
}

function setText(holder, text) {
  if (holder.firstChild) {
    if (holder.firstChild.data !== text) holder.firstChild.data = text;
  } else if (text) holder.textContent = text;
}

function setAttribute(holder, name, value) {
  if (holder.getAttribute(name) !== value) holder.setAttribute(name, value);
}
