// The point that is chosen on a sweep's map: all its parameters and figures, and its command.

/** A parameter's value as it would be typed. Moving the decimal point is exact, and multiplying is not. */
function typedText({ percent }, value) {
  const [lead, power] = value.toExponential().split("e");
  return percent ? `${Number(`${lead}e${Number(power) + 2}`)}%` : `${value}`;
}

/** What to show of the first point in the cell `at` of `view`, whose bins `title` names. */
function chosenPoint({ axes, params, measures, rank, replay }, view, at, title) {
  if (view.points[at] === 0) return [html("h3", {}, title), html("p", { class: "note" }, "No row here.")];
  const across = axes[view.x].lowest;
  const onAxis = ({ name }) => (name === axes[view.x].name ? across[at % across.length] : axes[view.y].lowest[Math.floor(at / across.length)]);
  const values = params.map((param, place) => typedText(param, param.only ?? view.params[place]?.[at] ?? onAxis(param)));
  const figures = view.figures.length ? view.figures : view.best;
  const tile = (measure, place) =>
    html("div", {}, html("dt", {}, measure.label), html("dd", {}, measureText(measure, figures[place][at])));
  const parts = [html("h3", {}, params.map(({ name }, place) => `${name} = ${values[place]}`).join(", "))];
  if (view.points[at] > 1) {
    const words = `The best of the ${whole(view.points[at])} points with ${title}, by ${measures[rank].label}.`;
    parts.push(html("p", { class: "note" }, words));
  }
  parts.push(html("dl", { class: "tiles" }, measures.map(tile)));
  if (replay.length) {
    const code = html("code", {}, replay.map((piece, place) => piece + (values[place] ?? "")).join(""));
    const button = html("button", { type: "button" }, "Copy");
    parts.push(html("div", { class: "command" }, html("span", {}, "Replay this point"), code, button));
    mountCopy(button);
  }
  return parts;
}
