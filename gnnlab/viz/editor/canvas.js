// Paints a drawing.Drawing as SVG. Names are set as text and never parsed as markup.

const MAX_NAME_LENGTH = 3;

function appendShape(parent, tag, attributes = {}, text = "") {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

function getNodeRadius(drawing) {
  return clamp(52 / Math.sqrt(drawing.nodes.length), 7, 15);
}

function formatSignal(value) {
  return String(Number(value.toPrecision(3))).replace("-", "−");
}

function appendLine(parent, start, end, className) {
  return appendShape(parent, "line", { x1: start.x, y1: start.y, x2: end.x, y2: end.y, class: className });
}

function paintLink(svg, { source, target, direction }, radius, isSelected) {
  const group = appendShape(svg, "g", { class: isSelected ? "link selected" : "link" });
  appendLine(group, source, target, "");
  if (direction === "both") return;
  const [sender, receiver] = direction === "forward" ? [source, target] : [target, source];
  const degrees = (Math.atan2(receiver.y - sender.y, receiver.x - sender.x) * 180) / Math.PI;
  const transform = `translate(${receiver.x} ${receiver.y}) rotate(${degrees}) translate(${-radius} 0)`;
  appendShape(group, "path", { d: "M 0 0 l -12 -5.5 v 11 z", transform });
}

// Appends a circle, or the regular polygon of a marks.Style with about the same area.
function appendNodeShape(group, { corners, rotation, color }, radius) {
  if (!corners) return appendShape(group, "circle", { r: radius, fill: color });
  const circumradius = radius * (1 + 3 / corners ** 2);
  const points = Array.from({ length: corners }, (_, corner) => {
    const angle = 2 * Math.PI * (corner / corners + rotation / 360);
    return [circumradius * Math.sin(angle), -circumradius * Math.cos(angle)];
  });
  return appendShape(group, "polygon", { points: points.join(" "), fill: color });
}

function paintNode(svg, node, style, radius, isSelected) {
  const transform = `translate(${node.x} ${node.y})`;
  const group = appendShape(svg, "g", { class: "node", "data-name": node.name, transform });
  appendShape(group, "title", {}, [node.name, style.description].filter(Boolean).join(": "));
  if (isSelected) appendShape(group, "circle", { r: 1.2 * radius + 3, class: "selection" });
  appendNodeShape(group, style, radius).classList.add("body");
  const name = [...node.name].slice(0, MAX_NAME_LENGTH).join("");
  const fontSize = name.length < MAX_NAME_LENGTH ? 1.1 * radius : 0.85 * radius;
  appendShape(group, "text", { fill: style.text_color, "font-size": fontSize }, name);
  if (node.signal) appendShape(group, "text", { y: -1.2 * radius - 12, class: "signal" }, formatSignal(node.signal));
}

// `selection` holds one name for a node, or two for a link. `pendingEdge` is null, or has a `start` and an `end` point.
function paintDrawing(svg, drawing, { styles, selection, pendingEdge }) {
  const radius = getNodeRadius(drawing);
  svg.replaceChildren();
  for (const link of listLinks(drawing)) {
    const isSelected = selection.includes(link.source.name) && selection.includes(link.target.name);
    paintLink(svg, link, radius, isSelected);
  }
  if (pendingEdge) appendLine(svg, pendingEdge.start, pendingEdge.end, "pending-edge");
  for (const node of drawing.nodes) {
    const isSelected = selection.length === 1 && selection[0] === node.name;
    paintNode(svg, node, styles[node.label + 1], radius, isSelected);
  }
}
