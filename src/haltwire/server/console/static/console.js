// Pages and forms work without this script. It keeps a page up to date, and guards its session.

const { csrf } = document.body.dataset;
const connection = document.getElementById("connection");

// After a decision the next approval takes its place, where a second tap must not land on it.
const here = new URL(location);
if (here.searchParams.has("done")) {
  for (const button of document.querySelectorAll(".decide button:enabled")) {
    button.disabled = true;
    setTimeout(() => (button.disabled = Boolean(button.closest(".gone"))), 600);
  }
}

// A reload must neither announce an outcome again, nor send a form again.
here.searchParams.delete("done");
history.replaceState(null, "", here);

// Other ports of this host may be sent our cookie, but cannot read this. See browser.py.
function proof() {
  try {
    localStorage.proof ??= crypto.getRandomValues(new Uint32Array(8)).join("-");
    return localStorage.proof;
  } catch {
    return ""; // Storage is switched off.
  }
}

if ("unbound" in document.body.dataset && proof()) {
  const body = new URLSearchParams({ action: "bind", csrf, proof: proof() });
  fetch("/admin/approvals", { method: "POST", body, keepalive: true });
}

document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method !== "post") return;
  formData.set("csrf", csrf);
  formData.set("proof", proof());
});

// A double click must not extend a run twice.
let isSending = false;
document.addEventListener("submit", (event) => {
  if (isSending) return event.preventDefault();
  isSending = true;
  setTimeout(() => (isSending = false), 3000);
});

document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key === "/" && search && !event.target.matches("input, select")) {
    event.preventDefault();
    search.select();
  }
});

const keyOf = (node) => node.id || node.dataset?.key || "";

// Change only what differs, so that focus, typing, selections and open dialogs all survive.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  if (old.matches(":popover-open, .decide, select, [name=csrf], input:not([type=hidden])")) return;
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const wanted = [...fresh.childNodes].filter((node) => node.nodeType !== Node.COMMENT_NODE);
  const keys = new Set(wanted.map(keyOf));
  const spare = [];
  for (const child of [...old.childNodes]) {
    if (!keyOf(child) || keys.has(keyOf(child))) spare.push(child);
    else if ("lingers" in child.dataset) retire(child);
    else child.remove();
  }
  // A node that is kept is never moved, which would take its focus away.
  for (const node of wanted) {
    const place = spare.findIndex((child) => isSame(child, node));
    if (place < 0 || (place > 0 && node.nodeType === Node.TEXT_NODE)) {
      old.insertBefore(node, spare[0] ?? null);
    } else {
      for (const passed of spare.splice(0, place)) passed.remove();
      update(spare.shift(), node);
    }
  }
  for (const child of spare) child.remove();
}

function isSame(old, fresh) {
  return old.nodeName === fresh.nodeName && keyOf(old) === keyOf(fresh);
}

// An approval that was settled elsewhere keeps its room, or the next would slide under the pointer.
function retire(card) {
  card.classList.add("gone");
  for (const control of card.querySelectorAll("button, input")) control.disabled = true;
  card.querySelector("[name=reason]")?.setAttribute("placeholder", "No longer waiting");
}

function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const waiting = (source) => Number(source.getElementById("main").dataset.waiting);
  if (waiting(page) > waiting(document)) {
    document.getElementById("announcer").textContent = `Approvals waiting: ${waiting(page)}`;
  }
  document.title = page.title;
  for (const region of document.querySelectorAll("[data-live]")) {
    update(region, page.getElementById(region.id));
  }
}

function report(state) {
  if (connection.textContent !== state) connection.textContent = connection.dataset.state = state;
}

// A hidden tab gives its connection up: a browser has only six for each host.
let stream, retry;
function listen() {
  stream?.close();
  clearTimeout(retry);
  if (document.hidden) return;
  const address = `/admin/events?${new URLSearchParams({ page: here.pathname + here.search })}`;
  stream = new EventSource(address);
  stream.onmessage = ({ data }) => {
    show(JSON.parse(data));
    report("Live");
  };
  stream.onerror = async () => {
    stream.close();
    report("Offline");
    retry = setTimeout(listen, 2000);
    const answer = await fetch(address, { method: "HEAD" }).catch(() => null);
    if (answer?.status === 401 && !isSending) location.replace(here.pathname + here.search);
  };
}

document.addEventListener("visibilitychange", listen);
if (!document.querySelector("main [role=alert]")) listen();
