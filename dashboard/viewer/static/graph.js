// Draws a graph's edges and nodes. Without a GPU, a canvas takes five times as long over 20,000 hairlines
// as it takes to put their ink into an image directly.

const INK = [0x5a, 0x49, 0xb8];
const NODE = "#3b2a96";
const LEAST_ROUND_PX = 1.5; // a smaller node is as good square

let layer; // { context, image }, kept while the size stays

function clearedLayer(width, height) {
  if (layer?.image.width !== width || layer.image.height !== height) {
    const context = new OffscreenCanvas(width, height).getContext("2d");
    layer = { context, image: context.createImageData(width, height) };
  }
  const [pixel] = new Uint32Array(Uint8Array.of(...INK, 0).buffer);
  new Uint32Array(layer.image.data.buffer).fill(pixel);
  return layer;
}

/**
 * A smooth line that runs further along one axis, `u`, than along the other, `v`. Each axis is given as the
 * least and the most pixel that may be inked, and the distance in `data` from one pixel to the next.
 */
function ink(data, opacity, u0, v0, u1, v1, u, v) {
  const first = Math.max(u.least, Math.ceil(Math.min(u0, u1) - 0.5)) | 0;
  const last = Math.min(u.most, Math.floor(Math.max(u0, u1) - 0.5)) | 0;
  if (last < first) return;
  const { least, most, stride } = v;
  const slope = (v1 - v0) / (u1 - u0);
  const rise = (slope * 65536) | 0; // whole numbers, in 65,536ths of a pixel, take half the time
  let across = ((v0 + slope * (first + 0.5 - u0) - 0.5) * 65536) | 0;
  for (let at = first * u.stride + 3, end = last * u.stride + 3; at <= end; at += u.stride, across += rise) {
    const near = across >> 16;
    if (near < least || near >= most) continue;
    const alpha = at + near * stride;
    const share = (opacity * (across & 65535)) >> 16;
    data[alpha] += ((255 - data[alpha]) * (opacity - share)) >> 8;
    data[alpha + stride] += ((255 - data[alpha + stride]) * share) >> 8;
  }
}

export function* nodesIn(frame, panel) {
  for (let node = frame.lead_nodes[panel.lead]; node < frame.lead_nodes[panel.lead + 1]; node++) {
    if (frame.node_s[node] >= panel.start_s && frame.node_s[node] <= panel.end_s) yield node;
  }
}

export function circle(x, y, radius) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

const nodeRadius = (camera) => Math.min(3, 0.5 + camera.scale / 7);

/** What lies under the trace: the edges, and the nodes while they are small. */
export function paintGraph(context, frame, panels, camera) {
  const { width, height } = context.canvas;
  const { context: own, image } = clearedLayer(width, height);
  const data = new Uint8Array(image.data.buffer);
  const { node_s, node_mv, edges, lead_nodes, lead_edges } = frame;
  const [xs, ys] = [new Float32Array(node_s.length), new Float32Array(node_s.length)];
  const opacity = Math.round(256 * Math.min(0.5, 0.16 + camera.scale / 60));
  const side = nodeRadius(camera) < LEAST_ROUND_PX ? Math.round(2 * nodeRadius(camera) * devicePixelRatio) : 0;
  const y = { least: 0, most: height - 1, stride: 4 * width };
  for (const panel of panels) {
    const [left, right] = [panel.left, panel.right].map((px) => Math.round(px * devicePixelRatio) | 0);
    const x = { least: Math.max(0, left), most: Math.min(width - 1, right), stride: 4 };
    for (let node = lead_nodes[panel.lead]; node < lead_nodes[panel.lead + 1]; node++) {
      xs[node] = panel.x(node_s[node]) * devicePixelRatio;
      ys[node] = panel.y(node_mv[node]) * devicePixelRatio;
      const column = Math.round(xs[node] - side / 2);
      const row = Math.round(ys[node] - side / 2);
      if (column < x.least || column + side > x.most || row < 0 || row + side > y.most) continue;
      for (let k = 0; k < side * side; k++) data[4 * (column + (k % side)) + (row + ((k / side) | 0)) * y.stride + 3] = 255;
    }
    for (let edge = lead_edges[panel.lead]; edge < lead_edges[panel.lead + 1]; edge++) {
      const a = edges[edge];
      const b = edges[edges.length / 2 + edge];
      if (xs[b] < x.least || xs[a] > x.most) continue;
      if (xs[b] - xs[a] > Math.abs(ys[b] - ys[a])) ink(data, opacity, xs[a], ys[a], xs[b], ys[b], x, y);
      else ink(data, opacity, ys[a], xs[a], ys[b], xs[b], y, x);
    }
  }
  own.putImageData(image, 0, 0);
  context.drawImage(own.canvas, 0, 0, width / devicePixelRatio, height / devicePixelRatio);
}

/** What lies over the trace: the nodes, once there is room for them. */
export function paintRoundNodes(context, frame, panels, camera) {
  const radius = nodeRadius(camera);
  context.fillStyle = NODE;
  for (const panel of radius < LEAST_ROUND_PX ? [] : panels) {
    for (const node of nodesIn(frame, panel)) {
      const x = panel.x(frame.node_s[node]);
      if (x > -radius && x < camera.canvas[0] + radius) context.fill(circle(x, panel.y(frame.node_mv[node]), radius));
    }
  }
}
