// Input, and the conversation with the server.
import { View, clamp } from "./view.js";

const element = (id) => document.getElementById(id);
const OPACITIES = { mask: 1, uncertainty: 0.6, boundaries: 0.8 };
const MOST_POINTS = 20000;
const MARGIN = 100; // how far beyond the image a stroke may go
const FULL_SIZE_DELAY_MS = 1200;

async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body && post).catch(() => {
    throw new Error("The server does not answer, so the last change is not saved.");
  });
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).error ?? response.statusText);
  return response;
}
const ask = async (path, body) => (await request(path, body)).json();

async function loadImage(src) {
  const image = Object.assign(new Image(), { src });
  await image.decode();
  return image;
}

function say(text, failed = false) {
  element("status").textContent = text;
  element("status").classList.toggle("failed", failed);
}
const complain = (error) => say(error.message, true);

let state = await ask("/api/state");
const photograph = await loadImage("/api/image");
const canvas = element("canvas");
const view = new View(canvas, state.width, state.height);

// The server's last answer.
let layers = {};
let suggestion = null;
let refreshing = false;

// Edits on their way to the server.
const unsaved = new Set();
let edits = Promise.resolve();
let version = 0; // counts the saved edits, so that a stale answer is known

// The pointer and the keyboard.
let label = "object";
let drawing = null; // the stroke being painted
let panning = false;
let spaceHeld = false;

function redraw() {
  const shown = Object.entries(layers).filter(([name]) => element(name).checked);
  const images = [[photograph, 1], ...shown.map(([name, image]) => [image, OPACITIES[name]])];
  view.draw(images, [...state.strokes, ...unsaved], suggestion);
  element("undo").disabled = state.strokes.length + unsaved.size === 0;
  for (const id of ["next", "export-png", "export-coco"]) element(id).disabled = !suggestion;
}

function describe(answer) {
  if (!answer) return "Paint both the object and the background.";
  return answer.preview ? "Preview." : "Up to date.";
}

// One answer is computed at a time. Strokes made meanwhile are answered together by the next.
async function refresh() {
  if (refreshing) return;
  refreshing = true;
  const asked = version;
  try {
    const answer = (await ask("/api/layers")).layers;
    const names = answer ? Object.keys(OPACITIES) : [];
    layers = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await loadImage(answer[name])])));
    suggestion = answer?.suggestion;
    redraw();
    const saved = `${state.strokes.length} strokes saved.`;
    if (asked === version) say(`${saved} ${describe(answer)}`);
    if (answer?.preview) setTimeout(() => showFullSize(asked, saved).catch(complain), FULL_SIZE_DELAY_MS);
  } finally {
    refreshing = false;
  }
  if (asked !== version) await refresh();
}

async function showFullSize(asked, saved) {
  if (asked !== version) return;
  const mask = await loadImage((await ask("/api/full-mask")).mask);
  if (asked !== version) return;
  layers.mask = mask;
  redraw();
  say(`${saved} Up to date.`);
}

// Edits are sent strictly in order, so an undo cannot overtake its stroke.
function edit(path, body) {
  say("Working...");
  edits = edits.then(async () => {
    try {
      state = await ask(path, body);
      version += 1;
      refresh().catch(complain);
    } catch (error) {
      complain(error);
    }
    unsaved.delete(body);
    redraw();
  });
}

async function download(name) {
  await edits;
  const href = URL.createObjectURL(await (await request(`/export/${name}`)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function pointOf(event) {
  const sides = [state.width, state.height];
  const near = view.toImage(event).map((at, axis) => clamp(at, -MARGIN, sides[axis] + MARGIN));
  return near.map((at) => Math.round(10 * at) / 10);
}

canvas.onpointerdown = (event) => {
  if (drawing) return;
  canvas.setPointerCapture(event.pointerId);
  panning = spaceHeld || event.button !== 0;
  if (panning) return;
  const radius = clamp(element("brush").value / view.scale, 0.5, Math.max(state.width, state.height));
  drawing = { label, radius, points: [pointOf(event)] };
  unsaved.add(drawing);
  redraw();
};
canvas.onpointermove = (event) => {
  if (panning) view.pan(event.movementX, event.movementY);
  else if (drawing && drawing.points.length < MOST_POINTS) drawing.points.push(pointOf(event));
  if (panning || drawing) redraw();
};
canvas.onpointerup = canvas.onpointercancel = () => {
  if (drawing) edit("/api/strokes", drawing);
  drawing = null;
  panning = false;
};
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.onwheel = (event) => {
  event.preventDefault();
  view.zoom(Math.exp(-event.deltaY / 400), view.toImage(event));
  redraw();
};

for (const name of ["object", "background"]) {
  element(name).onclick = () => {
    element(label).setAttribute("aria-pressed", "false");
    label = name;
    element(label).setAttribute("aria-pressed", "true");
  };
}
element("undo").onclick = () => edit("/api/undo", {});
element("fit").onclick = () => view.fit();
element("next").onclick = () => view.show(suggestion.x, suggestion.y, 4 * suggestion.size, 4 * suggestion.size);
element("export-png").onclick = () => download("mask.png").catch(complain);
element("export-coco").onclick = () => download("coco.json").catch(complain);
document.querySelector("aside").onclick = window.onresize = redraw;

const KEYS = {
  "+": () => view.zoom(1.25),
  "=": () => view.zoom(1.25),
  "-": () => view.zoom(0.8),
  "[": () => element("brush").stepDown(),
  "]": () => element("brush").stepUp(),
  " ": () => (spaceHeld = true),
  arrowleft: () => view.pan(60, 0),
  arrowright: () => view.pan(-60, 0),
  arrowup: () => view.pan(0, 60),
  arrowdown: () => view.pan(0, -60),
};
for (const control of document.querySelectorAll("[data-key]")) KEYS[control.dataset.key] = () => control.click();
window.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (!KEYS[key] || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  event.preventDefault();
  KEYS[key]();
  redraw();
};
window.onkeyup = window.onblur = () => (spaceHeld = false);

element("name").textContent = state.name;
redraw();
refresh().catch(complain);
