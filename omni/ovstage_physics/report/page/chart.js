// One plot over time. plotly draws the lines; the title and the legend are ours, so that a keyboard reaches them.
// plotly reads markup in its labels, so it is given none of the user's text.
const MARGIN = { l: 46, r: 14, t: 6, b: 22 };
const STYLES = {
  measured: { colour: "blue", width: 2.5 },
  changed: { colour: "green", width: 2 },
  target: { colour: "ink", width: 1.2, dash: "dash" },
  changedTarget: { colour: "green", width: 1.2, dash: "dash" },
  limit: { colour: "red", width: 1.5, dash: "dot" },
  changedLimit: { colour: "green", width: 1.5, dash: "dot" },
  reference: { colour: "reference", width: 2 },
  unfixed: { colour: "red", width: 2.5 },
  partlyFixed: { colour: "amber", width: 2 },
  fixed: { colour: "green", width: 2.5 },
  other: { colour: "visuals", width: 1 },
};
const LOAD_COLOURS = {
  gravity: "#e69f00", inertia: "#56b4e9", contact: "#009e73", friction: "#cc79a7", damping: "#8c6d31",
  limit: "#d55e00", "velocity limit": "#9467bd", mimic: "#bcbd22", unexplained: "#999999",
};
const isLimit = (line) => line.role === "limit" || line.role === "changedLimit";
const colourOf = (line) => (line.role === "load" ? LOAD_COLOURS[line.name] : themed(STYLES[line.role].colour));

/** The axis that shows the lines. Brief spikes of a stack, and a limit that is far off, would flatten the rest. */
function rangeOf(lines, leastSpan) {
  const loads = lines.filter((line) => line.role === "load");
  const stack = (keep) => loads[0].values.map((_, sample) => loads.reduce((sum, load) => sum + keep(load.values[sample], 0), 0));
  const curves = lines.filter((line) => !isLimit(line) && line.role !== "load").map((line) => line.values);
  const ends = [...curves, ...(loads.length ? [stack(Math.max), stack(Math.min)] : [])].flatMap((values, index) => {
    const sorted = values.filter(Number.isFinite).sort();
    const spikes = index >= curves.length ? Math.floor(0.02 * sorted.length) : 0;
    return sorted.length ? [sorted[spikes], sorted.at(-1 - spikes)] : [];
  });
  let [low, high] = ends.length ? [Math.min(...ends), Math.max(...ends)] : [0, 0];
  const reach = Math.max(high - low, leastSpan) * (loads.length ? 2 : 0.5);
  for (const limit of lines.filter(isLimit).map((line) => line.values.at(-1)).filter((value) => value > low - reach && value < high + reach)) {
    // A stack is turned to point up, so the limit below it matters only where the effort comes near.
    if (!loads.length || limit > 0 || limit > 1.5 * low) [low, high] = [Math.min(low, limit), Math.max(high, limit)];
  }
  const margin = Math.max(0.06 * (high - low), (leastSpan - (high - low)) / 2);
  return [low - margin, high + margin];
}

function tracesOf(line, seconds) {
  // A run ends early once all is at rest.
  const rests = line.times.at(-1) < seconds - 1e-3;
  const x = rests ? [...line.times, seconds] : [...line.times];
  const y = rests ? [...line.values, line.values.at(-1)] : [...line.values];
  const common = { x, mode: "lines", meta: { name: line.name, role: line.role }, hoverinfo: "skip" };
  if (line.role !== "load") {
    const { width, dash } = STYLES[line.role];
    const hover = isLimit(line) || line.role === "other" ? {} : { hoverinfo: "x+y" };
    return [{ ...common, ...hover, y, line: { color: colourOf(line), width, dash } }];
  }
  const area = (keep) => ({ y: y.map((value) => keep(value || 0, 0)), stackgroup: keep.name, fillcolor: `${colourOf(line)}99`, line: { width: 0 } });
  return [Math.max, Math.min].map((keep) => ({ ...common, ...area(keep) }));
}

class Chart {
  /** It adds itself to `parent`. `seek` is given the time of the sample that was clicked. */
  constructor(parent, plot, seconds, { onset, seek } = {}) {
    Object.assign(this, { plot, seconds, onset, hidden: new Set(), readouts: [] });
    this.graph = made("div", { className: "graph" });
    this.cursor = made("i", { className: "cursor", hidden: !seek });
    const named = plot.lines.filter((line, index) => plot.lines.findIndex((other) => other.name === line.name) === index);
    parent.append(made("figure", { className: "chart sheet" },
      made("figcaption", {}, plot.title, made("span", { className: "dim" }, `, ${plot.unit}`)),
      made("div", { className: "frame" }, this.graph, this.cursor),
      made("div", { className: "key" }, ...named.map((line) => this.#entry(line))),
      made("p", { className: "note" }, plot.note ?? ""),
    ));
    this.seek = seek;
  }

  /** Call it once all the charts of a row are in the page, when their widths are known. */
  draw() {
    const lines = this.plot.lines.filter((line) => !this.hidden.has(line.name));
    const axis = (own) => ({ gridcolor: themed("line"), zeroline: false, fixedrange: true, ...own });
    const band = ([x0, x1], style) => ({ xref: "x", yref: "paper", x0, x1, y0: 0, y1: 1, ...style });
    const layout = {
      width: this.graph.parentNode.clientWidth,
      height: this.graph.parentNode.clientHeight,
      margin: { ...MARGIN, autoexpand: false },
      paper_bgcolor: themed("sheet"),
      plot_bgcolor: themed("sheet"),
      font: { color: themed("ink"), family: "system-ui, sans-serif", size: 11 },
      hovermode: "x",
      showlegend: false,
      xaxis: axis({ range: [0, this.seconds], ticksuffix: " s", hoverformat: ".2f" }),
      yaxis: axis({ range: rangeOf(lines, this.plot.least_span), hoverformat: ".3~r", exponentformat: "e" }),
      shapes: [
        this.plot.window && band(this.plot.window, { type: "rect", fillcolor: themed("dim"), opacity: 0.16, line: { width: 0 } }),
        Number.isFinite(this.onset) && band([this.onset, this.onset], { type: "line", name: "onset", line: { color: themed("amber"), width: 1.5 } }),
      ].filter(Boolean),
    };
    const isFirst = !this.graph.data;
    const depth = ({ role }) => (role === "load" || role === "other" ? 2 : STYLES[role].dash ? 0 : 1);
    const traces = lines.sort((a, b) => depth(b) - depth(a)).flatMap((line) => tracesOf(line, this.seconds));
    this.drawn = Plotly.react(this.graph, traces, layout, { displayModeBar: false });
    if (isFirst && this.seek) this.graph.on("plotly_click", ({ points }) => this.seek(points[0].x));
  }

  /** Moves the cursor, and puts each line's value at that time in the legend. */
  show(seconds) {
    this.cursor.style.left = `calc(${MARGIN.l}px + (100% - ${MARGIN.l + MARGIN.r}px) * ${seconds / this.seconds})`;
    for (const [line, output] of this.readouts) {
      const value = line.values[sampleAt(line.times, seconds)];
      output.textContent = !Number.isFinite(value) ? "–" : Math.abs(value) < this.plot.least_span / 200 ? "0" : rounded(value);
    }
  }

  remove() {
    this.drawn.then(() => Plotly.purge(this.graph)); // plotly fails on a graph that is purged while it draws
    this.graph.closest("figure").remove();
  }

  #entry(line) {
    const [swatch, output] = [made("i"), made("b")];
    const dash = { dash: "dashed", dot: "dotted" }[STYLES[line.role]?.dash] ?? "solid";
    swatch.style.borderTop = `${line.role === "load" ? 9 : 2}px ${dash} ${colourOf(line)}`;
    const button = made("button", { ariaPressed: "true" }, swatch, made("span", {}, line.name), " ", output);
    button.onclick = () => {
      const wasHidden = this.hidden.delete(line.name);
      if (!wasHidden) this.hidden.add(line.name);
      button.ariaPressed = String(wasHidden);
      this.draw();
    };
    this.readouts.push([line, output]);
    return button;
  }
}
