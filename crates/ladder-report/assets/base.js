// Elements, data and numbers. Text only ever enters the page as a text node.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child !== null));
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The leading bytes of each f64, as `pack.rs` writes them. */
function unpack({ width, bytes }) {
  const text = atob(bytes);
  const one = new DataView(new ArrayBuffer(8));
  return Float64Array.from({ length: text.length / width }, (_, at) => {
    for (let byte = 0; byte < width; byte++) one.setUint8(byte, text.charCodeAt(at * width + byte));
    return one.getFloat64(0);
  });
}

function readData(root, name) {
  const source = root.querySelector(`script[data-name="${name}"]`);
  const revive = (_, value) => (typeof value?.bytes === "string" ? unpack(value) : value);
  return source && JSON.parse(source.textContent, revive);
}

/** The first place in `sorted` that holds `value` or more. */
function search(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function nearest(sorted, value) {
  const at = Math.min(search(sorted, value), sorted.length - 1);
  return at > 0 && value - sorted[at - 1] < sorted[at] - value ? at - 1 : at;
}

/** The lowest and highest finite value, or [Infinity, -Infinity]. */
function extent(...lists) {
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) {
    for (const value of list) {
      if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
  }
  return [low, high];
}

const DASH = "–";

/** At most `most` significant digits, with thousands grouped. */
function digits(value, most = 8) {
  if (!Number.isFinite(value)) return DASH;
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-6)) return Number(value.toPrecision(most)).toExponential();
  return (value + 0).toLocaleString("en-US", { maximumSignificantDigits: most });
}

/** A format with as many decimals as the longest of `values` needs, so that they line up. */
function alignedText(values) {
  const texts = Array.from(values, (value) => digits(value));
  const decimals = texts.reduce((most, text) => Math.max(most, text.split(".")[1]?.length ?? 0), 0);
  if (decimals > 8 || texts.some((text) => text.includes("e"))) return digits;
  const format = new Intl.NumberFormat("en-US", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  return (value) => format.format(Number(value.toPrecision(8)));
}

/** Two decimals, as the tables have. */
function fixed(value) {
  if (!Number.isFinite(value)) return DASH;
  return Math.abs(value) < 1e9 ? value.toFixed(2) : value.toExponential(2);
}

const percent = (fraction) => (Number.isFinite(100 * fraction) ? `${fixed(100 * fraction)}%` : DASH);

const whole = (value) => value.toLocaleString("en-US");

/** A local time, to the day, minute or second as `precision` characters allow. */
const timeText = (ms, precision) => new Date(ms).toISOString().slice(0, precision).replace("T", " ");

/** The least precision that tells all of `times`. */
function timePrecision(times) {
  const all = (step) => times.every((ms) => ms % step === 0);
  return all(86_400_000) ? 10 : all(60_000) ? 16 : all(1000) ? 19 : 23;
}

const tooltip = document.body.appendChild(html("div", { class: "tooltip", role: "status", hidden: "" }));

/** Shows `rows` of [name, value, style of a key] by the pointer, and clear of a finger. */
function showTooltip(event, title, rows) {
  const line = ([name, value, style]) =>
    html("div", {}, html("span", {}, style ? html("i", { class: `key ${style}` }) : null, name), html("b", {}, value));
  tooltip.replaceChildren(html("strong", {}, title), ...rows.map(line));
  tooltip.hidden = false;
  const { width, height } = tooltip.getBoundingClientRect();
  const [x, y, room] = [event.clientX, event.clientY, document.documentElement.clientWidth];
  const isTouch = event.pointerType === "touch";
  const left = isTouch ? x - width / 2 : x + 16 + width < room ? x + 16 : x - 16 - width;
  const top = isTouch ? (y - 36 - height > 0 ? y - 36 - height : y + 36) : y - height / 2;
  tooltip.style.left = `${clamp(left, 4, room - width - 4)}px`;
  tooltip.style.top = `${clamp(top, 4, innerHeight - height - 4)}px`;
}

function hideTooltip() {
  tooltip.hidden = true;
  for (const layer of document.querySelectorAll(".pointed")) layer.replaceChildren();
}
