// A sweep's map: any metric over any two parameters, or as a line over one.

const NO_AXIS = -1;

function paramText(axis, value) {
  const text = digits(axis.percent ? 100 * value : value, 10);
  return text.replaceAll(",", "") + (axis.percent ? "%" : "");
}

function binText(axis, bin) {
  const [low, high] = [axis.lowest[bin], axis.highest[bin]].map((value) => paramText(axis, value));
  return low === high ? `${axis.name} = ${low}` : `${axis.name} = ${low} to ${high}`;
}

/** An axis of equal cells, with a tick for as many as fit in `pixels`. */
function cellAxis(axis, pixels, isUpright) {
  const count = axis.lowest.length;
  const text = (bin) => paramText(axis, Number(axis.lowest[bin].toPrecision(7)));
  const longest = Math.max(...Array.from(axis.lowest, (_, bin) => text(bin).length));
  const least = (count * (isUpright ? 22 : longest * CHARACTER + 18)) / pixels;
  const every = [1, 2, 5, 10, 20, 25, 50, 100].find((step) => step >= least) ?? Math.ceil(least);
  // Of the evenly spaced sets of ticks, the one with the roundest numbers.
  const sets = Array.from({ length: Math.min(every, count) }, (_, first) => [...axis.lowest.keys()].filter((bin) => bin % every === first));
  const roughness = (bins) => bins.reduce((sum, bin) => sum + axis.lowest[bin].toExponential().indexOf("e"), 0) / bins.length;
  const bins = sets.reduce((best, set) => (roughness(set) < roughness(best) ? set : best));
  return { range: [0, count], ticks: bins.map((bin) => [bin + 0.5, text(bin)]), label: axis.name };
}

class GridMap {
  constructor(root) {
    const data = (this.data = readData(root, "grid"));
    const axes = data.axes.map((axis, at) => [at, axis.name]);
    this.state = { x: 0, y: axes.length > 1 ? 1 : NO_AXIS, metric: data.rank, median: 0 };
    this.selects = {};
    const select = (key, name, options) => {
      const onchange = (event) => this.choose(key, Number(event.target.value));
      const choices = options.map(([value, text]) => html("option", { value }, text));
      this.selects[key] = html("select", { name: key, onchange }, choices);
      return html("label", {}, name, this.selects[key]);
    };
    const node = root.querySelector("[data-charts]");
    node.append(html("div", { class: "controls" }, [
      select("metric", "Metric", data.measures.map((measure, at) => [at, measure.label])),
      axes.length > 1 ? select("x", "Across", axes) : null,
      axes.length > 1 ? select("y", "Up", [...axes, [NO_AXIS, "(the metric, as a line)"]]) : null,
      select("median", "Each cell shows", [[0, "the best"], [1, this.medianName("the median")]]),
    ]));
    this.plot = new Plot(node, "The metric across the grid", { draw: () => this.draw(), point: (...at) => this.point(...at) });
    this.keys = node.appendChild(html("div", { class: "bar keys" }));
    this.caption = node.appendChild(html("p", { class: "note" }));
    node.append(html("p", { class: "note" }, "Click the chart to choose a point, or move to it with Tab and use the arrow keys."));
    this.panel = node.appendChild(html("div", { class: "chosen", role: "status" }));
    /** The chosen bin on each axis. */
    this.chosen = [...data.winner];
    const onclick = (event) => {
      const [x, y] = this.plot.place(event);
      if (this.plot.has(x, y)) this.select(...this.binsAt(x, y));
    };
    fill(this.plot.svg, { tabindex: 0, role: "application", onclick, onkeydown: (event) => this.press(event) }, []);
  }

  press(event) {
    const { x, y } = this.state;
    const steps = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1], PageDown: [0, -10], PageUp: [0, 10] };
    const step = { ...steps, Home: [-Infinity, 0], End: [Infinity, 0] }[event.key];
    if (!step) return;
    event.preventDefault();
    this.select(this.bin(x, this.chosen[x] + step[0]), y === NO_AXIS ? 0 : this.bin(y, this.chosen[y] + step[1]));
  }

  bin(axis, place) {
    return clamp(Math.floor(place), 0, this.data.axes[axis].lowest.length - 1);
  }

  /** The column and the row at a place in the chart. */
  binsAt(px, py) {
    const { plot, state } = this;
    if (state.y === NO_AXIS) return [nearest(this.shown.xs, plot.xAt(px)), 0];
    return [this.bin(state.x, plot.xAt(px)), this.bin(state.y, plot.yAt(py))];
  }

  title(column, row) {
    const { x, y } = this.state;
    return [[x, column], [y, row]].filter(([axis]) => axis !== NO_AXIS).map(([axis, bin]) => binText(this.data.axes[axis], bin)).join(", ");
  }

  outline(column, row, style) {
    const { plot } = this;
    if (this.state.y === NO_AXIS) return plot.upright(this.shown.xs[column], `cursor ${style}`);
    const [x, y] = [plot.x(column), plot.y(row + 1)];
    return svg("rect", { class: `cell ${style}`, x, y, width: plot.x(column + 1) - x, height: plot.y(row) - y });
  }

  select(column, row) {
    const { x, y } = this.state;
    this.chosen[x] = column;
    if (y !== NO_AXIS) this.chosen[y] = row;
    this.plot.svg.querySelector(".is-chosen")?.remove();
    this.plot.pointed.before(this.outline(column, row, "is-chosen"));
    this.panel.replaceChildren(...chosenPoint(this.data, this.shown.view, this.shown.cell(column, row), this.title(column, row)));
  }

  medianName(name) {
    return this.data.sampling > 1 ? `${name} (estimated)` : name;
  }

  /** Choosing the parameter that the other axis has swaps the two. */
  choose(key, value) {
    const other = { x: "y", y: "x" }[key];
    if (other && this.state[other] === value) {
      this.state[other] = this.state[key] === NO_AXIS ? Number(value === 0) : this.state[key];
    }
    this.state[key] = value;
    hideTooltip();
    this.draw();
  }

  draw() {
    const { data, plot, state } = this;
    const { x, y, metric } = state;
    const [first, second] = y === NO_AXIS ? [x, null] : [Math.min(x, y), Math.max(x, y)];
    const view = data.views.find((view) => view.x === first && view.y === second);
    const columns = data.axes[first].lowest.length;
    const measure = data.measures[metric];
    const isReduced = view.median.length > 0;
    const [best, median] = [view.best[metric], view.median[metric]];
    const cell = (across, up) => (x === first ? up * columns + across : across * columns + up);
    this.shown = { view, measure, best, median, cell };

    for (const [key, select] of Object.entries(this.selects)) select.value = state[key];
    this.selects.median.parentNode.hidden = !isReduced || y === NO_AXIS;
    const others = data.axes.filter((_, at) => at !== x && at !== y).map((axis) => axis.name);
    const bestIs = `The best is the ${measure.lower_is_better ? "lowest" : "highest"}.`;
    this.caption.hidden = others.length === 0;
    this.caption.textContent = `Each ${y === NO_AXIS ? "dot" : "cell"} covers all the points that differ only in ${others.join(", ")}. ${bestIs}`;
    plot.node.querySelector("canvas")?.remove();
    if (y === NO_AXIS) this.drawLine();
    else this.drawCells();
    this.select(this.chosen[x], this.chosen[y] ?? 0);
    if (!best.some(Number.isFinite)) this.keys.replaceChildren("No point has a value for this metric.");
  }

  drawCells() {
    const { data, plot, state } = this;
    const { measure, best, median, cell } = this.shown;
    const [across, up] = [data.axes[state.x], data.axes[state.y]];
    const height = Math.min(clamp(plot.width * 0.9, 300, 440), 120 + 56 * up.lowest.length);
    const y = cellAxis(up, height - 52, true);
    plot.frame({ height, x: cellAxis(across, plot.width - Plot.margin(y.ticks)), y, grid: false });
    const values = median && state.median ? median : best;
    const kind = !median ? "" : state.median ? `, ${this.medianName("median")}` : ", best";
    const scale = paintCells(plot, {
      columns: across.lowest.length,
      rows: up.lowest.length,
      value: (column, row) => values[cell(column, row)],
      measure,
      label: `${measure.label} (${measure.unit})${kind}`,
    });
    const [column, row] = [data.winner[state.x] + 0.5, data.winner[state.y] + 0.5];
    plot.marks.after(plot.dot(column, row, "halo", 6), plot.dot(column, row, "winner", 6));
    const empty = values.some(Number.isNaN) ? [["No value", "empty"]] : [];
    this.keys.replaceChildren(scale, legend(["Best row", "winner"], ...empty));
  }

  drawLine() {
    const { data, plot, state } = this;
    const { measure, best, median } = this.shown;
    const axis = data.axes[state.x];
    const xs = (this.shown.xs = axis.lowest.map((low, bin) => low / 2 + axis.highest[bin] / 2));
    const lines = median ? [[this.medianName("Median"), "median", median], ["Best", "own", best]] : [[measure.label, "own", best]];
    const [xRange, yRange] = [padded(extent(xs), 0.02), padded(extent(best, median ?? []))];
    const least = axis.lowest.every(Number.isInteger) && !axis.percent ? 1 : 0;
    plot.frame({
      height: clamp(plot.width * 0.7, 260, 360),
      x: { range: xRange, ticks: roundTicks(xRange, plot.width / 90, (value) => paramText(axis, value), least), label: axis.name },
      y: { range: yRange, ticks: roundTicks(yRange, 6, measure.percent ? percentTick : digits), label: `${measure.label} (${measure.unit})` },
    });
    for (const [, style, values] of lines) {
      plot.line(xs, values, style);
      // A value with no neighbour makes no line.
      const hasDot = (bin) => xs.length < plot.width / 8 || ![values[bin - 1], values[bin + 1]].some(Number.isFinite);
      const dots = [...xs.keys()].filter(hasDot).map((bin) => plot.dot(xs[bin], values[bin], style, 3));
      plot.marks.append(...dots.filter(Boolean));
    }
    plot.marks.append(plot.upright(xs[data.winner[state.x]], "fold"));
    this.keys.replaceChildren(legend(...lines.reverse(), ["Best row", "fold"]));
  }

  point(event, px, py) {
    const { data, plot, state } = this;
    const { view, measure, best, median, cell, xs } = this.shown;
    const [column, row] = this.binsAt(px, py);
    const at = cell(column, row);
    const dots = state.y === NO_AXIS ? [plot.dot(xs[at], median?.[at], "median"), plot.dot(xs[at], best[at], "own")] : [];
    plot.show(this.outline(column, row, ""), dots);
    const text = (value, of = measure) => (Number.isNaN(value) ? "no value" : measureText(of, value));
    let rows = data.measures.map((other, metric) => [other.label, text(view.best[metric][at], other)]);
    if (view.points[at] === 0) rows = [["No row here", ""]];
    else if (median) {
      rows = [
        [`${measure.label}, best`, text(best[at])],
        [`${measure.label}, ${this.medianName("median")}`, text(median[at])],
        ["Points", whole(view.points[at])],
      ];
    }
    showTooltip(event, this.title(column, row), rows);
  }
}
