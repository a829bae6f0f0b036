// A camera orbits a sphere, which fills the picture. Matrices are in USD's order, which is also WebGL's.
const HALF_ANGLE = 0.3;
const FURTHEST = 3; // radii from the lead point, beyond which all else is left behind
const MARGIN_OF_A_POINT = 0.2; // radii

/** The camera's right, up and back, as drawing/camera.py has them. */
function axesOf({ yaw, pitch, up }) {
  const [cos, sin] = [Math.cos, Math.sin];
  return [
    [-sin(yaw), cos(yaw), 0],
    [-cos(yaw) * sin(pitch), -sin(yaw) * sin(pitch), cos(pitch)],
    [cos(yaw) * cos(pitch), sin(yaw) * cos(pitch), sin(pitch)],
  ].map(([x, y, z]) => (up === "Y" ? [y, z, x] : [x, y, z]));
}

function matricesOf(camera, aspect) {
  const axes = axesOf(camera);
  const eye = camera.centre.map((lane, i) => lane + (axes[2][i] * camera.radius) / Math.sin(HALF_ANGLE));
  const [near, far, focal] = [camera.radius / 10, camera.radius * 300, Math.min(1, aspect) / Math.tan(HALF_ANGLE)];
  const depth = [(far + near) / (near - far), -1, 0, 0, (2 * far * near) / (near - far), 0];
  return {
    view: new DOMMatrix([...axes.flatMap((axis) => [...axis, 0]), ...eye, 1]).inverse(),
    projection: new DOMMatrix([focal / aspect, 0, 0, 0, 0, focal, 0, 0, 0, 0, ...depth]),
  };
}

/** Moves a camera by a drag, which is given in shares of the picture's height. */
function dragged(camera, x, y, pans) {
  if (!pans) return { ...camera, yaw: camera.yaw - 4 * x, pitch: Math.max(-1.5, Math.min(1.5, camera.pitch + 4 * y)) };
  const [right, up] = axesOf(camera);
  return { ...camera, centre: camera.centre.map((lane, i) => lane + 2 * camera.radius * (y * up[i] - x * right[i])) };
}

/** The camera, moved and widened as much as `home` must be to keep some points in view. The first leads. */
function following(camera, home, points) {
  const finite = points.filter((point) => point.every((lane) => Math.abs(lane) < 1e6 * home.radius));
  if (!finite.length) return camera;
  const distance = (from, to) => Math.hypot(...to.map((lane, i) => lane - from[i]));
  const towards = (from, to, share) => from.map((lane, i) => lane + share * (to[i] - lane));
  const tethered = (point) => towards(finite[0], point, Math.min(1, (FURTHEST * home.radius) / distance(finite[0], point)));
  let [centre, radius] = [tethered(home.centre), home.radius];
  for (const point of finite.map(tethered)) {
    const excess = distance(centre, point) + MARGIN_OF_A_POINT * home.radius - radius;
    if (excess > 0) [centre, radius] = [towards(centre, point, excess / 2 / distance(centre, point)), radius + excess / 2];
  }
  return { ...camera, centre: camera.centre.map((lane, i) => lane + centre[i] - home.centre[i]), radius: (camera.radius * radius) / home.radius };
}
