// Price, equity and drawdown, one above another. Across is the bar, so closed hours leave no gap.

/** Levels that spread wider than this factor get a logarithmic axis. */
const LOG_SPREAD = Math.log(25);

/** An axis for lists of logarithms, and what to draw for each logarithm. */
function levelAxis(lists, label, count) {
  const logs = extent(...lists);
  if (logs[1] - logs[0] > LOG_SPREAD || Math.abs(logs[1]) > 600) {
    const range = padded(logs);
    return { range, ticks: logTicks(range, count), label: `${label}, log scale`, place: (log) => log };
  }
  const range = padded(extent(...lists.map((list) => list.map(Math.exp))));
  return { range, ticks: evenTicks(range, count), label, place: Math.exp };
}

class Timeline {
  constructor(root) {
    const data = (this.data = readData(root, "timeline"));
    const { bars, times, close, name } = data;
    const trades = readData(root, "trades");
    const detail = readData(root, "detail");
    this.detail = detail && new Detail(detail, () => this.draw());
    this.precision = times && timePrecision(times);
    this.trades = trades && new Trades(trades, this);
    this.zoom = new Zoom([bars[0], Math.max(bars.at(-1), bars[0] + 1)], () => this.draw());

    const logClose = close.map(Math.log);
    const versus = (own, hold) => [["Buy and hold", "hold", hold], [name, "own", own]];
    this.panels = [
      detail && { label: "Price", height: 320, isPrice: true, lines: [["Close", "price", logClose]] },
      this.detail?.others.length && { label: "Indicator", height: 150, isIndicator: true, lines: [] },
      { label: "Equity (start = 1)", height: 270, lines: versus(data.log_equity, logClose.map((log) => log - logClose[0])) },
      { label: "Drawdown (%)", height: 180, isFall: true, lines: versus(data.drawdown, data.hold_drawdown) },
    ].filter(Boolean);

    this.node = root.querySelector("[data-charts]");
    const equityKeys = legend([name, "own"], ["Buy and hold", "hold"], ...(data.folds.length ? [["Start of a fold", "fold"]] : []));
    this.node.append(html("div", { class: "bar" }, detail ? legend(...this.trades.keys(), ...this.detail.keys()) : equityKeys, this.zoom.node));
    if (trades) this.node.append(this.trades.caption);
    this.panels.forEach((panel) => {
      if (panel.isIndicator) this.node.append(this.detail.chooser());
      if (detail && panel === this.panels.at(-2)) this.node.append(this.trades.status, equityKeys);
      const point = (event, x, y) => this.point(panel, event, x, y);
      panel.plot = new Plot(this.node, panel.label, { draw: () => this.draw(), point });
      this.zoom.attach(panel.plot);
    });
    this.trades?.list(root.querySelector("[data-trades]"));
  }

  when(ms, bar) {
    return this.data.times ? timeText(ms, this.precision) : `bar ${whole(bar)}`;
  }

  /** The axis along the samples `from` to `to`. */
  across(from, to, width) {
    const { bars, times, clock } = this.data;
    const [range, count] = [this.zoom.range, Math.max(width / 85, 3)];
    // A narrow chart's step can pass the whole span. The frame drops the ticks that do not fit.
    const tries = times ? [count, 2 * count].map((most) => calendarTicks(times[from], times[to - 1], most)) : [];
    const { instants = [], text } = tries.find(({ instants }) => instants.length > 2) ?? tries.at(-1) ?? {};
    // A tick stands on the first bar from its instant on, and tells that bar's own time.
    const samples = [...new Set(instants.map((ms) => Math.min(search(times, ms), bars.length - 1)))];
    if (samples.length < 2) return { range, ticks: roundTicks(range, count, whole, 1), label: "Bar number" };
    const ticks = samples.map((at) => [bars[at], text(times[at], times[at - 1])]);
    const [first, last] = [times[from], times[to - 1]].map((ms) => timeText(ms, 10));
    const dates = first === last ? first : `${first} to ${last}`;
    return { range, ticks, label: `${width > 400 ? `${dates}, time` : "Time"} in ${clock}` };
  }

  draw() {
    if (this.panels.some(({ plot }) => !plot.width)) return;
    const { bars, folds } = this.data;
    const [low, high] = this.zoom.range;
    // One sample beyond each edge, so that the lines reach it.
    const from = Math.max(search(bars, low + 1e-9) - 1, 0);
    const to = Math.min(search(bars, high) + 1, bars.length);
    const [xs, width] = [bars.subarray(from, to), this.panels[0].plot.width];
    const marked = this.detail ? this.trades.inView(low, high, width) : [];
    this.detail?.look(low, high, width);

    for (const panel of this.panels) {
      const lists = panel.lines.map(([, , values]) => values.subarray(from, to));
      if (panel.isFall) {
        const range = [Math.max(1.06 * extent(...lists)[0], -1) || -0.01, 0];
        panel.axis = { range, ticks: roundTicks(range, 3, percentTick), label: panel.label, place: (v) => v };
      } else if (panel.isIndicator) {
        panel.axis = this.detail.axis();
      } else {
        const more = panel.isPrice ? [marked.map(({ price }) => price), ...this.detail.prices()] : [];
        panel.axis = levelAxis([...lists, ...more.map((prices) => prices.map(Math.log))], panel.label, 5);
      }
    }
    const left = Math.max(...this.panels.map(({ axis }) => Plot.margin(axis.ticks)));
    const x = this.across(from, to, width - left);
    for (const { plot, axis, lines, height, isFall, isPrice, isIndicator } of this.panels) {
      plot.frame({ height: height * (width < 500 ? 0.82 : 1), x: isFall ? x : { ...x, label: null }, y: axis, left });
      plot.marks.append(...folds.map((bar) => plot.upright(bar, "fold")));
      this.trades?.shade(plot);
      if (isIndicator) this.detail.drawOther(plot);
      const hasCandles = isPrice && this.detail.draw(plot, (price) => axis.place(Math.log(price)));
      for (const [, style, values] of hasCandles ? [] : lines) {
        const ys = values.subarray(from, to).map(axis.place);
        if (isFall && style === "own" && !ys.some(Number.isNaN)) {
          const d = `${plot.path(xs, ys)}V${plot.y(0)}H${plot.x(xs[0])}Z`;
          plot.marks.append(svg("path", { class: "area", d }));
        }
        plot.line(xs, ys, style);
      }
      if (isPrice) this.trades.mark(plot, marked, (price) => axis.place(Math.log(price)));
    }
  }

  point(panel, event, x, y) {
    if (panel.isPrice && this.trades.point(panel.plot, event, x, y)) return;
    const { bars, times, close, folds } = this.data;
    const at = nearest(bars, panel.plot.xAt(x));
    if (bars[at] < this.zoom.range[0] || bars[at] > this.zoom.range[1]) return;
    const rows = [];
    for (const { plot, axis, lines, isFall, isPrice } of this.panels) {
      const dots = lines.map(([, style, values]) => plot.dot(bars[at], axis.place(values[at]), style));
      plot.show(plot.upright(bars[at], "cursor"), dots);
      for (const [name, style, values] of [...lines].reverse()) {
        if (isPrice) rows.push([name, digits(close[at]), style]);
        else if (isFall) rows.push([`${name}, drawdown`, percent(values[at]), style]);
        else rows.push([`${name}, equity`, expText(values[at]), style]);
      }
    }
    if (this.detail) rows.splice(1, 0, ...this.detail.rows(bars[at]));
    if (folds.length) rows.push(["Fold", whole(search(folds, bars[at] + 0.5))]);
    if (times) rows.push(["Bar", whole(bars[at])]);
    showTooltip(event, this.when(times?.[at], bars[at]), rows);
  }
}
