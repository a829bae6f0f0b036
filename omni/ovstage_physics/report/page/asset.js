// What the page shows, and its controls.
const OF_THE_FINDING = ""; // the subject of a spotlight's own plots. Any other is the key of an axis, or a body
const cards = [...document.querySelectorAll(".finding")];
const switches = [...document.querySelectorAll("[aria-label=Layers] input")];
const state = { spotlight: null, runs: [], camera: null, times: [], seconds: 0, chosen: "", side: 0, isPlaying: false, isDue: false };
const stepCharts = new Map(); // by the section of their robot
let [views, charts] = [[], []];

const spotlightOf = (card) => data.spotlights[card.dataset.index];
const highlightedBy = (spotlight) => spotlight.highlighted.map((index) => replays[spotlight.replays[0]].instances[index]);
const chosenReplay = () => state.runs[state.side].replay;
const nameOf = (prim) => data.names[prim] ?? prim;

/** The index of the body that a prim is, or is a part of. -1 for a joint, and for what does not move. */
function bodyOf(replay, prim) {
  const instance = replay.instances.find((each) => each.prim === prim && each.layer !== "joints");
  return instance?.body ?? replay.bodies.indexOf(prim);
}

/** The points to keep in view: the chosen body first, then the spotlight's, and their ghosts. */
function followedPoints(replay, sample) {
  const bodies = [bodyOf(replay, state.chosen), ...state.spotlight.followed.slice(0, 40).map((path) => replay.bodies.indexOf(path))];
  const parts = bodies.filter((body) => body >= 0).flatMap((body) => replay.instances.find((each) => each.body === body && each.layer !== "joints") ?? []);
  return [replay.poses, replay.ghost].filter(Boolean).flatMap((poses) => parts.map((part) => placeOf(replay, part, sample, poses)));
}

function redraw() {
  if (state.isDue) return;
  state.isDue = true;
  requestAnimationFrame(() => {
    state.isDue = false;
    const { spotlight, times, seconds } = state;
    const layers = new Set(switches.filter((each) => each.checked).map((each) => each.name));
    state.runs.forEach(({ replay, highlighted }, side) => {
      if (!views[side].gl) return;
      const sample = sampleAt(replay.times, seconds);
      const camera = following(state.camera, spotlight.camera, followedPoints(replay, sample));
      const outlined = new Set(spotlight.outlined);
      views[side].draw({ replay, sample, camera, layers, highlighted, outlined, chosen: side === state.side ? state.chosen : "" });
    });
    byId("time").value = sampleAt(times, seconds);
    byId("clock").value = byId("time").ariaValueText = `${times[sampleAt(times, seconds)].toFixed(2)} s`;
    for (const chart of charts) chart.show(seconds);
    showValues();
    document.body.dataset.frames = 1 + Number(document.body.dataset.frames ?? 0);
  });
}

function seek(seconds) {
  state.seconds = Math.max(0, Math.min(seconds, state.times.at(-1)));
  redraw();
}

/** A finding's time is rounded, so it may lie just before its sample. */
const jumpTo = (seconds) => seek(seconds + 1e-3);

function play(isPlaying) {
  const wasPlaying = state.isPlaying;
  state.isPlaying = isPlaying;
  byId("play").textContent = isPlaying ? "Pause" : "Play";
  if (!isPlaying || wasPlaying) return;
  if (state.seconds >= state.times.at(-1) || Math.abs(state.seconds - state.spotlight.clearest) < 2e-3) seek(0);
  let before = performance.now();
  requestAnimationFrame(function tick(now) {
    if (!state.isPlaying) return;
    seek(state.seconds + (Math.max(0, now - before) / 1000) * byId("speed").value);
    before = now;
    if (state.seconds < state.times.at(-1)) requestAnimationFrame(tick);
    else play(false);
  });
}

function show(spotlight, card) {
  state.runs = spotlight.replays.map((index, side) => ({ replay: replays[index], highlighted: new Set(side ? [] : highlightedBy(spotlight)) }));
  const [{ replay, highlighted }] = state.runs;
  const times = state.runs.map((run) => run.replay.times).sort((a, b) => b.at(-1) - a.at(-1))[0];
  Object.assign(state, { spotlight, times, camera: spotlight.camera, side: 0 });
  play(false);
  views.forEach(({ element, canvas }, side) => {
    element.hidden = !state.runs[side];
    element.querySelector("figcaption").textContent = canvas.ariaLabel = state.runs[side]?.replay.title ?? "";
  });
  for (const each of cards) each.querySelector("button").ariaPressed = String(each === card);
  for (const each of switches) each.checked ||= [...highlighted].some((instance) => instance.layer === each.name);
  byId("run").value = data.overviews.indexOf(spotlight);
  byId("time").max = times.length - 1;
  byId("play").disabled = byId("time").disabled = times.length < 2;
  byId("onset").hidden = !Number.isFinite(spotlight.onset);
  byId("clearest").hidden = !spotlight.clearest;
  byId("left-out").textContent = replay.leftOut.length ? `Not drawn: ${replay.leftOut.join("; ")}.` : "";
  byId("side").replaceChildren(...state.runs.map((run, side) => new Option(run.replay.title, side)));
  byId("side-chooser").hidden = state.runs.length < 2;
  markFindings(card);
  listParts();
  listSubjects();
  choose([...highlighted][0]?.prim ?? "", 0, false);
  jumpTo(spotlight.seconds);
}

/** A mark on the timeline for each finding that has an onset. Those that would cover each other take other rows. */
function markFindings(current) {
  const [end, lastInRow] = [state.times.at(-1), []];
  const timed = cards.filter((card) => Number.isFinite(spotlightOf(card)?.onset) && (card === current || !card.closest("#notes")));
  const marks = timed.slice(0, 24).sort((a, b) => spotlightOf(a).onset - spotlightOf(b).onset).map((card) => {
    const { onset } = spotlightOf(card);
    const share = Math.min(1, onset / end || 0);
    const row = [...lastInRow, -1].findIndex((last) => share - last > 0.06);
    lastInRow[row] = share;
    const title = `${card.querySelector("h3 .dim").textContent}, from ${onset.toFixed(2)} s`;
    const mark = made("button", { className: `tone ${card.classList[1]}`, title, ariaLabel: title, ariaCurrent: String(card === current) }, "▼");
    mark.style.cssText = `left: ${100 * share}%; bottom: ${14 * row}px`;
    mark.onclick = () => {
      if (card !== current) open(card);
      byId("marks").querySelector("[aria-current=true]").focus();
      jumpTo(onset);
    };
    return mark;
  });
  byId("marks").replaceChildren(...marks);
  byId("marks").style.height = `${14 * lastInRow.length}px`;
}

function listParts() {
  const parts = new Set(state.runs.flatMap(({ replay }) => [...replay.bodies, ...replay.instances.map((instance) => instance.prim)]).sort());
  byId("parts").replaceChildren(new Option("Click one, or choose it here", ""), ...[...parts].map((prim) => new Option(prim)));
}

function listSubjects() {
  const [{ replay }, { plots, subject }] = [state.runs[0], state.spotlight];
  const group = (label, options) => (options.length ? [made("optgroup", { label }, ...options)] : []);
  const own = plots[0]?.length ? [new Option(subject ? `${nameOf(subject)}: what goes wrong` : "The gap to the reference", OF_THE_FINDING)] : [];
  byId("subject").replaceChildren(
    ...own,
    ...group("Joints", replay.axes.map(({ joint, axis, key }) => new Option(`${nameOf(joint)} ${axis}`.trim(), key))),
    ...group("Bodies", replay.bodies.map((path) => new Option(nameOf(path), path))),
  );
  if (!own.length) byId("subject").selectedIndex = Math.max(0, optionFor(subject));
}

/** The index of the subject that shows a prim: its own axis, or else its body. */
function optionFor(prim) {
  const [{ replay }] = state.runs;
  const key = replay.axes.find(({ joint }) => joint === prim)?.key ?? replay.bodies[bodyOf(replay, prim)];
  return [...byId("subject").options].findIndex((option) => option.value === key);
}

function choose(prim, side = state.side, plotsIt = true) {
  Object.assign(state, { chosen: prim, side });
  [byId("parts").value, byId("side").value] = [prim, side];
  const body = chosenReplay().bodies[bodyOf(chosenReplay(), prim)];
  const own = cards.filter((card) => {
    const spotlight = spotlightOf(card);
    return spotlight && [...highlightedBy(spotlight).map((instance) => instance.prim), ...spotlight.affected].some((path) => path === prim || path === body);
  });
  const heading = (card) => card.querySelector("button").textContent.trim().replace(/\s+/g, " ");
  byId("own-findings").replaceChildren(...own.slice(0, 20).map((card) => made("button", { className: "plain", onclick: () => open(card) }, heading(card))));
  if (plotsIt && optionFor(prim) >= 0) byId("subject").selectedIndex = optionFor(prim);
  plot();
  redraw();
}

function showValues() {
  const [replay, prim] = [chosenReplay(), state.chosen];
  const [body, sample] = [bodyOf(replay, prim), sampleAt(replay.times, state.seconds)];
  const values = { ...replay.values[prim] };
  if (body >= 0) {
    const position = [...poseOf(replay, body, sample).slice(0, 3)].map((lane) => Number(lane.toFixed(4))).join(", ");
    Object.assign(values, { body: replay.bodies[body] }, replay.values[replay.bodies[body]], { "position now": `(${position}) ${replay.lengthUnit}` });
  }
  for (const { axis, plots: [{ title, unit, lines }] } of replay.axes.filter(({ joint }) => joint === prim)) {
    values[`${axis} ${title.toLowerCase()} now`.trim()] = `${rounded(Number(lines[0].values[sample].toFixed(4)))} ${unit}`;
  }
  byId("values").replaceChildren(...Object.entries(values).flatMap(([name, value]) => [made("dt", {}, name), made("dd", {}, value)]));
}

function plotsOf(subject, side) {
  const [{ replay }, { spotlight }] = [state.runs[side], state];
  const own = subject === OF_THE_FINDING ? unpackedPlots(spotlight.plots[side] ?? []) : (replay.axes.find(({ key }) => key === subject)?.plots ?? []);
  const body = bodyOf(replay, subject || spotlight.subject);
  return body < 0 ? own : [...own, ...bodyPlots(replay, body, spotlight.camera.up)];
}

function plot() {
  for (const chart of charts.splice(0)) chart.remove();
  byId("plot").hidden = !window.Plotly || state.times.length < 2 || !byId("subject").length;
  if (byId("plot").hidden) return;
  const [subject, { side, runs }] = [byId("subject").value, state];
  const plots = overlaid(plotsOf(subject, side), runs[1] ? plotsOf(subject, 1 - side) : [], side ? "before the change" : "with the change");
  byId("charts").dataset.count = plots.length;
  charts = plots.map((each) => new Chart(byId("charts"), each, state.times.at(-1), { onset: state.spotlight.onset, seek }));
  for (const chart of charts) chart.draw();
}

function plotSteps(section) {
  const plot = stepPlot(data.steps[section.dataset.robot], section.querySelector("select").value, data.stepSeconds);
  stepCharts.get(section)?.remove();
  stepCharts.set(section, new Chart(section.querySelector(".steps"), plot, plot.lines[0].times.at(-1)));
  stepCharts.get(section).draw();
}

function open(card) {
  if (!spotlightOf(card)) return;
  if (card.closest("#notes")) byId("notes").open = true;
  show(spotlightOf(card), card);
}

function clickCard(card, { target }) {
  const [heading, { prim }] = [card.querySelector("button"), target.closest("[data-prim]")?.dataset ?? {}];
  const isSelecting = !getSelection().isCollapsed && card.contains(getSelection().anchorNode);
  if (heading.contains(target) || (heading.ariaPressed !== "true" && (prim || !isSelecting))) open(card);
  if (prim) choose(prim, 0);
  // On a narrow page the pictures are below all the cards.
  const isBelow = byId("pictures").offsetTop > byId("findings").offsetTop;
  if (isBelow && (prim || heading.contains(target))) byId("pictures").scrollIntoView();
}

function start() {
  const steer = (change) => {
    state.camera = change(state.camera);
    redraw();
  };
  views = [...document.querySelectorAll("#views figure")].map((element, side) => new View(element, steer, (instance) => choose(instance?.prim ?? "", side)));
  byId("views").hidden = byId("keys").hidden = !views[0].gl;
  byId("no-webgl").hidden = Boolean(views[0].gl);
  const runs = data.overviews.map((overview, index) => new Option(replays[overview.replays[0]].title, index));
  byId("run").append(Object.assign(new Option("The finding's run", -1), { disabled: true }), ...runs);
  for (const card of cards) card.onclick = (event) => clickCard(card, event);
  for (const each of switches) each.onchange = redraw;
  byId("play").onclick = () => play(!state.isPlaying);
  byId("time").oninput = () => seek(state.times[byId("time").value]);
  byId("onset").onclick = () => jumpTo(state.spotlight.onset);
  byId("clearest").onclick = () => jumpTo(state.spotlight.clearest);
  byId("run").onchange = () => show(data.overviews[byId("run").value]);
  byId("frame").onclick = () => steer(() => state.spotlight.camera);
  byId("parts").onchange = () => choose(byId("parts").value);
  byId("side").onchange = () => choose(state.chosen, Number(byId("side").value), false);
  byId("subject").onchange = () => choose(state.chosen, state.side, false);
  new ResizeObserver(redraw).observe(byId("views"));
  const hasFault = cards.length && !cards[0].closest("#notes") && spotlightOf(cards[0]);
  if (hasFault) open(cards[0]);
  else show(data.overviews[0]);
}

function drawCharts() {
  for (const chart of [...charts, ...stepCharts.values()]) chart.draw();
}

if (byId("back")) byId("back").hash = location.hash; // the batch's filters
for (const section of window.Plotly ? document.querySelectorAll(".robot:has(.steps)") : []) {
  section.querySelector("select").onchange = () => plotSteps(section);
  plotSteps(section);
}
if (data.overviews.length) start();
// Only the page's width sizes the charts. plotly's own resizing would feed on its result.
let pageWidth = document.body.clientWidth;
new ResizeObserver(() => {
  if (pageWidth !== document.body.clientWidth) requestAnimationFrame(drawCharts);
  pageWidth = document.body.clientWidth;
}).observe(document.body);
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  [...stepCharts.keys()].forEach(plotSteps);
  if (state.spotlight) choose(state.chosen, state.side, false);
};
