// Homographies as three rows, and points as [x, y] with the centres of pixels at whole numbers.

export const IDENTITY = similarity(1, 0, 0);

export function similarity(scale, x, y) {
  return [
    [scale, 0, x],
    [0, scale, y],
    [0, 0, 1],
  ];
}

/** From a picture to its resized copy. */
export function resizing(source, target) {
  const [x, y] = [target[0] / source[0], target[1] / source[1]];
  return [
    [x, 0, (x - 1) / 2],
    [0, y, (y - 1) / 2],
    [0, 0, 1],
  ];
}

/** The homography that applies the last of `steps` first. */
export const compose = (...steps) =>
  steps.reduce((a, b) =>
    a.map((row) => b.map((_, j) => row[0] * b[0][j] + row[1] * b[1][j] + row[2] * b[2][j])),
  );

export function invert(m) {
  const at = (i, j) => m[i % 3][j % 3];
  const cofactor = (i, j) => at(i + 1, j + 1) * at(i + 2, j + 2) - at(i + 1, j + 2) * at(i + 2, j + 1);
  const determinant = m[0].reduce((sum, value, j) => sum + value * cofactor(0, j), 0);
  return m.map((row, i) => row.map((_, j) => cofactor(j, i) / determinant));
}

export function transform(m, [x, y]) {
  const [u, v, w] = m.map((row) => row[0] * x + row[1] * y + row[2]);
  return [u / w, v / w];
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** [left, top, right, bottom]. */
export function boundsOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export const frameOf = ([width, height]) => [-0.5, -0.5, width - 0.5, height - 0.5];

export const cornersOf = ([left, top, right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

/** From one of a capture's pictures to another, or null if they are not aligned. */
export function between(capture, source, target) {
  if (source === target) return IDENTITY;
  return capture.homography && (source === "thermal" ? capture.homography : invert(capture.homography));
}

export const sizeOf = (capture, image) => (image === "visible" && capture.visible_size) || capture.size;
