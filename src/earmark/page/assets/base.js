// The page's data, and what every other script needs.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const percent = (share, decimals = 0) => `${(100 * share).toFixed(decimals)}%`;

/** Strings among `children` become text, never markup. */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function clockTime(seconds, decimals = 1) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

/** The seconds in `1:02:03.5`, `62,5` and the like, or NaN. */
function parseTime(text) {
  if (!/^\s*(\d+:){0,2}\d+([.,]\d*)?\s*$/.test(text)) return NaN;
  return text.replace(",", ".").split(":").reduce((seconds, part) => 60 * seconds + Number(part), 0);
}

/** The index of the first item that is `past`, in a list where all such items come last. */
function firstIndex(items, past) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (past(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

function announce(message) {
  $("status").textContent = message;
}

const watchers = [];
const changes = new Set();

/** Call `render` on the next frame after any of `topics` changes: segments, selection, view, time. */
function watch(topics, render) {
  watchers.push({ topics, render });
  changed(...topics);
}

function changed(...topics) {
  if (!changes.size) requestAnimationFrame(renderChanges);
  for (const topic of topics) changes.add(topic);
}

function renderChanges() {
  const due = watchers.filter(({ topics }) => topics.some((topic) => changes.has(topic)));
  changes.clear();
  for (const { render } of due) render();
}
