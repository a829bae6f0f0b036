// Draws the instances of a replay with WebGL. It knows no physics.
const [FLAT, SHADED, STRIPED, CHEQUERED] = [0, 1, 2, 3];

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

const channels = (hex) => hex.slice(1).match(hex.length > 4 ? /../g : /./g).map((part) => parseInt(part.padEnd(2, part), 16) / 255);

class View {
  /** `steer` is given what changes a camera, and `choose` the instance that was clicked, if one was. */
  constructor(element, steer, choose) {
    Object.assign(this, { element, canvas: element.querySelector("canvas"), buffers: new Map() });
    this.gl = this.canvas.getContext("webgl2", { alpha: false, preserveDrawingBuffer: true });
    if (!this.gl) return;
    this.#compile();
    this.#listen(steer, choose);
  }

  /** A shot has a replay, its sample, a camera, the layers that are on, the highlighted instances, and the bodies to outline. */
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

    const { replay, sample, highlighted, chosen, outlined } = shot;
    const shown = this.#shown();
    const of = (layer, isStatic) => shown.filter((instance) => instance.layer === layer && instance.body < 0 === isStatic);
    const solid = of("colliders", false);
    const faulty = shown.filter((instance) => highlighted.has(instance));
    const isMark = (instance) => ON_TOP.includes(instance.layer);
    const square = 10 ** Math.round(Math.log10(shot.camera.radius / 3));
    gl.uniform1f(this.uniforms.square, square);
    this.#glaze(of("visuals", true), "visuals", 0.4, 0);
    this.#paint(of("visuals", false), "triangles", "visuals", 1);
    // The mesh of a highlighted collider is solid, so that what the collider adds to it stands out.
    const faultyPrims = new Set(faulty.filter((instance) => instance.layer === "colliders").map((instance) => instance.prim));
    const sources = shown.filter((instance) => instance.layer === "visuals" && faultyPrims.has(instance.prim));
    this.#paint(sources, "triangles", "visuals", 1);
    this.#paint(sources, "lines", "ink", 0.6, FLAT);
    // Colliders are drawn over the visuals, so that a hull and the mesh within it can both be seen.
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.#takeDepthOf(solid);
    this.#glaze(solid, "colliders", 0.5, 0.9);
    const ground = of("colliders", true).filter((instance) => !highlighted.has(instance)); // it veils what is behind it
    if (ground.length) this.#takeDepthOf([...of("visuals", false), ...sources]);
    this.#glaze(ground, "ground", 0.6, 0, CHEQUERED);
    this.#paint(ground, "lines", "dim", 0.5, FLAT);
    const outline = solid.filter((instance) => sample && outlined.has(replay.bodies[instance.body]));
    this.#paint(outline, "lines", "ink", 0.3, FLAT, { sample: 0 });
    gl.disable(gl.DEPTH_TEST);
    if (replay.ghost && shot.layers.has("reference")) this.#drawGhost();
    for (const isTransparent of [true, false]) {
      const alike = faulty.filter((instance) => !isMark(instance) && instance.isTransparent === isTransparent);
      this.#glaze(alike, "highlight", isTransparent || sources.length ? 0.16 : 0.36, 1, STRIPED);
    }
    gl.enable(gl.DEPTH_TEST);

    const groups = ON_TOP.map((layer) => [shown.filter((instance) => instance.layer === layer && !highlighted.has(instance)), layer, SHADED]);
    if (shot.layers.has("contacts")) groups.push([this.#arrows(), "contacts", SHADED]);
    for (const [marks, colour, finish] of [...groups, [faulty.filter(isMark), "highlight", STRIPED]]) {
      gl.clear(gl.DEPTH_BUFFER_BIT);
      this.#glaze(marks.filter((instance) => instance.isTransparent), colour, finish === STRIPED ? 0.4 : 0.14, 0.9, finish);
      this.#paint(marks.filter((instance) => !instance.isTransparent), "triangles", colour, 1);
    }
    gl.clear(gl.DEPTH_BUFFER_BIT);
    if (!faulty.some((instance) => instance.prim === chosen)) this.#glaze(shown.filter((instance) => instance.prim === chosen), "ink", 0.12, 1);
    this.#label(faulty);
    const ruler = this.element.querySelector(".ruler");
    ruler.textContent = `${Number(square.toPrecision(1))} ${replay.lengthUnit}`;
    ruler.style.width = `${(square * Math.min(canvas.clientWidth, canvas.clientHeight) * Math.cos(HALF_ANGLE)) / (2 * shot.camera.radius)}px`;
  }

  /** The moving bodies at the reference's poses: their colliders, or else their visuals. */
  #drawGhost() {
    const { instances, ghost } = this.shot.replay;
    const solid = new Set(instances.filter(({ layer }) => layer === "colliders").map(({ body }) => body));
    const parts = instances.filter(({ layer, body }) => body >= 0 && layer === (solid.has(body) ? "colliders" : "visuals"));
    this.#paint(parts, "triangles", "reference", 0.1, SHADED, { poses: ghost });
    this.#paint(parts, "lines", "reference", 0.75, FLAT, { poses: ghost });
  }

  /** In a close-up, an arrow that is sized for the whole robot would hide what it points at. */
  #arrows() {
    const { replay, sample, camera } = this.shot;
    return replay.arrows[sample].map((arrow) => {
      const scale = Math.min(1, (0.7 * camera.radius) / Math.hypot(...arrow.frame.subarray(8, 11)));
      return { ...arrow, frame: arrow.frame.map((lane, index) => (index < 12 ? lane * scale : lane)) };
    });
  }

  #shown() {
    return this.shot.replay.instances.filter((instance) => this.shot.layers.has(instance.layer));
  }

  /** They hide what is drawn later, and do not show. */
  #takeDepthOf(instances) {
    this.gl.colorMask(false, false, false, false);
    this.#paint(instances, "triangles", "ink", 1, FLAT);
    this.gl.colorMask(true, true, true, true);
  }

  /** Faces that hide nothing, and their edges. */
  #glaze(instances, colour, faces, edges, finish = SHADED) {
    this.gl.depthMask(false);
    this.#paint(instances, "triangles", colour, faces, finish);
    if (edges) this.#paint(instances, "lines", colour, edges, FLAT);
    this.gl.depthMask(true);
  }

  #paint(instances, part, colour, opacity, finish = SHADED, { sample = this.shot.sample, poses } = {}) {
    this.gl.uniform4f(this.uniforms.colour, ...channels(themed(colour)), opacity);
    this.gl.uniform1i(this.uniforms.finish, finish);
    for (const instance of instances) this.#place(instance, part, sample, poses);
  }

  #place(instance, part, sample, poses) {
    const { gl, uniforms } = this;
    const indices = meshes[instance.mesh][part];
    if (!indices.length) return;
    const pose = poseOf(this.shot.replay, instance.body, sample, poses);
    gl.uniformMatrix4fv(uniforms.frame, false, instance.frame);
    gl.uniform1f(uniforms.nearer, part === "lines" ? 0.997 : 1); // or faces would eat their own edges
    gl.uniform3fv(uniforms.position, pose.slice(0, 3));
    gl.uniform4fv(uniforms.turn, pose.slice(3));
    this.#bind(gl.ARRAY_BUFFER, meshes[instance.mesh].points);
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

  #label(instances) {
    const { replay, sample } = this.shot;
    const toScreen = this.matrices.projection.multiply(this.matrices.view);
    const anchors = instances.filter((instance, index) => instance.prim !== instances[index - 1]?.prim).slice(0, 50).map((instance) => {
      const at = toScreen.transformPoint(new DOMPoint(...placeOf(replay, instance, sample)));
      const [x, y] = [((1 + at.x / at.w) * this.canvas.clientWidth) / 2, ((1 - at.y / at.w) * this.canvas.clientHeight) / 2];
      return { prim: instance.prim, x: at.w > 0 ? x : NaN, y };
    });
    placeLabels(this.element.querySelector(".labels"), anchors);
  }

  /** Draws each instance in a colour that is its number, and reads the pixel. What comes later wins. */
  #instanceAt(x, y) {
    const { gl, canvas } = this;
    const order = (instance) => (instance.isTransparent ? (instance.layer === "visuals" && instance.body >= 0 ? 1 : 0) : 2 + ON_TOP.includes(instance.layer));
    const instances = this.#shown().sort((a, b) => order(a) - order(b));
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.pixel);
    gl.viewport(-x * devicePixelRatio, y * devicePixelRatio - canvas.height, canvas.width, canvas.height);
    gl.clearColor(0, 0, 0, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniform1i(this.uniforms.finish, FLAT);
    instances.forEach((instance, index) => {
      if (index && order(instance) !== order(instances[index - 1])) gl.clear(gl.DEPTH_BUFFER_BIT);
      gl.uniform4f(this.uniforms.colour, ...[0, 8, 16].map((shift) => (((index + 1) >> shift) & 255) / 255), 1);
      this.#place(instance, "triangles", this.shot.sample);
    });
    const read = new Uint8Array(4);
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, read);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    return instances[read[0] + (read[1] << 8) + (read[2] << 16) - 1];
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
    canvas.onclick = (event) => travel < 4 && choose(this.#instanceAt(event.offsetX, event.offsetY));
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
