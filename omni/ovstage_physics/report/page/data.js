// The page's data, unpacked, and the few helpers that all its scripts use.
const byId = (id) => document.getElementById(id);
const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const rounded = (number) => Number(number.toPrecision(3));

/** Users' text only ever becomes text nodes, never markup. */
function made(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const data = JSON.parse(byId("data").textContent);
const packed = new Blob([Uint8Array.from(atob(data.block), (letter) => letter.charCodeAt(0))]);
const block = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
const array = (span, Type = Float32Array) => span && new Type(block, 4 * span[0], span[1]);
const matrices = (span) => Array.from({ length: span[1] / 16 }, (_, index) => array([span[0] + 16 * index, 16]));
const unpackedPlots = (plots) =>
  plots.map((plot) => ({ ...plot, lines: plot.lines.map((line) => ({ ...line, times: array(line.times), values: array(line.values) })) }));

const meshes = data.meshes.map(([span, triangles, lines]) => {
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
    ghost: array(replay.ghost),
    instances: replay.instances.map(([layer, prim, body, mesh, isTransparent], index) => ({ layer, prim, body, mesh, isTransparent, frame: frames[index] })),
    arrows: replay.arrows.map((span) => matrices(span).map((frame) => ({ body: -1, mesh: 0, frame }))),
    axes: replay.axes.map((axis) => ({ ...axis, key: `${axis.joint} ${axis.axis}`.trim(), plots: unpackedPlots(axis.plots) })),
  };
});

const AT_REST = [0, 0, 0, 0, 0, 0, 1];
const ON_TOP = ["masses", "joints"]; // these layers lie inside the bodies, and are drawn over them

/** The last sample that is not after a time. */
const sampleAt = (times, seconds) => Math.max(0, times.findLastIndex((time) => time <= seconds + 1e-4));

/** A position and a quaternion. A body of -1 is the world. */
const poseOf = (replay, body, sample, poses = replay.poses) =>
  body < 0 ? AT_REST : poses.subarray((sample * replay.bodies.length + body) * 7).subarray(0, 7);

/** Where an instance is in world space: the origin of a mark, or else the middle of its mesh. */
function placeOf(replay, instance, sample, poses) {
  const [x, y, z, ...turn] = poseOf(replay, instance.body, sample, poses);
  const sine = Math.hypot(...turn.slice(0, 3));
  const pose = new DOMMatrix().translate(x, y, z).rotateAxisAngle(...turn.slice(0, 3), (360 / Math.PI) * Math.atan2(sine, turn[3]));
  const middle = ON_TOP.includes(instance.layer) ? [0, 0, 0] : meshes[instance.mesh].middle;
  const place = pose.multiply(DOMMatrix.fromFloat32Array(instance.frame)).transformPoint(new DOMPoint(...middle));
  return [place.x, place.y, place.z];
}
