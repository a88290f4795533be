// Flat-shaded triangles, points and a floor, in WebGL. Matrices are 4 x 4, column by column.

const VERTEX_SHADER = `#version 300 es
uniform mat4 screenFromWorld, worldFromShape;
uniform float unit;
in vec3 corner;
out vec3 place;
void main() {
  place = (worldFromShape * vec4(unit * corner, 1)).xyz;
  gl_Position = screenFromWorld * vec4(place, 1);
  gl_PointSize = 3.0;
}`;
const FRAGMENT_SHADER = `#version 300 es
precision highp float;
uniform vec3 colour, eye, pelvis;
uniform int kind;
in vec3 place;
out vec4 pixel;
void main() {
  vec3 shade = colour;
  if (kind == 0) { // a solid: lit from above and from the eye, so that no side is black
    vec3 normal = normalize(cross(dFdx(place), dFdy(place)));
    float facing = abs(dot(normal, normalize(eye - place)));
    shade *= 0.56 + 0.3 * max(dot(normal, vec3(0.36, -0.24, 0.9)), 0.0) + 0.26 * facing;
  } else if (kind == 1) { // the floor: half-metre squares, and a shadow
    vec2 fromLine = abs(fract(2.0 * place.xy - 0.5) - 0.5) / fwidth(2.0 * place.xy);
    float away = distance(place.xy, pelvis.xy);
    float line = (1.0 - min(min(fromLine.x, fromLine.y), 1.0)) * (1.0 - smoothstep(1.0, 6.0, away));
    shade *= 1.0 - 0.14 * line - 0.16 * (1.0 - smoothstep(0.05, 0.4, away));
  }
  pixel = vec4(shade, 1);
}`;
const KINDS = { solid: 0, floor: 1, points: 2 };
const BACKGROUND = [0.914, 0.933, 0.953];
const FLOOR_M = 7;

export const translation = (x, y, z) => [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1];

/** Compiles two shaders, and puts their program to use. */
export function linkedProgram(gl, vertexShader, fragmentShader) {
  const program = gl.createProgram();
  for (const [type, source] of [[gl.VERTEX_SHADER, vertexShader], [gl.FRAGMENT_SHADER, fragmentShader]]) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  return program;
}

export class Renderer {
  #gl;
  #uniforms = {};
  #floor;

  /** Throws if the browser has no WebGL 2. */
  constructor(canvas) {
    const gl = (this.#gl = canvas.getContext("webgl2"));
    const program = linkedProgram(gl, VERTEX_SHADER, FRAGMENT_SHADER);
    for (const name of ["screenFromWorld", "worldFromShape", "unit", "colour", "eye", "pelvis", "kind"]) {
      this.#uniforms[name] = gl.getUniformLocation(program, name);
    }
    gl.enable(gl.DEPTH_TEST);
    gl.enableVertexAttribArray(0);
    gl.clearColor(...BACKGROUND, 1);
    const square = new Float32Array([-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0]);
    const triangles = new Uint16Array([0, 1, 2, 0, 2, 3]);
    this.#floor = this.shape(square, triangles, { colour: BACKGROUND, unit: FLOOR_M, kind: "floor" });
  }

  /** `corners` has three numbers a corner, in `unit` metres. Points have no triangles. */
  shape(corners, triangles, { colour, unit = 1, kind = "solid" }) {
    const gl = this.#gl;
    const upload = (target, data) => {
      const buffer = gl.createBuffer();
      gl.bindBuffer(target, buffer);
      gl.bufferData(target, data, gl.STATIC_DRAW);
      return buffer;
    };
    return {
      corners: upload(gl.ARRAY_BUFFER, Float32Array.from(corners)),
      triangles: triangles && upload(gl.ELEMENT_ARRAY_BUFFER, triangles),
      count: triangles ? triangles.length : corners.length / 3,
      pose: translation(0, 0, 0),
      colour,
      unit,
      kind,
    };
  }

  discard(shapes) {
    for (const shape of shapes) {
      this.#gl.deleteBuffer(shape.corners);
      this.#gl.deleteBuffer(shape.triangles);
    }
  }

  draw(shapes, screenFromWorld, eye, pelvis) {
    const gl = this.#gl;
    const uniforms = this.#uniforms;
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix4fv(uniforms.screenFromWorld, false, screenFromWorld);
    gl.uniform3fv(uniforms.eye, eye);
    gl.uniform3fv(uniforms.pelvis, pelvis);
    this.#floor.pose = translation(pelvis[0], pelvis[1], 0);
    for (const shape of [this.#floor, ...shapes]) {
      gl.depthMask(shape !== this.#floor); // odometry may put a fallen robot under it
      gl.uniformMatrix4fv(uniforms.worldFromShape, false, shape.pose);
      gl.uniform1f(uniforms.unit, shape.unit);
      gl.uniform1i(uniforms.kind, KINDS[shape.kind]);
      gl.uniform3fv(uniforms.colour, shape.colour);
      gl.bindBuffer(gl.ARRAY_BUFFER, shape.corners);
      gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
      if (shape.triangles) {
        gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, shape.triangles);
        gl.drawElements(gl.TRIANGLES, shape.count, gl.UNSIGNED_SHORT, 0);
      } else {
        gl.drawArrays(gl.POINTS, 0, shape.count);
      }
    }
    gl.depthMask(true);
  }

  /** Resolves once all that was drawn has really been rendered. */
  async finished() {
    const gl = this.#gl;
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    while (gl.clientWaitSync(fence, 0, 0) === gl.TIMEOUT_EXPIRED) {
      await new Promise((resume) => setTimeout(resume, 4));
    }
    gl.deleteSync(fence);
  }
}
