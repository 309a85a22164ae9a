/** A z-buffer rasteriser for one red surface. */
/** @import { Projection } from "./camera.js" */
/** @import { Mesh } from "./wire.js" */
import { scratchImage } from "./dom.js";
import { clamp, dot, times } from "./grid.js";
import { release } from "./wire.js";

// A sample is one integer, nearness above shade, so one comparison and one store draw a pixel.
const SHADE_BITS = 10;
const SHADES = 1 << SHADE_BITS;
const DEPTH_STEPS_PER_MM = 128;
const DEPTH_ZERO = 1 << 19;
const SUBPIXEL_BITS = 4;
const SUBPIXELS = 1 << SUBPIXEL_BITS;
const FULL_RED = 0.72;

/** Offsets of the passes that are averaged into a smooth-edged picture. */
const JITTER = [
  [-0.125, -0.375],
  [0.375, -0.125],
  [0.125, 0.375],
  [-0.375, 0.125],
];

/** From black through red to a pale highlight. */
const PALETTE = new Uint32Array(
  Uint8ClampedArray.from({ length: 4 * SHADES }, (_, n) => {
    const shade = (n >> 2) / SHADES;
    const [red, highlight] = [[232, 58, 48][n & 3], [255, 214, 200][n & 3]];
    if ((n & 3) === 3) return 255;
    if (shade < FULL_RED) return (red * shade) / FULL_RED;
    return red + ((highlight - red) * (shade - FULL_RED)) / (1 - FULL_RED);
  }).buffer,
);

/** The shade for each direction of a normal as the camera sees it; the lights move with it. */
const LIGHT_SIDE = 256;
const LIGHT = Float32Array.from({ length: LIGHT_SIDE ** 2 }, (_, n) => {
  const [x, y] = [n % LIGHT_SIDE, Math.floor(n / LIGHT_SIDE)].map((v) => (v - 128) / 126);
  const normal = [x, y, Math.sqrt(Math.max(0, 1 - x * x - y * y))];
  const lit = (/** @type {number[]} */ from) =>
    Math.max(0, dot(normal, from) / Math.hypot(...from));
  const matt =
    0.2 + 0.56 * lit([-0.55, 0.55, 0.65]) + 0.3 * lit([0.5, -0.7, 0.45]) + 0.18 * normal[2] ** 2;
  return SHADES * (FULL_RED * matt + 0.13 * lit([-0.3, 0.3, 0.9]) ** 30);
});

/** Hollows get less light, which is what makes a dent or a cleft readable. */
const EXPOSURE = Float32Array.from({ length: 256 }, (_, n) => clamp(0.05 + n / 138, 0.4, 1.03));

/** x, y, depth and shade of each vertex; shared, since one mesh is drawn at a time. */
let projected = new Int32Array();

export class Raster {
  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.samples = new Int32Array(width * height);
  }

  dispose() {
    release(this.samples);
  }

  /**
   * @param {Mesh} mesh
   * @param {Projection} projection
   * @param {boolean} smooth take four times as long, for smooth edges
   */
  draw(mesh, projection, smooth) {
    const { samples, width } = this;
    const { image, pixels } = scratchImage(this);
    projectVertices(mesh, projection);
    if (smooth) pixels.fill(0);
    for (const [x, y] of smooth ? JITTER : [[0, 0]]) {
      samples.fill(0);
      fillTriangles(mesh.faces, samples, width, (x - 0.5) * SUBPIXELS, (y - 0.5) * SUBPIXELS);
      if (smooth) addShades(samples, pixels);
    }
    colour(smooth ? pixels : samples, smooth ? Math.log2(JITTER.length) : 0, pixels);
    return image;
  }

  /**
   * The nearness in mm of the surface that was drawn at a pixel, or null beside it.
   * @param {number} x
   * @param {number} y
   */
  nearnessAt(x, y) {
    const { width, height } = this;
    if (x < 0 || y < 0 || x >= width || y >= height) return null;
    const sample = this.samples[Math.floor(y) * width + Math.floor(x)];
    return sample ? ((sample >> SHADE_BITS) - DEPTH_ZERO) / DEPTH_STEPS_PER_MM : null;
  }
}

/** @type {(samples: Int32Array, sums: Uint32Array) => void} */
function addShades(samples, sums) {
  for (let n = 0; n < sums.length; n++) sums[n] += samples[n] & (SHADES - 1);
}

/** @type {(shades: Int32Array | Uint32Array, shift: number, pixels: Uint32Array) => void} */
function colour(shades, shift, pixels) {
  for (let n = 0; n < pixels.length; n++) pixels[n] = PALETTE[(shades[n] >> shift) & (SHADES - 1)];
}

/**
 * @param {Mesh} mesh
 * @param {Projection} projection
 */
function projectVertices({ origin, step, positions, normals, openness }, projection) {
  const count = openness.length;
  if (projected.length < 4 * count) projected = new Int32Array(4 * count);
  const out = projected;
  const [x0, y0, z0] = projection.project(origin);
  const [rx, ry, rz] = projection.right;
  const [ux, uy, uz] = projection.up;
  const [tx, ty, tz] = times(projection.towards, step);
  const scale = step * projection.scale;
  for (let n = 0; n < count; n++) {
    const x = positions[n];
    const y = positions[count + n];
    const z = positions[2 * count + n];
    out[4 * n] = (x0 + (x * rx + y * ry + z * rz) * scale) * SUBPIXELS;
    out[4 * n + 1] = (y0 - (x * ux + y * uy + z * uz) * scale) * SUBPIXELS;
    out[4 * n + 2] = (z0 + x * tx + y * ty + z * tz) * DEPTH_STEPS_PER_MM + DEPTH_ZERO;
    const nx = normals[n] - 128;
    const ny = normals[count + n] - 128;
    const nz = normals[2 * count + n] - 128;
    const across = ((nx * rx + ny * ry + nz * rz) * 0.99 + 128.5) | 0;
    const up = ((nx * ux + ny * uy + nz * uz) * 0.99 + 128.5) | 0;
    out[4 * n + 3] = LIGHT[up * LIGHT_SIDE + across] * EXPOSURE[openness[n]];
  }
}

/**
 * Whole-number edge tests, so that neighbouring triangles leave no cracks. One long function,
 * because a call for each triangle would cost more than its few pixels.
 * @param {Uint32Array} faces
 * @param {Int32Array} samples
 * @param {number} width
 * @param {number} shiftX in subpixels
 * @param {number} shiftY
 */
function fillTriangles(faces, samples, width, shiftX, shiftY) {
  const v = projected;
  const count = (faces.length / 3) | 0;
  const lastRow = (samples.length / width - 1) | 0;
  for (let face = 0; face < count; face++) {
    const a = faces[face] << 2;
    const b = faces[count + face] << 2;
    const c = faces[2 * count + face] << 2;
    const bx = v[b] - v[a];
    const by = v[b + 1] - v[a + 1];
    const cx = v[c] - v[a];
    const cy = v[c + 1] - v[a + 1];
    const area = (Math.imul(cx, by) - Math.imul(bx, cy)) | 0;
    if (area <= 0) continue;
    const ax = (v[a] + shiftX) | 0;
    const ay = (v[a + 1] + shiftY) | 0;
    const left = Math.max(0, (ax + Math.min(0, bx, cx) + SUBPIXELS - 1) >> SUBPIXEL_BITS);
    const right = Math.min(width - 1, (ax + Math.max(0, bx, cx)) >> SUBPIXEL_BITS);
    const top = Math.max(0, (ay + Math.min(0, by, cy) + SUBPIXELS - 1) >> SUBPIXEL_BITS);
    const bottom = Math.min(lastRow, (ay + Math.max(0, by, cy)) >> SUBPIXEL_BITS);
    const depthB = (v[b + 2] - v[a + 2]) / area;
    const depthC = (v[c + 2] - v[a + 2]) / area;
    const shadeB = (v[b + 3] - v[a + 3]) / area;
    const shadeC = (v[c + 3] - v[a + 3]) / area;
    const px = (left << SUBPIXEL_BITS) - ax;
    for (let y = top; y <= bottom; y++) {
      const py = (y << SUBPIXEL_BITS) - ay;
      let weightB = (Math.imul(cx, py) - Math.imul(cy, px)) | 0;
      let weightC = (Math.imul(by, px) - Math.imul(bx, py)) | 0;
      for (let at = y * width + left, end = y * width + right; at <= end; at++) {
        if ((weightB | weightC | (area - weightB - weightC)) >= 0) {
          const depth = v[a + 2] + weightB * depthB + weightC * depthC;
          const sample = (depth << SHADE_BITS) | (v[a + 3] + weightB * shadeB + weightC * shadeC);
          if (sample > samples[at]) samples[at] = sample;
        }
        weightB = (weightB - (cy << SUBPIXEL_BITS)) | 0;
        weightC = (weightC + (by << SUBPIXEL_BITS)) | 0;
      }
    }
  }
}
