// A chart's frame: its size, axes and pointer. What goes inside is up to its owner.

/** The width of a character of a tick, near enough to lay the ticks out. */
const CHARACTER = 6.7;
let clips = 0;

const legend = (...keys) =>
  html("div", { class: "legend" }, keys.map(([name, style]) => html("span", {}, html("i", { class: `key ${style}` }), name)));

class Plot {
  /** `draw` runs whenever the width changes, and `point(event, x, y)` as a pointer moves inside. */
  constructor(parent, name, { draw, point }) {
    this.svg = svg("svg", { role: "img", "aria-label": name });
    this.node = parent.appendChild(html("div", { class: "plot" }, this.svg));
    this.clip = `clip${clips++}`;
    this.width = 0;
    // Drawing changes the height, which an observer may not do in the frame that it is told.
    new ResizeObserver(() =>
      requestAnimationFrame(() => {
        if (this.node.clientWidth === 0 || this.node.clientWidth === this.width) return;
        this.width = this.node.clientWidth;
        draw();
      }),
    ).observe(this.node);

    const move = (event) => {
      hideTooltip();
      const [x, y] = this.place(event);
      if (this.has(x, y)) point(event, x, y);
    };
    this.svg.addEventListener("pointermove", move);
    this.svg.addEventListener("pointerdown", move);
    // A finger leaves as it lifts, which is just when the values can be read.
    this.svg.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && hideTooltip());
  }

  has(x, y) {
    return x >= this.left && x <= this.right && y >= this.top && y <= this.bottom;
  }

  place(event) {
    const box = this.svg.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  /** The room that an upright axis with these ticks needs. */
  static margin(ticks) {
    return 32 + CHARACTER * Math.max(2, ...ticks.map(([, text]) => text.length));
  }

  /** Clears the chart and draws its axes. Each is {range, ticks, label}. */
  frame({ height, x, y, left = Plot.margin(y.ticks), grid = true }) {
    Object.assign(this, { left, right: this.width - 8, top: 8, bottom: height - (x.label ? 44 : 24) });
    const { right, top, bottom } = this;
    const scale = ([low, high], from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);
    [this.x, this.y] = [scale(x.range, left, right), scale(y.range, bottom, top)];
    [this.xAt, this.yAt] = [scale([left, right], ...x.range), scale([bottom, top], ...y.range)];

    const parts = [];
    for (const [value, text] of y.ticks) {
      const at = Math.round(this.y(value)) + 0.5;
      if (at < top - 1 || at > bottom + 1) continue;
      parts.push(svg("line", { class: "rule", x1: left - 4, x2: grid ? right : left, y1: at, y2: at }));
      parts.push(svg("text", { class: "tick", x: left - 8, y: at + 4, "text-anchor": "end" }, text));
    }
    let taken = 0;
    for (const [value, text] of x.ticks) {
      const [at, half] = [Math.round(this.x(value)) + 0.5, (text.length * CHARACTER) / 2];
      const middle = Math.min(at, this.width - half - 3);
      if (at < left - 1 || at > right + 1 || middle - half < taken) continue;
      taken = middle + half + 6;
      parts.push(svg("line", { class: "axis", x1: at, x2: at, y1: bottom, y2: bottom + 4 }));
      parts.push(svg("text", { class: "tick", x: middle, y: bottom + 18, "text-anchor": "middle" }, text));
    }
    const label = (name, text, place) => svg("text", { class: `label ${name}`, "text-anchor": "middle", ...place }, text);
    const inside = { x: left, y: top - 4, width: Math.max(right - left, 0), height: bottom - top + 8 };
    this.marks = svg("g", { class: "marks", "clip-path": `url(#${this.clip})` });
    this.pointed = svg("g", { class: "pointed" });
    this.svg.setAttribute("height", height);
    this.svg.replaceChildren(
      svg("clipPath", { id: this.clip }, svg("rect", inside)),
      ...parts,
      svg("line", { class: "axis", x1: left, x2: right, y1: bottom + 0.5, y2: bottom + 0.5 }),
      label("x", x.label ?? "", { x: (left + right) / 2, y: height - 6 }),
      label("y", y.label, { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)` }),
      this.marks,
      this.pointed,
    );
  }

  /** The path through `xs` and `ys`, broken at NaN. Each pixel's column keeps its extremes. */
  path(xs, ys) {
    let [path, pen, column] = ["", "M", null];
    const flush = () => {
      if (!column) return;
      const { x, first, low, high, last } = column;
      for (const y of low === high ? [first] : [first, low, high, last]) {
        path += `${pen}${x.toFixed(1)} ${y.toFixed(1)}`;
        pen = "L";
      }
      column = null;
    };
    ys.forEach((value, at) => {
      const [x, y] = [this.x(xs[at]), clamp(this.y(value), -1e5, value === -Infinity ? this.bottom : 1e5)];
      if (Number.isNaN(y) || (column && Math.floor(x) !== Math.floor(column.x))) flush();
      if (Number.isNaN(y)) return void (pen = "M");
      column ??= { x, first: y, low: y, high: y };
      [column.low, column.high, column.last] = [Math.min(column.low, y), Math.max(column.high, y), y];
    });
    flush();
    return path;
  }

  line(xs, ys, style) {
    this.marks.append(svg("path", { class: `line ${style}`, d: this.path(xs, ys) }));
  }

  /** A dot, or nothing where there is no value. */
  dot(x, y, style, r = 4) {
    return Number.isFinite(y) ? svg("circle", { class: `dot ${style}`, cx: this.x(x), cy: this.y(y), r }) : null;
  }

  upright(x, style) {
    return svg("line", { class: style, x1: this.x(x), x2: this.x(x), y1: this.top, y2: this.bottom });
  }

  /** Marks what the pointer is on, until it moves. */
  show(...marks) {
    this.pointed.replaceChildren(...marks.flat().filter(Boolean));
  }
}
