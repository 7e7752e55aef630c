// A replay's trades: their marks on the price, and their list.

/** More trades than this for each pixel across would hide the price. */
const MOST_MARKED_PER_PIXEL = 0.4;
const TRADES_A_PAGE = 15;
const SHAPES = { long: "l6 10h-12z", short: "l6 -10h-12z", exit: "m-4 -4l8 8m0 -8l-8 8" };

class Trades {
  constructor(data, timeline) {
    Object.assign(this, { data, timeline, marked: [] });
    this.status = html("p", { class: "note" });
    this.caption = html("p", { class: "chosen-trade", role: "status", hidden: "" });
  }

  keys() {
    const sides = new Set(this.data.words);
    const keys = [["Long entry", "long"], ["Short entry", "short"]].filter(([, side]) => sides.has(side));
    return [["Close", "price"], ...keys, ...(keys.length ? [["Exit", "exit"]] : [])];
  }

  kind(at) {
    return [this.data.side, this.data.reason].map((places) => this.data.words[places[at]]);
  }

  when(end, at) {
    return this.timeline.when(this.data[`${end}_time`]?.[at], this.data[`${end}_bar`][at]);
  }

  /** The fills to mark between two bars. Where they crowd, the largest gains and losses stay. */
  inView(low, high, width) {
    const { entry_bar, entry_price, exit_bar, exit_price, return: gain } = this.data;
    const [from, to] = [search(exit_bar, low), search(entry_bar, high + 1e-6)];
    let shown = Array.from({ length: Math.max(to - from, 0) }, (_, at) => from + at);
    const most = Math.floor(width * MOST_MARKED_PER_PIXEL);
    this.status.hidden = shown.length <= most;
    if (shown.length > most) {
      const size = (at) => Math.abs(gain[at]) || 0;
      shown = shown.sort((a, b) => size(b) - size(a)).slice(0, Math.ceil(most / 4));
      this.status.textContent =
        `Of ${whole(to - from)} listed trades in view, the ${whole(shown.length)} largest gains and losses are marked. Zoom in to see them all.`;
    }
    const fills = shown.flatMap((at) => [
      { at, bar: exit_bar[at], price: exit_price[at], shape: "exit" },
      { at, bar: entry_bar[at], price: entry_price[at], shape: this.kind(at)[0] },
    ]);
    // A position that is still open has no exit to mark.
    const isFill = ({ at, shape }) => shape !== "exit" || this.kind(at)[1] !== "open";
    return fills.filter((fill) => isFill(fill) && fill.bar >= low && fill.bar <= high);
  }

  /** An entry is a triangle whose tip is at the fill, so an exit at the same fill still shows. */
  mark(plot, fills, place) {
    this.y = (price) => plot.y(place(price));
    this.marked = fills.map((fill) => ({ ...fill, x: plot.x(fill.bar), y: this.y(fill.price) }));
    for (const [shape, outline] of Object.entries(SHAPES)) {
      const some = this.marked.filter((fill) => fill.shape === shape);
      const d = some.map(({ x, y }) => `M${x.toFixed(1)} ${y.toFixed(1)}${outline}`).join("");
      plot.marks.after(svg("path", { class: `fill ${shape}`, d }));
    }
  }

  /** Shows the trade whose mark is under the pointer, if there is one. */
  point(plot, event, x, y) {
    const middle = (fill) => fill.y + { long: 5, short: -5, exit: 0 }[fill.shape];
    const distance = (fill) => Math.hypot(fill.x - x, middle(fill) - y);
    const reach = event.pointerType === "touch" ? 18 : 10;
    const [fill] = this.marked.filter((fill) => distance(fill) < reach).sort((a, b) => distance(a) - distance(b));
    if (!fill) return false;
    const [data, at] = [this.data, fill.at];
    const [x1, x2] = [data.entry_bar, data.exit_bar].map((bars) => plot.x(bars[at]));
    const [y1, y2] = [data.entry_price, data.exit_price].map((prices) => this.y(prices[at]));
    plot.show(svg("line", { class: "trade", x1, y1, x2, y2, "clip-path": `url(#${plot.clip})` }));
    showTooltip(event, `Trade ${whole(data.number[at])}, ${this.kind(at)[0]}`, [
      [`In, ${this.when("entry", at)}`, digits(data.entry_price[at])],
      [`Out, ${this.when("exit", at)}`, digits(data.exit_price[at])],
      ["Return", percent(data.return[at])],
      ["Reason", this.kind(at)[1]],
    ]);
    return true;
  }

  /** Marks the bars of the chosen trade. */
  shade(plot) {
    if (this.chosen === undefined) return;
    const [x, end] = [this.data.entry_bar[this.chosen] - 0.5, this.data.exit_bar[this.chosen] + 0.5].map(plot.x);
    plot.marks.append(svg("rect", { class: "held", x, width: Math.max(end - x, 2), y: plot.top, height: plot.bottom - plot.top }));
  }

  symbol(at) {
    return this.data.words[this.data.symbol?.[at]];
  }

  zoomTo(at) {
    const { data, caption } = this;
    const [[side, reason], from, to] = [this.kind(at), data.entry_bar[at], data.exit_bar[at]];
    const fill = (end) => `${digits(data[`${end}_price`][at])} at ${this.when(end, at)}`;
    const held = [side, this.symbol(at)].filter(Boolean).join(" ");
    caption.textContent = `Trade ${whole(data.number[at])} is shaded: ${held} from ${fill("entry")} to ${fill("exit")}, ${percent(data.return[at])}, ${reason}.`;
    [this.chosen, caption.hidden] = [at, false];
    const margin = Math.max(to - from, 20);
    this.timeline.zoom.set(from - margin, to + margin);
    this.timeline.node.scrollIntoView({ block: "start" });
  }

  list(parent) {
    if (!parent) return;
    const data = this.data;
    const choose = (at) => {
      this.zoomTo(at);
      [...body.rows].forEach((row, place) => row.setAttribute("aria-current", order[page * TRADES_A_PAGE + place] === at));
    };
    const link = (at) => html("button", { type: "button", class: "link", onclick: () => choose(at) }, whole(data.number[at]));
    const held = data.exit_bar.map((bar, at) => bar - data.entry_bar[at]);
    const figure = (values, text) => [(at) => values[at], (at) => text(values[at])];
    let price;
    // A heading, what its column sorts by, and what it shows.
    const columns = [
      ["#", (at) => at, link],
      ...(data.symbol ? [["Symbol", (at) => this.symbol(at)]] : []),
      ["Side", (at) => this.kind(at)[0]],
      ["Return", ...figure(data.return, percent)],
      ["Entry", (at) => at, (at) => this.when("entry", at)],
      ["Entry price", ...figure(data.entry_price, (value) => price(value))],
      ["Exit", (at) => at, (at) => this.when("exit", at)],
      ["Exit price", ...figure(data.exit_price, (value) => price(value))],
      ["Bars", ...figure(held, whole)],
      ["Reason", (at) => this.kind(at)[1]],
    ];
    const heading = ([name]) => html("th", { scope: "col" }, html("button", { type: "button" }, name));
    const [body, status] = [html("tbody"), html("span", { class: "status" })];
    const table = html("table", {}, html("thead", {}, html("tr", {}, columns.map(heading))), body);
    const all = [...data.number.keys()];
    const lastPage = Math.ceil(all.length / TRADES_A_PAGE) - 1;
    let [order, page] = [all, 0];
    const turns = { First: () => 0, Previous: () => page - 1, Next: () => page + 1, Last: () => lastPage };
    const buttons = Object.entries(turns).map(([name, to]) => html("button", { type: "button", onclick: () => show(to()) }, name));
    const show = (to) => {
      page = to;
      const rows = order.slice(page * TRADES_A_PAGE, (page + 1) * TRADES_A_PAGE);
      price = alignedText(rows.flatMap((at) => [data.entry_price[at], data.exit_price[at]]));
      const cells = (at) => columns.map(([, key, text = key]) => html("td", {}, text(at)));
      body.replaceChildren(...rows.map((at) => html("tr", { "aria-current": at === this.chosen }, cells(at))));
      const first = page * TRADES_A_PAGE;
      status.textContent = `${whole(first + 1)}–${whole(first + rows.length)} of ${whole(all.length)}`;
      buttons.forEach((button, at) => (button.disabled = page === (at < 2 ? 0 : lastPage)));
    };
    sortOnClick(table, (column, direction) => {
      const key = columns[column][1];
      order = [...all].sort((a, b) => compare(key(a), key(b), direction));
      show(0);
    });
    parent.append(html("div", { class: "scroll whole", tabindex: 0 }, table));
    if (lastPage > 0) parent.append(html("div", { class: "buttons pager" }, status, buttons));
    show(0);
  }
}
