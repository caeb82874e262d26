// Queries and edits of a drawing.Drawing. An edit returns a new drawing, so the undo history can keep the old one.

const NEW_ROW = -1; // as in drawing.py
const NO_LABEL = -1;
const DIRECTIONS = ["both", "forward", "backward"]; // of a link from `source` to `target`

function findNode(drawing, name) {
  return drawing.nodes.find((node) => node.name === name);
}

// Returns one link for each pair of adjacent nodes, with the earlier node as its source. Self-loops are omitted.
function listLinks(drawing) {
  const numbers = new Map(drawing.nodes.map((node, number) => [node.name, number]));
  const links = new Map();
  for (const edge of drawing.edges) {
    const [sender, receiver] = edge.map((name) => numbers.get(name));
    if (sender === receiver) continue;
    const low = Math.min(sender, receiver);
    const high = Math.max(sender, receiver);
    const key = `${low} ${high}`;
    let direction = sender < receiver ? "forward" : "backward";
    if (links.has(key) && links.get(key).direction !== direction) direction = "both";
    links.set(key, { source: drawing.nodes[low], target: drawing.nodes[high], direction });
  }
  return [...links.values()];
}

function findLink(drawing, names) {
  return listLinks(drawing).find(({ source, target }) => names.includes(source.name) && names.includes(target.name));
}

// Returns the smallest integer from the original node count upwards that names no current or original node.
function chooseNodeName(drawing, originalNames) {
  const usedNames = new Set([...originalNames, ...drawing.nodes.map((node) => node.name)]);
  let number = originalNames.length;
  while (usedNames.has(String(number))) number++;
  return String(number);
}

function addNode(drawing, name, { x, y }) {
  return { ...drawing, nodes: [...drawing.nodes, { name, row: NEW_ROW, x, y, label: NO_LABEL, signal: null }] };
}

function updateNode(drawing, name, changes) {
  return { ...drawing, nodes: drawing.nodes.map((node) => (node.name === name ? { ...node, ...changes } : node)) };
}

function removeNode(drawing, name) {
  const nodes = drawing.nodes.filter((node) => node.name !== name);
  return { nodes, edges: drawing.edges.filter((edge) => !edge.includes(name)) };
}

// Replaces the edges between two nodes. `direction` is one of DIRECTIONS, or null for no edge.
function setLink(drawing, source, target, direction) {
  const edges = drawing.edges.filter((edge) => !(edge.includes(source) && edge.includes(target)));
  if (direction === "both" || direction === "forward") edges.push([source, target]);
  if (direction === "both" || direction === "backward") edges.push([target, source]);
  return { ...drawing, edges };
}

function measureDistance(first, second) {
  return Math.hypot(first.x - second.x, first.y - second.y);
}

function measureLinkDistance(point, { source, target }) {
  const dx = target.x - source.x;
  const dy = target.y - source.y;
  const projection = ((point.x - source.x) * dx + (point.y - source.y) * dy) / (dx * dx + dy * dy || 1);
  const fraction = clamp(projection, 0, 1);
  return measureDistance(point, { x: source.x + fraction * dx, y: source.y + fraction * dy });
}

// Returns the item with the lowest cost below `maxCost`, or undefined.
function findMinimum(items, getCost, maxCost = Infinity) {
  let bestItem;
  let bestCost = maxCost;
  for (const item of items) {
    const cost = getCost(item);
    if (cost >= bestCost) continue;
    bestItem = item;
    bestCost = cost;
  }
  return bestItem;
}

// Returns the nearest node from `origin` in the direction of the unit vector [dx, dy], or undefined.
function findNextNode(drawing, origin, [dx, dy]) {
  return findMinimum(drawing.nodes, (node) => {
    const along = (node.x - origin.x) * dx + (node.y - origin.y) * dy;
    const across = Math.abs((node.x - origin.x) * dy - (node.y - origin.y) * dx);
    return along > 0.5 ? along + 2 * across : Infinity;
  });
}

// Returns the point of a coarse grid on the canvas that is farthest from all nodes.
function findFreePoint(drawing, { width, height }) {
  const spacing = 25;
  const points = [];
  for (let x = spacing; x < width; x += spacing) {
    for (let y = spacing; y < height; y += spacing) points.push({ x, y });
  }
  return findMinimum(points, (point) => -Math.min(...drawing.nodes.map((node) => measureDistance(node, point))));
}
