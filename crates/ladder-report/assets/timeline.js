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
    this.precision = times && timePrecision(times);
    this.trades = trades && new Trades(trades, this);
    this.zoom = new Zoom([bars[0], Math.max(bars.at(-1), bars[0] + 1)], () => this.draw());

    const logClose = close.map(Math.log);
    const versus = (own, hold) => [["Buy and hold", "hold", hold], [name, "own", own]];
    this.panels = [
      trades && { label: "Close price", height: 320, isPrice: true, lines: [["Close", "price", logClose]] },
      { label: "Equity (start = 1)", height: 270, lines: versus(data.log_equity, logClose.map((log) => log - logClose[0])) },
      { label: "Drawdown (%)", height: 180, isFall: true, lines: versus(data.drawdown, data.hold_drawdown) },
    ].filter(Boolean);

    this.node = root.querySelector("[data-charts]");
    const equityKeys = legend([name, "own"], ["Buy and hold", "hold"], ...(data.folds.length ? [["Start of a fold", "fold"]] : []));
    this.node.append(html("div", { class: "bar" }, trades ? this.trades.legend() : equityKeys, this.zoom.node));
    this.panels.forEach((panel, at) => {
      if (trades && at === 1) this.node.append(this.trades.status, equityKeys);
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
    const instants = times ? calendarTicks(times[from], times[to - 1], count) : [];
    if (instants.length < 2) return { range, ticks: roundTicks(range, count, whole, 1), label: "Bar number" };
    const byBar = new Map();
    for (const [ms, text] of instants) {
      const at = Math.min(search(times, ms), bars.length - 1);
      // Between samples that are many bars apart, time is taken to pass evenly.
      const share = at > 0 ? (times[at] - ms) / (times[at] - times[at - 1]) || 0 : 0;
      const bar = Math.ceil(bars[at] - share * (bars[at] - (bars[at - 1] ?? 0)) - 1e-6);
      // A time of day in a gap has no bar of its own, and a later date is the truer one for this bar.
      const isInGap = bar === bars[at] && share > 0 && text.includes(":");
      if (!isInGap) byBar.set(bar, text);
      else if (!byBar.has(bar)) byBar.set(bar, timeText(times[at], 16).slice(11));
    }
    const [first, last] = [times[from], times[to - 1]].map((ms) => timeText(ms, 10));
    const dates = first === last ? first : `${first} to ${last}`;
    return { range, ticks: [...byBar], label: `${width > 400 ? `${dates}, time` : "Time"} in ${clock}` };
  }

  draw() {
    if (this.panels.some(({ plot }) => !plot.width)) return;
    const { bars, folds } = this.data;
    const [low, high] = this.zoom.range;
    // One sample beyond each edge, so that the lines reach it.
    const from = Math.max(search(bars, low + 1e-9) - 1, 0);
    const to = Math.min(search(bars, high) + 1, bars.length);
    const [xs, width] = [bars.subarray(from, to), this.panels[0].plot.width];
    const marked = this.trades?.inView(low, high, width) ?? [];

    for (const panel of this.panels) {
      const lists = panel.lines.map(([, , values]) => values.subarray(from, to));
      if (panel.isFall) {
        const range = [Math.max(1.06 * extent(...lists)[0], -1) || -0.01, 0];
        panel.axis = { range, ticks: roundTicks(range, 3, percentTick), label: panel.label, place: (v) => v };
      } else {
        const fills = panel.isPrice ? [marked.map(({ price }) => Math.log(price))] : [];
        panel.axis = levelAxis([...lists, ...fills], panel.label, 5);
      }
    }
    const left = Math.max(...this.panels.map(({ axis }) => Plot.margin(axis.ticks)));
    const x = this.across(from, to, width - left);
    for (const { plot, axis, lines, height, isFall, isPrice } of this.panels) {
      plot.frame({ height: height * (width < 500 ? 0.82 : 1), x: isFall ? x : { ...x, label: null }, y: axis, left });
      plot.marks.append(...folds.map((bar) => plot.upright(bar, "fold")));
      for (const [, style, values] of lines) {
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
    if (folds.length) rows.push(["Fold", whole(search(folds, bars[at] + 0.5))]);
    if (times) rows.push(["Bar", whole(bars[at])]);
    showTooltip(event, this.when(times?.[at], bars[at]), rows);
  }
}
