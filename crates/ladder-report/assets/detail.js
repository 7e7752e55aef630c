// A replay's candles, indicators, stop and target.

/** A candle needs this many pixels. */
const CANDLE_PIXELS = 3.5;

class Detail {
  constructor(data, changed) {
    Object.assign(this, { data, changed, other: 0 });
    const lines = data.indicators.map(({ name, values, is_price }, at) => ({ name, values, style: `indicator${at % 4}`, is_price }));
    this.levels = data.levels.map(([name, values]) => ({ name: { stop: "Stop", target: "Target" }[name], values, style: name }));
    this.overlays = lines.filter((line) => line.is_price);
    this.others = lines.filter((line) => !line.is_price);
  }

  keys() {
    return [...this.overlays, ...this.levels].map(({ name, style }) => [name, style]);
  }

  /** Chooses among the indicators that are not prices, whose scales differ. */
  chooser() {
    const onchange = (event) => {
      this.other = Number(event.target.value);
      this.changed();
    };
    const select = html("select", { name: "indicator", onchange }, this.others.map(({ name }, value) => html("option", { value }, name)));
    return html("div", { class: "controls" }, html("label", {}, "Indicator", select));
  }

  /** Takes the bars from `low` to `high` into view. */
  look(low, high, width) {
    const { bars } = this.data;
    [this.from, this.to] = [search(bars, Math.floor(low)), search(bars, high + 1)];
    this.isNear = (high - low) * CANDLE_PIXELS <= width;
    this.isWhole = this.to - this.from >= high - low;
  }

  inView(values) {
    return values.subarray(this.from, this.to);
  }

  /** The prices that a near view makes room for. */
  prices() {
    const lines = [...this.overlays, ...this.levels].map(({ values }) => values);
    return this.isNear ? [...this.data.candles, ...lines].map((values) => this.inView(values)) : [];
  }

  axis() {
    const range = padded(extent(this.inView(this.others[this.other].values)));
    return { range, ticks: roundTicks(range, 4, (value) => digits(value, 4)), label: "Indicator", place: (value) => value };
  }

  /** A line that breaks where bars were left out. A level is flat across each bar. */
  line(plot, { values, style }, place, isLevel) {
    const [xs, ys] = [[], []];
    const add = (x, y) => xs.push(x) + ys.push(y);
    this.inView(this.data.bars).forEach((bar, at) => {
      if (bar > xs.at(-1) + 1) add(bar, NaN);
      for (const side of isLevel ? [-0.5, 0.5] : [0]) add(bar + side, place(values[this.from + at]));
    });
    plot.line(xs, ys, style);
  }

  drawOther(plot) {
    this.line(plot, this.others[this.other], (value) => value, false);
  }

  /** Draws on the chart of the price. Returns whether candles stand in for all of its line. */
  draw(plot, place) {
    const hasCandles = this.isNear && this.data.candles.length > 0;
    if (hasCandles) {
      const [half, paths] = [Math.max(0.35 * (plot.x(1) - plot.x(0)), 1), { rise: "", fall: "" }];
      for (let at = this.from; at < this.to; at++) {
        const [open, high, low, close] = this.data.candles.map((prices) => plot.y(place(prices[at])));
        const [x, top, bottom] = [plot.x(this.data.bars[at]), Math.min(open, close), Math.max(open, close)];
        paths[close <= open ? "rise" : "fall"] += `M${x} ${high}V${top}M${x} ${bottom}V${low}M${x - half} ${top}h${2 * half}V${bottom}h${-2 * half}z`;
      }
      plot.marks.append(...Object.entries(paths).map(([style, d]) => svg("path", { class: `candle ${style}`, d })));
    }
    this.overlays.forEach((line) => this.line(plot, line, place, false));
    this.levels.forEach((line) => this.line(plot, line, place, true));
    return hasCandles && this.isWhole;
  }

  /** A tooltip's rows for `bar`. */
  rows(bar) {
    const at = search(this.data.bars, bar);
    const prices = this.data.candles.slice(0, 3).map((values, place) => ({ name: ["Open", "High", "Low"][place], values }));
    const lines = [...prices, ...this.overlays, ...this.others, ...this.levels].filter(({ values }) => Number.isFinite(values[at]));
    return this.data.bars[at] === bar ? lines.map(({ name, values, style }) => [name, digits(values[at], 6), style]) : [];
  }
}
