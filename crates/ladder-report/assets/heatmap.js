// Cells in colour, and the bar that says what the colours mean.

/** Viridis: its lightness rises evenly, so it reads the same to the colour-blind and in grey. */
const RAMP = [
  [68, 1, 84], [71, 45, 123], [59, 82, 139], [44, 114, 142], [33, 145, 140],
  [40, 174, 128], [94, 201, 98], [173, 220, 48], [253, 231, 37],
];

function rampColour(share) {
  const place = clamp(share, 0, 1) * (RAMP.length - 1);
  const at = Math.min(Math.floor(place), RAMP.length - 2);
  return RAMP[at].map((from, channel) => Math.round(from + (RAMP[at + 1][channel] - from) * (place - at)));
}

/** The values that the colours span. A few far outliers would leave all the others one colour. */
function colourRange(values) {
  const sorted = values.filter(Number.isFinite).sort();
  const [lowest, highest, tail] = [sorted[0], sorted.at(-1), Math.floor(sorted.length / 50)];
  const [low, high] = [sorted[tail], sorted.at(-1 - tail)];
  const isFar = (gap) => high > low && gap > high - low;
  const range = [isFar(low - lowest) ? low : lowest, isFar(highest - high) ? high : highest];
  return { range, isCut: [range[0] > lowest, range[1] < highest] };
}

/** Paints `value(column, row)` over a framed plot. Returns the colour bar. */
function paintCells(plot, { columns, rows, value, measure, label }) {
  const values = Float64Array.from({ length: columns * rows }, (_, at) => value(at % columns, rows - 1 - Math.floor(at / columns)));
  const { range, isCut } = colourRange(values);
  const [low, high] = range;
  const colour = (share) => rampColour(measure.lower_is_better ? 1 - share : share);
  const image = new ImageData(columns, rows);
  values.forEach((value, at) => {
    if (Number.isFinite(value)) image.data.set([...colour(high > low ? (value - low) / (high - low) : 0.5), 255], 4 * at);
  });
  const canvas = html("canvas", { width: columns, height: rows });
  canvas.getContext("2d").putImageData(image, 0, 0);
  const box = { left: plot.left, top: plot.top, width: plot.right - plot.left, height: plot.bottom - plot.top };
  for (const [side, pixels] of Object.entries(box)) canvas.style[side] = `${pixels}px`;
  plot.node.prepend(canvas);

  const stops = RAMP.map((_, at) => `rgb(${colour(high > low ? at / (RAMP.length - 1) : 0.5)})`);
  const ramp = html("i", { class: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${stops})`;
  if (low < 0 && high > 0) {
    const share = -low / (high - low);
    ramp.appendChild(html("b", {}, "0")).style.left = `${100 * share}%`;
  }
  const end = (at) => (isCut[at] ? ["≤ ", "≥ "][at] : "") + measureText(measure, range[at]);
  return html("span", { class: "scale" }, html("span", {}, label), html("span", {}, end(0), ramp, end(1)));
}

function measureText(measure, value) {
  return measure.percent ? percent(value) : measure.whole ? digits(value) : measure.is_score ? digits(value, 4) : fixed(value);
}
