// What to plot for a joint, a body or a step response. Each plot is as drawing/plots.py has it.
const [LEAST_HEIGHT, LEAST_SPEED] = [0.01, 0.02]; // m and m/s, of an axis

/** The height and the speed of a body's origin, and those of the reference. */
function bodyPlots(replay, body, up) {
  const { times, lengthUnit, metres } = replay;
  const tracks = [["measured", replay.poses], ["reference", replay.ghost]].filter(([, poses]) => poses);
  const lines = (name, valueAt) => tracks.map(([role, poses]) => {
    const place = (sample) => poseOf(replay, body, sample, poses).subarray(0, 3);
    return { name: role === "measured" ? name : role, role, times, values: times.map((_, sample) => valueAt(place, sample)) };
  });
  const height = (place, sample) => place(sample)["XYZ".indexOf(up)];
  const speed = (place, sample) =>
    sample ? Math.hypot(...place(sample).map((lane, i) => lane - place(sample - 1)[i])) / (times[sample] - times[sample - 1]) : NaN;
  return [
    { title: "Height", unit: lengthUnit, lines: lines("height", height), least_span: LEAST_HEIGHT / metres },
    { title: "Speed", unit: `${lengthUnit}/s`, lines: lines("speed", speed), least_span: LEAST_SPEED / metres },
  ];
}

/** The plots of one run, with the lines in which another run differs. A stack is of one run only. */
function overlaid(plots, others, label) {
  const roles = { measured: "changed", target: "changedTarget", limit: "changedLimit" };
  return plots.map((plot) => {
    const other = others.find(({ title }) => title === plot.title);
    if (!other || plot.lines.some(({ role }) => role === "load")) return plot;
    const isAlike = (a, b) => a.name === b.name && a.values.every((value, i) => i >= b.values.length || Math.abs(value - b.values[i]) < plot.least_span / 100);
    const differs = (line) => line.role === "measured" || (line.role in roles && !plot.lines.some((own) => isAlike(own, line)));
    const added = other.lines.filter(differs).map((line) => ({ ...line, role: roles[line.role], name: line.role === "measured" ? label : `${line.name} ${label}` }));
    const note = other.note && other.note !== plot.note ? `${plot.note} ${label[0].toUpperCase()}${label.slice(1)}: ${other.note.replace(/^[^:]*: /, "").replace(/^At/, "at")}` : plot.note;
    return { ...plot, lines: [...plot.lines, ...added], note };
  });
}

/** One joint's step response, over those of the others in grey. */
function stepPlot(curves, chosen, interval) {
  const lines = Object.entries(curves).map(([name, span]) => {
    const values = array(span).map((share) => 100 * share);
    return { name: name === chosen ? name : "other joints", role: name === chosen ? "measured" : "other", times: values.map((_, sample) => sample * interval), values };
  });
  const target = { name: "target", role: "target", times: lines[0].times, values: lines[0].values.map(() => 100) };
  return { title: "Position", unit: "% of the step", lines: [...lines, target], least_span: 100 };
}
