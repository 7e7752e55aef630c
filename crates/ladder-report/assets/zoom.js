// The bars in view, which several charts share.

const LEAST_VIEW_BARS = 10;
/** A shorter drag is a click. */
const LEAST_DRAG_PIXELS = 6;

class Zoom {
  constructor(all, changed) {
    Object.assign(this, { all, range: all, changed });
    const button = (text, name, act) =>
      html("button", { type: "button", "aria-label": name, title: name, onclick: act }, text);
    this.buttons = [
      button("+", "Zoom in", () => this.scale(0.5)),
      button("−", "Zoom out", () => this.scale(2)),
      button("←", "Earlier", () => this.shift(-0.5)),
      button("→", "Later", () => this.shift(0.5)),
      button("All", "Show all", () => this.set(...all)),
    ];
    this.node = html("div", { class: "buttons" }, html("span", { class: "hint" }, "Drag to zoom"), this.buttons);
    this.enable();
  }

  get span() {
    return this.range[1] - this.range[0];
  }

  set(from, to) {
    const [first, last] = this.all;
    const span = Math.min(Math.max(to - from, LEAST_VIEW_BARS), last - first);
    const start = clamp((from + to - span) / 2, first, last - span);
    this.range = [start, start + span];
    this.enable();
    hideTooltip();
    this.changed();
  }

  enable() {
    const [atFirst, atLast] = [this.range[0] <= this.all[0], this.range[1] >= this.all[1]];
    const off = [this.span <= LEAST_VIEW_BARS, atFirst && atLast, atFirst, atLast, atFirst && atLast];
    this.buttons.forEach((button, at) => (button.disabled = off[at]));
  }

  scale(factor, about = this.range[0] + this.span / 2) {
    this.set(...this.range.map((end) => about + (end - about) * factor));
  }

  shift(share) {
    this.set(...this.range.map((end) => end + share * this.span));
  }

  /** A mouse zooms `plot` by a drag or by Ctrl and its wheel. A finger's drag reads the values. */
  attach(plot) {
    let from = null;
    const x = (event) => clamp(plot.place(event)[0], plot.left, plot.right);
    const on = (name, act, options) => plot.svg.addEventListener(name, act, options);
    on("pointerdown", (event) => {
      if (event.pointerType === "touch" || event.button !== 0) return;
      from = x(event);
      plot.svg.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => {
      if (from === null) return;
      const [left, width] = [Math.min(from, x(event)), Math.abs(from - x(event))];
      plot.show(svg("rect", { class: "brush", x: left, width, y: plot.top, height: plot.bottom - plot.top }));
    });
    on("pointerup", (event) => {
      const ends = from === null ? [0, 0] : [from, x(event)].sort((a, b) => a - b);
      if (ends[1] - ends[0] >= LEAST_DRAG_PIXELS) this.set(...ends.map(plot.xAt));
    });
    on("lostpointercapture", () => (from = null));
    on("dblclick", () => this.set(...this.all));
    const wheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.scale(Math.exp(clamp(event.deltaY, -40, 40) / 100), plot.xAt(x(event)));
    };
    on("wheel", wheel, { passive: false });
  }
}
