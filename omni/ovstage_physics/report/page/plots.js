// Plots, by plotly. It reads markup in its labels, so they hold only our own words and the names of prims.
const MARGIN = { l: 72, r: 16, t: 56, b: 40 };
const PLOT_OPTIONS = { displayModeBar: false, responsive: true };

function plotLayout(height, seconds, axes) {
  const axis = (own) => ({ gridcolor: themed("line"), zeroline: false, fixedrange: true, ...own });
  return {
    height,
    margin: { ...MARGIN, autoexpand: false },
    paper_bgcolor: themed("sheet"),
    plot_bgcolor: themed("sheet"),
    font: { color: themed("ink"), family: "system-ui, sans-serif" },
    hovermode: "x",
    legend: { orientation: "h", y: 1, yanchor: "bottom", maxheight: 56, font: { size: 11 } },
    xaxis: axis({ range: [0, seconds], ticksuffix: " s", anchor: "free" }),
    ...Object.fromEntries(Object.entries(axes).map(([name, own]) => [name, axis(own)])),
  };
}

/** One joint in one run or two: its position against its target, and its effort against its limit. */
function plotJoint(element, runs, seconds) {
  const traces = runs.flatMap(({ times, curve }, side) => {
    const [colour, name] = side ? ["green", "with the change"] : ["blue", runs.length > 1 ? "before" : "measured"];
    // A run ends early once all is at rest.
    const line = (y, yaxis, style, label) => ({ x: [...times, seconds], y: [...y, y.at(-1)], yaxis, mode: "lines", line: style, name: label, legendgroup: label });
    const own = { color: themed(colour), width: side ? 1.5 : 3, dash: side ? "dashdot" : "solid" };
    // A limit that is far off would flatten the curve.
    const bounds = (values, measured, yaxis) => {
      const [low, high] = [Math.min(...measured), Math.max(...measured)];
      const reach = yaxis === "y" ? high - low : 2 * Math.max(-low, high);
      const near = values.filter((value) => value >= low - reach && value <= high + reach);
      return near.map((value) => line(times.map(() => value), yaxis, { color: themed(side ? "green" : "red"), dash: "dot" }, side ? "new limit" : "limit"));
    };
    const first = runs[0].curve;
    const unlessSame = (values, earlier) => (side && `${values}` === `${earlier}` ? [] : values);
    return [
      line(curve.positions, "y", own, name),
      ...(curve.targets && !side ? [line(curve.targets, "y", { color: themed("ink"), width: 1, dash: "dash" }, "target")] : []),
      ...bounds(unlessSame(curve.limits, first.limits), curve.positions, "y"),
      ...(curve.efforts ? [line(curve.efforts, "y2", own, name), ...bounds(unlessSame(curve.caps, first.caps), curve.efforts, "y2")] : []),
    ];
  });
  traces.forEach((trace, index) => (trace.showlegend = traces.findIndex((other) => other.name === trace.name) === index));
  const { unit, effortUnit, efforts } = runs[0].curve;
  const axes = { yaxis: { title: { text: `position, ${unit}` }, domain: [efforts ? 0.54 : 0, 1] } };
  if (efforts) axes.yaxis2 = { title: { text: `effort, ${effortUnit}` }, domain: [0, 0.46] };
  Plotly.react(element, traces, plotLayout(340, seconds, axes), PLOT_OPTIONS);
}

/** How far each joint has come, as a share of its step. */
function plotSteps(element, curves, interval) {
  const dashes = ["solid", "dash", "dot", "dashdot"];
  const traces = curves.map(([name, y], index) => ({ name, y, dx: interval, mode: "lines", line: { dash: dashes[index % 4] } }));
  const layout = plotLayout(340, (curves[0][1].length - 1) * interval, { yaxis: { title: { text: "of the step" }, tickformat: ".0%" } });
  const aim = { type: "line", xref: "paper", x0: 0, x1: 1, y0: 1, y1: 1, line: { color: themed("ink"), width: 1, dash: "dash" } };
  Plotly.react(element, traces, { ...layout, margin: MARGIN, legend: {}, showlegend: true, hovermode: "closest", shapes: [aim] }, PLOT_OPTIONS);
}
