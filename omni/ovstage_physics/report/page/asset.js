// What the page shows, and its controls. Users' text only ever becomes text nodes, never markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const packed = new Blob([Uint8Array.from(atob(data.block), (letter) => letter.charCodeAt(0))]);
const block = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
const array = (span, Type = Float32Array) => span && new Type(block, 4 * span[0], span[1]);
const matrices = (span) => Array.from({ length: span[1] / 16 }, (_, index) => array([span[0] + 16 * index, 16]));
const made = (tag, properties) => Object.assign(document.createElement(tag), properties);

const figures = data.figures.map(([span, triangles, lines]) => {
  const [points, middle] = [array(span), [0, 0, 0]];
  points.forEach((lane, index) => (middle[index % 3] += (3 * lane) / points.length));
  return { points, middle, triangles: array(triangles, Uint32Array), lines: array(lines, Uint32Array) };
});
const replays = data.replays.map((replay) => {
  const frames = matrices(replay.frames);
  return {
    ...replay,
    times: array(replay.times),
    poses: array(replay.poses),
    pieces: replay.pieces.map(([layer, prim, body, figure, isSheer], index) => ({ layer, prim, body, figure, isSheer, frame: frames[index] })),
    arrows: replay.arrows.map((span) => matrices(span).map((frame) => ({ body: -1, figure: 0, frame }))),
    curves: replay.curves.map((curve) => ({ ...curve, positions: array(curve.positions), targets: array(curve.targets), efforts: array(curve.efforts) })),
  };
});
const cards = [...document.querySelectorAll(".finding")];
const switches = [...document.querySelectorAll("[aria-label=Layers] input")];
const state = { spotlight: null, runs: [], camera: null, times: [], seconds: 0, chosen: "", isPlaying: false, isDue: false };
let views = [];

const sampleAt = (times, seconds) => Math.max(0, times.findLastIndex((time) => time <= seconds + 1e-4));

function redraw() {
  if (state.isDue) return;
  state.isDue = true;
  requestAnimationFrame(() => {
    state.isDue = false;
    const { spotlight, camera, times, seconds } = state;
    const layers = new Set(switches.filter((each) => each.checked).map((each) => each.name));
    state.runs.forEach(({ replay, lit }, side) => {
      const chosen = side ? "" : state.chosen;
      const shot = { replay, sample: sampleAt(replay.times, seconds), camera, layers, lit, chosen, outlined: new Set(spotlight.affected) };
      if (views[side].gl) views[side].draw(shot);
    });
    byId("time").value = sampleAt(times, seconds);
    byId("clock").value = byId("time").ariaValueText = `${times[sampleAt(times, seconds)].toFixed(2)} s`;
    byId("cursor").style.left = `calc(${MARGIN.l}px + (100% - ${MARGIN.l + MARGIN.r}px) * ${seconds / times.at(-1)})`;
    showValues();
    document.body.dataset.frames = 1 + Number(document.body.dataset.frames ?? 0);
  });
}

function seek(seconds) {
  state.seconds = Math.max(0, Math.min(seconds, state.times.at(-1)));
  redraw();
}

function play(isPlaying) {
  const wasPlaying = state.isPlaying;
  state.isPlaying = isPlaying;
  byId("play").textContent = isPlaying ? "Pause" : "Play";
  if (!isPlaying || wasPlaying) return;
  if (state.seconds >= state.times.at(-1) || state.seconds === state.spotlight.seconds) seek(0);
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
  state.runs = spotlight.replays.map((index, side) => {
    const replay = replays[index];
    return { replay, lit: new Set(side ? [] : spotlight.lit.map((piece) => replay.pieces[piece])) };
  });
  const [{ replay, lit }] = state.runs;
  const times = state.runs.map((run) => run.replay.times).sort((a, b) => b.at(-1) - a.at(-1))[0];
  Object.assign(state, { spotlight, times, camera: spotlight.camera, seconds: spotlight.seconds });
  play(false);
  views.forEach(({ element, canvas }, side) => {
    element.hidden = !state.runs[side];
    element.querySelector("figcaption").textContent = canvas.ariaLabel = state.runs[side]?.replay.title ?? "";
  });
  for (const each of cards) each.querySelector("button").ariaPressed = String(each === card);
  for (const each of switches) each.checked ||= [...lit].some((piece) => piece.layer === each.name);
  byId("run").value = data.overviews.indexOf(spotlight);
  byId("time").max = times.length - 1;
  byId("play").disabled = byId("time").disabled = times.length < 2;
  byId("left-out").textContent = replay.leftOut.length ? `Not drawn: ${replay.leftOut.join("; ")}.` : "";
  const parts = new Set([...replay.bodies, ...replay.pieces.map((piece) => piece.prim)].sort());
  byId("parts").replaceChildren(new Option("Click one, or choose it here", ""), ...[...parts].map((prim) => new Option(prim)));
  byId("joint").replaceChildren(...replay.curves.map((curve) => new Option(curve.name)));
  choose([...lit][0]?.prim ?? "");
}

function choose(prim) {
  state.chosen = byId("parts").value = prim;
  const [{ replay }] = state.runs;
  const body = replay.bodies[replay.pieces.find((piece) => piece.prim === prim)?.body];
  const isNear = (path) => path === prim || path === body;
  const own = cards.filter((card) => {
    const spotlight = data.spotlights[card.dataset.index];
    const lit = spotlight?.lit.map((piece) => replays[spotlight.replays[0]].pieces[piece].prim) ?? [];
    return [...lit, ...(spotlight?.affected ?? [])].some(isNear);
  });
  const link = (card) => made("button", { className: "plain", textContent: card.querySelector("button").innerText, onclick: () => open(card) });
  byId("own-findings").replaceChildren(...own.slice(0, 20).map(link));
  const movesIt = (curve) => replay.pieces.findLast((piece) => piece.prim === curve.joint && piece.body >= 0 && replay.bodies[piece.body] === body);
  const curve = replay.curves.find((each) => each.joint === prim) ?? replay.curves.find(movesIt);
  if (curve) byId("joint").value = curve.name;
  plot();
  redraw();
}

function showValues() {
  const [{ replay }] = state.runs;
  const piece = replay.pieces.find((each) => each.prim === state.chosen);
  const body = piece?.layer === "joints" ? -1 : (piece?.body ?? -1);
  const sample = sampleAt(replay.times, state.seconds);
  const values = { ...replay.values[state.chosen] };
  if (body >= 0) {
    const position = [...poseOf(replay, body, sample).slice(0, 3)].map((lane) => Number(lane.toFixed(4))).join(", ");
    Object.assign(values, { body: replay.bodies[body] }, replay.values[replay.bodies[body]], { "position now": `(${position}) ${replay.lengthUnit}` });
  }
  const curve = replay.curves.find((each) => each.name === state.chosen);
  if (curve) values["position now"] = `${Number(curve.positions[sample].toPrecision(3))} ${curve.unit}`;
  const rows = Object.entries(values).flatMap(([name, value]) => [made("dt", { textContent: name }), made("dd", { textContent: value })]);
  byId("values").replaceChildren(...rows);
}

function plot() {
  const curves = state.runs.map(({ replay }) => ({ times: replay.times, curve: replay.curves.find((each) => each.name === byId("joint").value) }));
  byId("plot").hidden = !curves[0].curve || !window.Plotly;
  if (!byId("plot").hidden) plotJoint(byId("curves"), curves.filter((run) => run.curve), state.times.at(-1));
}

function plotRobots() {
  for (const element of window.Plotly ? document.querySelectorAll("[data-steps]") : []) {
    plotSteps(element, Object.entries(data.steps[element.dataset.steps]).map(([name, span]) => [name, array(span)]), data.stepSeconds);
  }
}

function open(card) {
  const spotlight = data.spotlights[card.dataset.index];
  if (!spotlight) return;
  if (card.closest("details")) card.closest("details").open = true;
  show(spotlight, card);
}

function start() {
  const steer = (change) => {
    state.camera = change(state.camera);
    redraw();
  };
  views = [...document.querySelectorAll("#views figure")].map((element) => new View(element, figures, steer, (piece) => choose(piece?.prim ?? "")));
  byId("views").hidden = byId("keys").hidden = !views[0].gl;
  byId("no-webgl").hidden = Boolean(views[0].gl);
  const runs = data.overviews.map((overview, index) => new Option(replays[overview.replays[0]].title, index));
  byId("run").append(Object.assign(new Option("The finding's run", -1), { disabled: true }), ...runs);

  for (const card of cards) card.onclick = () => getSelection().isCollapsed && open(card);
  for (const each of switches) each.onchange = redraw;
  byId("play").onclick = () => play(!state.isPlaying);
  byId("time").oninput = () => seek(state.times[byId("time").value]);
  byId("run").onchange = () => show(data.overviews[byId("run").value]);
  byId("frame").onclick = () => steer(() => state.spotlight.camera);
  byId("parts").onchange = () => choose(byId("parts").value);
  byId("joint").onchange = plot;
  byId("curves").addEventListener("pointerdown", ({ clientX }) => {
    const { left, width } = byId("curves").getBoundingClientRect();
    const share = (clientX - left - MARGIN.l) / (width - MARGIN.l - MARGIN.r);
    if (share >= 0) seek(share * state.times.at(-1));
  }, { capture: true });
  new ResizeObserver(redraw).observe(byId("views"));
  matchMedia("(prefers-color-scheme: dark)").onchange = () => {
    plotRobots();
    choose(state.chosen);
  };

  const hasFault = cards.length && !cards[0].classList.contains("info") && data.spotlights[0];
  if (hasFault) open(cards[0]);
  else show(data.overviews[0]);
}

if (data.overviews.length) start();
plotRobots();
