// Small helpers for the document. Writing only what has changed spares the browser a layout.

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function setText(holder, text) {
  if (holder.written === text) return;
  holder.written = text;
  if (holder.firstChild && text) holder.firstChild.data = text;
  else holder.textContent = text;
}

function setAttribute(holder, name, value) {
  holder.writtenAttributes ??= {};
  if (holder.writtenAttributes[name] !== value) holder.setAttribute(name, value);
  holder.writtenAttributes[name] = value;
}
