// Paints the marks of marks.py on a canvas.
//
// `state` holds the inputs of one repaint: the current and previous frame, the interpolation between them, the
// progress of the messages, the zoom of the panel and the theme. Coordinates are flat arrays [x0, y0, x1, y1, …].

const FORWARD = 1; // the flags of marks.Direction
const BACKWARD = 2;
const EDGE_GAP = 1.15; // the distance from a dot's centre at which its edges become visible, in radii
const MIN_ARROWHEAD_LENGTH = 6;
const SMALL_RADIUS = 4; // with smaller nodes, edges are hairlines and messages show only while they move

// Returns the value of a per-frame field, which has length 1 if it is constant.
function getFrame(frames, frame) {
  return frames[Math.min(frame, frames.length - 1)];
}

// Decodes a fixed-point field to pixels, interpolated between the previous and the current frame.
function interpolatePixels(frames, state) {
  const start = getFrame(frames, state.previousFrame);
  const end = getFrame(frames, state.frame);
  return end.map((value, i) => (start[i] + (value - start[i]) * state.interpolation) / state.precision);
}

// As `interpolatePixels`, followed by the panel's zoom.
function computeCoordinates(frames, state) {
  const pixels = interpolatePixels(frames, state);
  if (!state.zoom) return pixels;
  return pixels.map((pixel, i) => pixel * state.zoom.scale + state.zoom.offset[i % 2]);
}

function traceCircle(context, x, y, radius) {
  context.beginPath();
  context.moveTo(x + radius, y);
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

// Traces a regular polygon with about the area of the circle of this radius.
function tracePolygon(context, x, y, radius, { corners, rotation }) {
  const circumradius = radius * (1 + 3 / corners ** 2);
  context.beginPath();
  for (let corner = 0; corner < corners; corner++) {
    const angle = 2 * Math.PI * (corner / corners + rotation / 360);
    context.lineTo(x + circumradius * Math.sin(angle), y - circumradius * Math.cos(angle));
  }
}

// Returns the unit direction and the length of the part of an edge between dots u and v, and a function that gives
// the point at a distance along that part.
function measureEdge(xy, u, v, getRadius) {
  const distance = Math.hypot(xy[2 * v] - xy[2 * u], xy[2 * v + 1] - xy[2 * u + 1]) || 1;
  const dx = (xy[2 * v] - xy[2 * u]) / distance;
  const dy = (xy[2 * v + 1] - xy[2 * u + 1]) / distance;
  const gap = EDGE_GAP * getRadius(u);
  const length = Math.max(distance - gap - EDGE_GAP * getRadius(v), 0);
  const getPoint = (offset) => [xy[2 * u] + (gap + offset) * dx, xy[2 * u + 1] + (gap + offset) * dy];
  return { dx, dy, length, getPoint };
}

// Paints an isosceles triangle whose tip and base lie at the given distances along `edge`.
function paintTriangle(context, edge, tipOffset, baseOffset, halfWidth) {
  const [x, y] = edge.getPoint(baseOffset);
  context.beginPath();
  context.moveTo(...edge.getPoint(tipOffset));
  context.lineTo(x + halfWidth * edge.dy, y - halfWidth * edge.dx);
  context.lineTo(x - halfWidth * edge.dy, y + halfWidth * edge.dx);
  context.fill();
}

// Paints a 2-pixel square, which is faster than a triangle or a disc and looks the same at that size.
function paintPixel(context, [x, y]) {
  context.fillRect(x - 0.9, y - 0.9, 1.8, 1.8);
}

function paintArrowhead(context, edge, maxLength) {
  if (maxLength < 5) return paintPixel(context, edge.getPoint(edge.length));
  const length = Math.min(Math.max(0.45 * edge.length, MIN_ARROWHEAD_LENGTH), maxLength);
  paintTriangle(context, edge, edge.length, edge.length - length, 0.36 * length);
}

// Paints a message as a disc with a tapered trail, which cannot be mistaken for an edge's arrowhead.
// Two messages that share an edge keep to opposite sides of it.
function paintMessage(context, edge, { progress, maxRadius, isTwoWay }) {
  const offset = progress * edge.length;
  const radius = Math.max(Math.min(maxRadius, 0.14 * edge.length, 5), 1.3);
  const sideOffset = isTwoWay ? 1.2 * radius : 0;
  context.save();
  context.translate(-sideOffset * edge.dy, sideOffset * edge.dx);
  context.globalAlpha = 0.35;
  paintTriangle(context, edge, Math.max(offset - 6 * radius, 0), offset, radius);
  context.globalAlpha = 1;
  traceCircle(context, ...edge.getPoint(offset), radius);
  context.fill();
  context.restore();
}

// Paints the messages of the current frame. Their discs shrink as their number grows.
function paintMessages(context, mark, state, { xy, getRadius, maxRadius }) {
  const [sources, targets] = mark.edges;
  const messages = [];
  getFrame(mark.messages, state.frame).forEach((flags, edge) => {
    const isTwoWay = flags === (FORWARD | BACKWARD);
    if (flags & FORWARD) messages.push([sources[edge], targets[edge], isTwoWay]);
    if (flags & BACKWARD) messages.push([targets[edge], sources[edge], isTwoWay]);
  });
  const progress = state.messageProgress;
  const maxDiscRadius = Math.min(0.3 * maxRadius, 15 / Math.sqrt(messages.length));
  context.fillStyle = state.resolveColor("foreground");
  for (const [sender, receiver, isTwoWay] of messages) {
    const edge = measureEdge(xy, sender, receiver, getRadius);
    if (maxRadius < SMALL_RADIUS) paintPixel(context, edge.getPoint(progress * edge.length));
    else paintMessage(context, edge, { progress, maxRadius: maxDiscRadius, isTwoWay });
  }
}

// Paints the edges of a Dots mark, with their highlights, arrowheads and messages.
function paintEdges(context, mark, state, { xy, getRadius, maxRadius }) {
  const [sources, targets] = mark.edges ?? [[], []];
  const isSmall = maxRadius < SMALL_RADIUS;
  const hairlineWidth = 0.99 / context.getTransform().a; // a line under one device pixel is rasterised much faster
  context.strokeStyle = state.resolveColor(isSmall ? "hairline" : "muted");
  context.lineWidth = maxRadius < 5 ? hairlineWidth : Math.min(maxRadius / 8, 2);
  context.beginPath();
  sources.forEach((u, edge) => {
    const v = targets[edge];
    context.moveTo(xy[2 * u], xy[2 * u + 1]);
    context.lineTo(xy[2 * v], xy[2 * v + 1]);
  });
  context.stroke();

  for (const segments of mark.highlights) paintSegments(context, segments, state);
  if (mark.directed) {
    context.fillStyle = "#8c8c8c";
    targets.forEach((v, edge) => {
      paintArrowhead(context, measureEdge(xy, sources[edge], v, getRadius), Math.min(0.7 * maxRadius + 2, 13));
    });
  }
  if (mark.messages && (state.inTransit || !isSmall)) paintMessages(context, mark, state, { xy, getRadius, maxRadius });
}

function paintText(context, mark, state) {
  const weight = mark.bold ? "bold" : "normal";
  context.font = `${weight} ${mark.size}px Helvetica, Arial, "Liberation Sans", sans-serif`;
  context.fillStyle = state.resolveColor(mark.color);
  context.textAlign = mark.align;
  context.textBaseline = "middle";
  context.save();
  context.translate(mark.x, mark.y + 1);
  if (mark.vertical) context.rotate(-Math.PI / 2);
  context.fillText(getFrame(mark.text, state.frame), 0, 0);
  context.restore();
}

function paintLine(context, mark, state) {
  const xy = computeCoordinates(mark.xy, state);
  context.beginPath();
  for (let i = 0; i < xy.length; i += 2) context.lineTo(xy[i], xy[i + 1]);
  context.strokeStyle = state.resolveColor(mark.color);
  context.lineWidth = mark.width;
  context.lineJoin = "round";
  context.setLineDash(mark.dash);
  context.stroke();
  context.setLineDash([]);
}

function paintSegments(context, mark, state) {
  const xy = computeCoordinates(mark.xy, state);
  context.strokeStyle = state.resolveColor(mark.color);
  context.setLineDash(mark.dash);
  interpolatePixels(mark.widths, state).forEach((width, i) => {
    if (width === 0) return;
    context.lineWidth = width;
    context.beginPath();
    context.moveTo(xy[4 * i], xy[4 * i + 1]);
    context.lineTo(xy[4 * i + 2], xy[4 * i + 3]);
    context.stroke();
  });
  context.setLineDash([]);
}

function paintRectangles(context, mark, state) {
  const boxes = computeCoordinates(mark.boxes, state);
  const colorIndices = mark.color_indices && getFrame(mark.color_indices, state.frame);
  context.lineWidth = 3;
  for (let i = 0; i < boxes.length / 4; i++) {
    const box = boxes.slice(4 * i, 4 * i + 4);
    const colorIndex = colorIndices ? colorIndices[i] : i % mark.colors.length;
    const color = state.resolveColor(mark.colors[colorIndex]);
    if (mark.filled) {
      context.fillStyle = color;
      context.fillRect(...box);
    } else {
      context.strokeStyle = color;
      context.strokeRect(...box);
    }
    if (mark.selects_frame) state.hitTargets.rectangles.push({ box, frame: i });
  }
}

function paintDots(context, mark, state) {
  const xy = computeCoordinates(mark.xy, state);
  const sizeFactor = state.zoom ? Math.sqrt(state.zoom.scale) : 1;
  // The nodes keep their previous styles until the messages arrive.
  const styleFrame = mark.messages && state.inTransit ? state.previousFrame : state.frame;
  const styles = getFrame(mark.style_indices, styleFrame).map((index) => mark.styles[index]);
  const getRadius = (i) => styles[i].radius * sizeFactor;
  const maxRadius = sizeFactor * Math.max(...mark.styles.map((style) => style.radius));
  paintEdges(context, mark, state, { xy, getRadius, maxRadius });

  // Two passes put the muted dots under the others.
  for (const mutedPass of [true, false]) {
    styles.forEach((style, i) => {
      const isMuted = style.color === "muted";
      if (isMuted !== mutedPass) return;
      const trace = style.corners ? tracePolygon : traceCircle;
      trace(context, xy[2 * i], xy[2 * i + 1], getRadius(i), style);
      context.fillStyle = state.resolveColor(style.color);
      context.fill();
    });
  }

  context.strokeStyle = state.resolveColor("foreground");
  for (const i of getFrame(mark.circled, state.frame) ?? []) {
    context.lineWidth = Math.min(Math.max(getRadius(i) / 2.5, 1.5), 2.5);
    traceCircle(context, xy[2 * i], xy[2 * i + 1], Math.max(1.25 * getRadius(i) + 2.5, 7));
    context.stroke();
  }
  getFrame(mark.labels, styleFrame)?.forEach((label, i) => {
    const font = { size: styles[i].text_size * sizeFactor, align: "center", color: styles[i].text_color };
    paintText(context, { x: xy[2 * i], y: xy[2 * i + 1], text: [label], ...font }, state);
  });
  if (mark.tooltips.length) state.hitTargets.dots.push({ mark, xy, styles, clipBox: state.clipBox });
}

const PAINTERS = {
  Text: paintText,
  Line: paintLine,
  Segments: paintSegments,
  Rectangles: paintRectangles,
  Dots: paintDots,
};

// Returns the transform that scales about the centre of `box` and then pans.
function computeZoom([x, y, width, height], view) {
  const center = [x + width / 2, y + height / 2];
  const offset = center.map((value, axis) => value * (1 - view.scale) + view.pan[axis] * view.scale);
  return { scale: view.scale, offset };
}

// Paints all panels, and returns the rectangles and dots that respond to the pointer.
function paintScene(context, scene, frameState, view) {
  const hitTargets = { rectangles: [], dots: [] };
  const state = { ...frameState, hitTargets };
  context.clearRect(0, 0, scene.width, scene.height);
  for (const panel of scene.panels) {
    const zoom = panel.zoomable ? computeZoom(panel.box, view) : null;
    const panelState = { ...state, clipBox: panel.box, zoom };
    context.save();
    context.beginPath();
    context.rect(...panel.box);
    context.clip();
    if (state.frame >= panel.first_frame) {
      for (const mark of panel.marks) PAINTERS[mark.kind](context, mark, panelState);
    }
    context.restore();
    for (const mark of panel.overlay) PAINTERS[mark.kind](context, mark, state);
  }
  return hitTargets;
}
