// The pool and the path, on canvases.

const INK = "#20262c";
const FAINT = "#66707a";
const METAL = "#dfe3e7";
const ALERT = "#c62828";

/** @typedef {{at: number[], name: string}} Mark */

/**
 * Clears a canvas and sizes it to the screen's pixels.
 * @param {HTMLCanvasElement} canvas
 */
function surfaceOf(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return { pen, width, height };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} scale pixels in a millimetre
 * @param {number} y
 */
function drawScaleBar(pen, scale, y) {
  const lengthMm = 10 ** Math.floor(Math.log10(100 / scale));
  pen.fillStyle = FAINT;
  pen.fillRect(4, y - 5, lengthMm * scale, 2);
  pen.fillText(`${lengthMm} mm`, lengthMm * scale + 10, y);
}

/**
 * The pool from the side and from the front, with its 90 % interval as a paler edge.
 * @param {HTMLCanvasElement} canvas
 * @param {Record<string, number>} pool a prediction
 * @param {number} layerMm
 * @param {number | undefined} targetDepthMm
 */
export function drawPool(canvas, pool, layerMm, targetDepthMm) {
  const { pen, width, height } = surfaceOf(canvas);
  const top = 30;
  // The scale changes in steps, so that a growing pool is seen to grow.
  const neededMm = Math.max(pool.length_mm + pool.width_mm + 1, 2.5 * pool.depth_mm);
  const spanMm = 8 * 1.5 ** Math.max(0, Math.ceil(Math.log(neededMm / 8) / Math.log(1.5)));
  const scale = Math.min(width / spanMm, ((height - top - 20) * 2.5) / spanMm);
  pen.fillStyle = METAL;
  pen.fillRect(0, top, width, height - top - 20);

  for (const [size, label, middle] of /** @type {[string, string, number][]} */ ([
    ["length_mm", "from the side", 0.3 * width],
    ["width_mm", "from the front", 0.8 * width],
  ])) {
    for (const [end, colour] of [
      ["_high", "#aab3bc"],
      ["", "#4d5863"],
    ]) {
      pen.fillStyle = colour;
      pen.beginPath();
      pen.ellipse(middle, top, ((pool[size + end] ?? 0) / 2) * scale, (pool["depth_mm" + end] ?? 0) * scale, 0, 0, Math.PI);
      pen.fill();
    }
    pen.fillStyle = FAINT;
    pen.fillText(label, middle - pen.measureText(label).width / 2, top - 8);
  }

  for (const [depthMm, label] of /** @type {[number | undefined, string][]} */ ([
    [layerMm, "layer"],
    [targetDepthMm, "target"],
  ])) {
    if (!depthMm) continue;
    pen.setLineDash(label === "target" ? [6, 4] : [1, 3]);
    pen.strokeStyle = pen.fillStyle = INK;
    pen.strokeRect(-1, -1, width + 2, top + depthMm * scale + 1);
    pen.fillText(label, 4, top + depthMm * scale - 3);
  }
  drawScaleBar(pen, scale, height - 3);
}

/**
 * From the front right and a little above, so that layers do not hide each other.
 * @param {number[]} point x, y and z
 */
function project([x, y, z]) {
  return [x + 0.45 * y, -(0.5 * y + z)];
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number[][]} points x, y, z, whether it starts a track, and then the outputs
 * @param {Mark[]} marks
 * @param {number} output which one to shade by
 * @param {number[] | undefined} band outside it, the path is red
 * @param {(value: number) => string} format
 */
export function drawPath(canvas, points, marks, output, band, format) {
  const { pen, width, height } = surfaceOf(canvas);
  if (points.length === 0) return;
  const flat = points.map(project);
  const values = points.map((point) => point[4 + output]);
  const [xs, ys, shades] = [flat.map((p) => p[0]), flat.map((p) => p[1]), values].map((list) => ({
    low: Math.min(...list),
    high: Math.max(...list),
  }));
  const scale = Math.min((width - 40) / (xs.high - xs.low + 1), (height - 70) / (ys.high - ys.low + 1));
  const place = (/** @type {number[]} */ [x, y]) => [
    width / 2 + (x - (xs.low + xs.high) / 2) * scale,
    (height - 20) / 2 + (y - (ys.low + ys.high) / 2) * scale,
  ];
  const grey = (/** @type {number} */ share) => `hsl(210 14% ${80 - 65 * share}%)`;

  pen.lineWidth = Math.min(Math.max(0.4 * scale, 1.5), 7);
  pen.lineCap = "round";
  values.forEach((value, i) => {
    const [fromX, fromY] = place(flat[points[i][3] || i === 0 ? i : i - 1]);
    const [toX, toY] = place(flat[i]);
    const isOut = band && (value < band[0] || value > band[1]);
    pen.strokeStyle = isOut ? ALERT : grey((value - shades.low) / (shades.high - shades.low || 1));
    pen.beginPath();
    pen.moveTo(fromX, fromY);
    pen.lineTo(toX, toY);
    pen.stroke();
  });

  pen.lineWidth = 2;
  pen.strokeStyle = "white";
  pen.fillStyle = ALERT;
  marks.forEach((mark, i) => {
    const [x, y] = place(project(mark.at));
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(x - 8, y - 15);
    pen.lineTo(x + 8, y - 15);
    pen.closePath();
    pen.fill();
    pen.stroke();
    if (i === marks.length - 1) pen.fillText(`▼ alerts; the latest is ${mark.name}`, 4, 14);
  });

  drawScaleBar(pen, scale, height - 3);
  const legend = pen.createLinearGradient(width - 130, 0, width - 60, 0);
  legend.addColorStop(0, grey(0));
  legend.addColorStop(1, grey(1));
  pen.fillText(format(shades.high), width - 56, height - 3);
  pen.textAlign = "right";
  pen.fillText(format(shades.low), width - 134, height - 3);
  pen.fillStyle = legend;
  pen.fillRect(width - 130, height - 12, 70, 9);
}
