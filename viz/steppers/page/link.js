// Keeps the student's work in the page's address, so that a reload or a link restores it.
// A notebook's frame has no address of its own, so there the tab's storage holds it.

const HURRIED = 25; // writes within five seconds, beyond which a browser may drop some
const SETTLING = 250; // milliseconds

function makeLink(app) {
  const { fingerprint } = app.page;
  const hasAddress = location.protocol !== "about:";
  const asText = () => String(new URLSearchParams({ page: fingerprint, ...workAsFields(app) }));
  let recent = [];
  let timer;
  let written = asText();

  function load() {
    return hasAddress ? location.hash.slice(1) : sessionStorage.getItem(fingerprint);
  }

  function store(text) {
    if (hasAddress) history.replaceState(null, "", `#${text}`);
    else sessionStorage.setItem(fingerprint, text);
  }

  function restore() {
    const text = ifAllowed(load);
    const fields = new URLSearchParams(text ?? "");
    if (!fields.has("page")) return;
    if (fields.get("page") !== fingerprint) {
      return app.notify("This link is for another version of the page, so its work is left out.");
    }
    try {
      Object.assign(app.work, workFromFields(app, fields));
    } catch {
      return app.notify("This link is damaged, so its work is left out.");
    }
    written = text;
    app.pass = runPass(app.graph, app.work.numbers);
    app.go(app.work.frame);
  }

  function write() {
    const text = asText();
    if (text === written) return;
    written = text;
    recent.push(performance.now());
    ifAllowed(() => store(text));
  }

  // At once, unless changes come in a stream: then when the stream stops.
  function show() {
    recent = recent.filter((time) => performance.now() - time < 5000);
    clearTimeout(timer);
    if (recent.length < HURRIED) write();
    else timer = setTimeout(write, SETTLING);
  }

  async function copy() {
    write();
    try {
      await navigator.clipboard.writeText(location.href);
      app.notify("Copied. The link opens this page with your step, numbers and score.");
    } catch {
      app.notify("Copy the address of this page: it holds your step, numbers and score.");
    }
  }

  Object.assign(app.part(".copy"), { hidden: !hasAddress, onclick: copy });
  addEventListener("hashchange", restore);
  return { restore, show };
}

// A sandboxed frame may keep nothing, and the page works all the same.
function ifAllowed(use) {
  try {
    return use();
  } catch {
    return null;
  }
}
