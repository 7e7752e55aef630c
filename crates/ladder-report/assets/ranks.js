// How rank in sample carries over out of sample. A rank runs from 0 for the worst point to 1.

const RANK_AXIS = { range: [-0.02, 1.02], ticks: roundTicks([0, 1], 5, percentTick) };
const rankText = (rank) => `${(100 * rank).toFixed(1)}%`;
const rankHeight = (plot) => clamp(plot.width * 0.8, 270, 380);

function mountRankScatter(parent, { first, second }) {
  const best = first.indexOf(extent(first)[1]);
  const draw = () => {
    plot.frame({
      height: rankHeight(plot),
      x: { ...RANK_AXIS, label: "Rank in sample (100% is best)" },
      y: { ...RANK_AXIS, label: "Rank out of sample (100% is best)" },
    });
    plot.line([0, 1], [0, 1], "guide");
    plot.marks.append(...Array.from(first, (x, at) => plot.dot(x, second[at], "rank", first.length > 500 ? 2 : 3.5)));
    plot.marks.after(plot.dot(first[best], second[best], "median", 6));
  };
  const point = (event, x, y) => {
    const distances = first.map((rank, at) => Math.hypot(plot.x(rank) - x, plot.y(second[at]) - y));
    const at = distances.indexOf(extent(distances)[0]);
    plot.show(plot.dot(first[at], second[at], "own", 5));
    showTooltip(event, at === best ? "The best point in sample" : "One point of the grid", [
      ["Rank in sample", rankText(first[at])],
      ["Rank out of sample", rankText(second[at])],
    ]);
  };
  const plot = new Plot(parent, "Rank in sample against rank out of sample", { draw, point });
  parent.append(legend(["A point", "round own"], ["Best in sample", "round median"], ["Same rank", "guide"]));
}

function mountRankHistogram(parent, { counts }) {
  const total = counts.reduce((sum, count) => sum + count, 0);
  const box = (bin, style) => {
    const [x, y] = [plot.x(bin / counts.length), plot.y(counts[bin] / total)];
    const width = plot.x((bin + 1) / counts.length) - x - 2;
    return svg("rect", { class: style, x: x + 1, y, width: Math.max(width, 1), height: plot.y(0) - y });
  };
  const draw = () => {
    const range = [0, (1.08 * Math.max(...counts)) / total];
    plot.frame({
      height: rankHeight(plot),
      x: { ...RANK_AXIS, label: "Rank out of sample (100% is best)" },
      y: { range, ticks: roundTicks(range, 5, percentTick), label: "Share of the splits (%)" },
    });
    plot.marks.append(...counts.map((_, bin) => box(bin, 2 * bin + 1 < counts.length ? "box median" : "box own")));
  };
  const point = (event, x) => {
    const bin = clamp(Math.floor(plot.xAt(x) * counts.length), 0, counts.length - 1);
    plot.show(box(bin, "cell"));
    showTooltip(event, `Rank ${percentTick(bin / counts.length)} to ${percentTick((bin + 1) / counts.length)}`, [
      ["Splits", whole(counts[bin])],
      ["Share", percent(counts[bin] / total)],
    ]);
  };
  const plot = new Plot(parent, "Where each split's winner ranks out of sample", { draw, point });
  parent.append(legend(["Worse half", "square median"], ["Better half", "square own"]));
}

function mountRanks(root) {
  const data = readData(root, "ranks");
  if (data.first.length) mountRankScatter(root.querySelector("[data-scatter]"), data);
  mountRankHistogram(root.querySelector("[data-histogram]"), data);
}
