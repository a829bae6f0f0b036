// Draws the pieces of a replay with WebGL. It knows no physics. Matrices are in USD's order, which is also WebGL's.
const HALF_ANGLE = 0.3;
const AT_REST = [0, 0, 0, 0, 0, 0, 1];
const [FLAT, SHADED, STRIPED, CHEQUERED] = [0, 1, 2, 3];
const ON_TOP = ["masses", "joints"];
const MOST_LABELS = 3;

const VERTEX_SHADER = `#version 300 es
layout(location = 0) in vec3 point;
uniform mat4 frame, view, projection;
uniform vec3 position;
uniform vec4 turn;
uniform float nearer;
out vec3 seen, place;
void main() {
  vec3 p = (frame * vec4(point, 1)).xyz;
  p += 2. * cross(turn.xyz, cross(turn.xyz, p) + turn.w * p);
  place = p + position;
  seen = (view * vec4(place, 1)).xyz;
  gl_Position = projection * vec4(seen * nearer, 1);
}`;
const FRAGMENT_SHADER = `#version 300 es
precision highp float;
in vec3 seen, place;
uniform float square;
uniform vec4 colour;
uniform int finish;
out vec4 shown;
void main() {
  float light = 1.;
  if (finish != ${FLAT}) light = .62 + .38 * abs(dot(normalize(cross(dFdx(seen), dFdy(seen))), vec3(.3, .6, .74)));
  if (finish == ${STRIPED} && mod(gl_FragCoord.x + gl_FragCoord.y, 10.) < 3.) light *= .62;
  if (finish == ${CHEQUERED}) {
    vec3 cell = floor(place / square + .37); // not at round numbers, where faces tend to lie
    light = .8 + .2 * light - .07 * mod(cell.x + cell.y + cell.z, 2.) * smoothstep(.3, .05, length(fwidth(place)) / square);
  }
  shown = vec4(colour.rgb * light, colour.a);
}`;

const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const channels = (hex) => hex.slice(1).match(hex.length > 4 ? /../g : /./g).map((part) => parseInt(part.padEnd(2, part), 16) / 255);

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

const poseOf = (replay, body, sample) =>
  body < 0 ? AT_REST : replay.poses.subarray((sample * replay.bodies.length + body) * 7).subarray(0, 7);

class View {
  /** `steer` is given what changes a camera, and `choose` the piece that was clicked, if one was. */
  constructor(element, figures, steer, choose) {
    Object.assign(this, { element, figures, canvas: element.querySelector("canvas"), buffers: new Map() });
    this.gl = this.canvas.getContext("webgl2", { alpha: false, preserveDrawingBuffer: true });
    if (!this.gl) return;
    this.#compile();
    this.#listen(steer, choose);
  }

  /** A shot has a replay, its sample, a camera, the layers that are on, the lit pieces, and the bodies to outline. */
  draw(shot) {
    const { gl, canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.shot = shot;
    this.matrices = matricesOf(shot.camera, width / height);
    for (const [name, matrix] of Object.entries(this.matrices)) gl.uniformMatrix4fv(this.uniforms[name], false, matrix.toFloat32Array());
    gl.viewport(0, 0, width, height);
    gl.clearColor(...channels(themed("sheet")), 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);

    const { replay, sample, lit, chosen, outlined } = shot;
    const shown = this.#shown();
    const of = (layer, isStatic) => shown.filter((piece) => piece.layer === layer && piece.body < 0 === isStatic);
    const solid = of("colliders", false);
    const faulty = shown.filter((piece) => lit.has(piece));
    const isMark = (piece) => ON_TOP.includes(piece.layer);
    const square = 10 ** Math.round(Math.log10(shot.camera.radius / 3));
    gl.uniform1f(this.uniforms.square, square);
    this.#glaze(of("visuals", true), "visuals", 0.4, 0);
    this.#paint(of("visuals", false), "triangles", "visuals", 1);
    // Colliders are drawn over the visuals, so that a hull and the mesh within it can both be seen.
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.#takeDepthOf(solid);
    this.#glaze(solid, "colliders", 0.5, 0.9);
    gl.disable(gl.DEPTH_TEST);
    for (const isSheer of [true, false]) {
      this.#glaze(faulty.filter((piece) => !isMark(piece) && piece.isSheer === isSheer), "lit", isSheer ? 0.22 : 0.36, 1, STRIPED);
    }
    gl.enable(gl.DEPTH_TEST);
    const ground = of("colliders", true); // it veils what is inside it or behind it
    if (ground.length) this.#takeDepthOf(of("visuals", false));
    this.#glaze(ground, "ground", 0.6, 0, CHEQUERED);
    this.#paint(ground, "lines", "dim", 0.5, FLAT);
    if (sample) this.#paint(solid.filter((piece) => outlined.has(replay.bodies[piece.body])), "lines", "ink", 0.3, FLAT, 0);

    const groups = ON_TOP.map((layer) => [shown.filter((piece) => piece.layer === layer && !lit.has(piece)), layer, SHADED]);
    if (shot.layers.has("contacts")) groups.push([replay.arrows[sample], "contacts", SHADED]);
    for (const [marks, colour, finish] of [...groups, [faulty.filter(isMark), "lit", STRIPED]]) {
      gl.clear(gl.DEPTH_BUFFER_BIT);
      this.#glaze(marks.filter((piece) => piece.isSheer), colour, finish === STRIPED ? 0.4 : 0.14, 0.9, finish);
      this.#paint(marks.filter((piece) => !piece.isSheer), "triangles", colour, 1);
    }
    gl.clear(gl.DEPTH_BUFFER_BIT);
    if (!faulty.some((piece) => piece.prim === chosen)) this.#glaze(shown.filter((piece) => piece.prim === chosen), "ink", 0.12, 1);
    this.#label(faulty);
    const ruler = this.element.querySelector(".ruler");
    ruler.textContent = `${Number(square.toPrecision(1))} ${replay.lengthUnit}`;
    ruler.style.width = `${(square * Math.min(canvas.clientWidth, canvas.clientHeight) * Math.cos(HALF_ANGLE)) / (2 * shot.camera.radius)}px`;
  }

  #shown() {
    return this.shot.replay.pieces.filter((piece) => this.shot.layers.has(piece.layer));
  }

  /** They hide what is drawn later, and do not show. */
  #takeDepthOf(pieces) {
    this.gl.colorMask(false, false, false, false);
    this.#paint(pieces, "triangles", "ink", 1, FLAT);
    this.gl.colorMask(true, true, true, true);
  }

  /** Faces that hide nothing, and their edges. */
  #glaze(pieces, colour, faces, edges, finish = SHADED) {
    this.gl.depthMask(false);
    this.#paint(pieces, "triangles", colour, faces, finish);
    if (edges) this.#paint(pieces, "lines", colour, edges, FLAT);
    this.gl.depthMask(true);
  }

  #paint(pieces, part, colour, opacity, finish = SHADED, sample = this.shot.sample) {
    this.gl.uniform4f(this.uniforms.colour, ...channels(themed(colour)), opacity);
    this.gl.uniform1i(this.uniforms.finish, finish);
    for (const piece of pieces) this.#place(piece, part, sample);
  }

  #place(piece, part, sample) {
    const { gl, uniforms } = this;
    const indices = this.figures[piece.figure][part];
    if (!indices.length) return;
    const pose = poseOf(this.shot.replay, piece.body, sample);
    gl.uniformMatrix4fv(uniforms.frame, false, piece.frame);
    gl.uniform1f(uniforms.nearer, part === "lines" ? 0.997 : 1); // or faces would eat their own edges
    gl.uniform3fv(uniforms.position, pose.slice(0, 3));
    gl.uniform4fv(uniforms.turn, pose.slice(3));
    this.#bind(gl.ARRAY_BUFFER, this.figures[piece.figure].points);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    this.#bind(gl.ELEMENT_ARRAY_BUFFER, indices);
    gl.drawElements(part === "lines" ? gl.LINES : gl.TRIANGLES, indices.length, gl.UNSIGNED_INT, 0);
  }

  #bind(target, array) {
    const isNew = !this.buffers.has(array);
    if (isNew) this.buffers.set(array, this.gl.createBuffer());
    this.gl.bindBuffer(target, this.buffers.get(array));
    if (isNew) this.gl.bufferData(target, array, this.gl.STATIC_DRAW);
  }

  /** Names the lit prims, each on a stem from the middle of its first piece. */
  #label(pieces) {
    const { view, projection } = this.matrices;
    const labels = pieces.filter((piece, index) => piece.prim !== pieces[index - 1]?.prim).slice(0, MOST_LABELS).flatMap((piece, rank, { length }) => {
      const [x, y, z, ...turn] = poseOf(this.shot.replay, piece.body, this.shot.sample);
      const sine = Math.hypot(...turn.slice(0, 3));
      const pose = new DOMMatrix().translate(x, y, z).rotateAxisAngle(...turn.slice(0, 3), (360 / Math.PI) * Math.atan2(sine, turn[3]));
      const middle = ON_TOP.includes(piece.layer) ? [0, 0, 0] : this.figures[piece.figure].middle;
      const at = projection.multiply(view).multiply(pose).multiply(DOMMatrix.fromFloat32Array(piece.frame)).transformPoint(new DOMPoint(...middle));
      if (!(at.w > 0)) return [];
      const label = Object.assign(document.createElement("span"), { textContent: piece.prim.split("/").slice(-2).join("/") });
      const [left, bottom] = [50 + (50 * at.x) / at.w, 50 + (50 * at.y) / at.w];
      const stem = Math.max(12, Math.min(70, (1 - bottom / 100) * this.canvas.clientHeight - 26 * length)) + 26 * rank;
      label.classList.toggle("leftwards", left > 60);
      label.style.cssText = `left: ${left}%; bottom: calc(${bottom}% + ${stem}px); --stem: ${stem}px`;
      return label;
    });
    this.element.querySelector(".labels").replaceChildren(...labels);
  }

  /** Draws each piece in a colour that is its number, and reads the pixel. What comes later wins. */
  #pieceAt(x, y) {
    const { gl, canvas } = this;
    const order = (piece) => (piece.isSheer ? (piece.layer === "visuals" && piece.body >= 0 ? 1 : 0) : 2 + ON_TOP.includes(piece.layer));
    const pieces = this.#shown().sort((a, b) => order(a) - order(b));
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.pixel);
    gl.viewport(-x * devicePixelRatio, y * devicePixelRatio - canvas.height, canvas.width, canvas.height);
    gl.clearColor(0, 0, 0, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniform1i(this.uniforms.finish, FLAT);
    pieces.forEach((piece, index) => {
      if (index && order(piece) !== order(pieces[index - 1])) gl.clear(gl.DEPTH_BUFFER_BIT);
      gl.uniform4f(this.uniforms.colour, ...[0, 8, 16].map((shift) => (((index + 1) >> shift) & 255) / 255), 1);
      this.#place(piece, "triangles", this.shot.sample);
    });
    const read = new Uint8Array(4);
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, read);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    return pieces[read[0] + (read[1] << 8) + (read[2] << 16) - 1];
  }

  #compile() {
    const { gl } = this;
    const program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    const names = ["frame", "view", "projection", "position", "turn", "colour", "finish", "square", "nearer"];
    this.uniforms = Object.fromEntries(names.map((name) => [name, gl.getUniformLocation(program, name)]));
    gl.enableVertexAttribArray(0);
    for (const feature of [gl.DEPTH_TEST, gl.BLEND]) gl.enable(feature);
    gl.depthFunc(gl.LEQUAL);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);

    gl.bindFramebuffer(gl.FRAMEBUFFER, (this.pixel = gl.createFramebuffer()));
    for (const [format, role] of [[gl.RGBA8, gl.COLOR_ATTACHMENT0], [gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT]]) {
      const buffer = gl.createRenderbuffer();
      gl.bindRenderbuffer(gl.RENDERBUFFER, buffer);
      gl.renderbufferStorage(gl.RENDERBUFFER, format, 1, 1);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, role, gl.RENDERBUFFER, buffer);
    }
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
  }

  #listen(steer, choose) {
    const { canvas } = this;
    const zoom = (factor) => steer((camera) => ({ ...camera, radius: camera.radius * factor }));
    let travel = 0;
    canvas.onpointerdown = (event) => {
      travel = 0;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = ({ pointerId, movementX: x, movementY: y, shiftKey, buttons }) => {
      if (!canvas.hasPointerCapture(pointerId)) return;
      travel += Math.hypot(x, y);
      steer((camera) => dragged(camera, x / canvas.clientHeight, y / canvas.clientHeight, shiftKey || buttons === 4));
    };
    canvas.onclick = (event) => travel < 4 && choose(this.#pieceAt(event.offsetX, event.offsetY));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      zoom(1.15 ** Math.sign(event.deltaY));
    }, { passive: false });
    canvas.onkeydown = (event) => {
      const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      const factor = { "+": 0.87, "=": 0.87, "-": 1.15 }[event.key];
      if (event.ctrlKey || event.metaKey || !(way || factor)) return;
      event.preventDefault();
      if (way) steer((camera) => dragged(camera, way[0] / 25, way[1] / 25, event.shiftKey));
      else zoom(factor);
    };
  }
}
