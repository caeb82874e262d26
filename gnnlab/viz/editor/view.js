// The entry point of editor.GraphEditor: the toolbar, the selection, undo, and pointer and keyboard input.

const TOOL_HINTS = {
  Select: "Click a node or an edge, or drag a node.",
  "Add node": "Click an empty spot to add a node.",
  "Add edge": "Drag from one node to another, or click one and then the other.",
};
const KEYBOARD_HINT = "Arrows select. N adds a node, E an edge. Shift+arrows move.";
const PENDING_EDGE_HINT = "Choose the other node: click it, or use the arrows and Enter.";
const ARROW_VECTORS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const KEYBOARD_STEP = 10; // in pixels of the canvas, as are the next three
const DRAG_THRESHOLD = 4;
const NODE_HIT_MARGIN = 5;
const LINK_HIT_DISTANCE = 10;
const MAX_SIGNAL = 1e6;

class EditorView {
  tool = "Select";
  selection = []; // one name for a node, or two for a link
  edgeSource = null; // the name of the node at which an unfinished edge starts
  drag = null; // the `name`, `start` point and current `point` of a pressed node, and whether it `hasMoved`
  undoStack = [];
  redoStack = [];
  hint = TOOL_HINTS.Select;

  constructor(model, root) {
    this.model = model;
    this.root = root;
    this.configuration = model.get("configuration");
    root.classList.add("gnnlab-editor");
    root.dataset.lmSuppressShortcuts = "true";
    this.createToolbar();
    this.createCanvas();
    this.createFields();
    this.hintLine = appendElement(root, "div", { className: "hint", role: "status" });
    this.challengeList = appendElement(root, "div", { ariaLive: "polite" });
    root.onkeydown = (event) => this.handleKey(event);
    model.on("change:drawing", () => this.updateView());
    model.on("change:challenge_statuses", () => this.updateChallenges());
    this.updateView();
    this.updateChallenges();
  }

  get drawing() {
    return this.model.get("drawing");
  }

  get selectedNode() {
    return this.selection.length === 1 ? findNode(this.drawing, this.selection[0]) : undefined;
  }

  get selectedLink() {
    return this.selection.length === 2 ? findLink(this.drawing, this.selection) : undefined;
  }

  createToolbar() {
    const toolbar = appendElement(this.root, "div", { className: "toolbar" });
    const addButton = (textContent, title, onclick) => appendElement(toolbar, "button", { textContent, title, onclick });
    this.toolButtons = Object.keys(TOOL_HINTS).map((tool) => addButton(tool, "", () => this.selectTool(tool)));
    this.undoButton = addButton("↶", "Undo (Ctrl+Z)", () => this.undoEdit());
    this.redoButton = addButton("↷", "Redo (Ctrl+Shift+Z)", () => this.redoEdit());
    addButton("⤢", "Full screen", () => toggleFullscreen(this.root));
  }

  createCanvas() {
    const { width, height } = this.configuration;
    const attributes = { viewBox: `0 0 ${width} ${height}`, tabindex: 0, role: "application" };
    const svg = appendShape(this.root, "svg", { ...attributes, "aria-label": `Graph editor. ${KEYBOARD_HINT}` });
    svg.onpointerdown = (event) => this.handlePointerDown(event);
    svg.onpointermove = (event) => this.handlePointerMove(event);
    svg.onpointerup = (event) => this.handlePointerUp(event);
    svg.onpointercancel = () => this.selectTool(this.tool);
    svg.onmousedown = (event) => event.stopPropagation(); // otherwise JupyterLab moves the focus to the cell
    svg.onfocus = () => {
      if (svg.matches(":focus-visible")) this.showHint(KEYBOARD_HINT);
    };
    this.svg = svg;
  }

  createFields() {
    const row = appendElement(this.root, "div", { className: "toolbar fields" });
    const addField = (name, tag, properties) => {
      const label = appendElement(row, "label", { textContent: name });
      return appendElement(label, tag, { ariaLabel: name, ...properties });
    };
    this.labelMenu = addField("label", "select", { onchange: () => this.applyLabel() });
    this.configuration.styles.forEach((style, index) => {
      this.labelMenu.add(new Option(index === 0 ? "none" : style.description, index - 1));
    });
    const limits = { min: -MAX_SIGNAL, max: MAX_SIGNAL, step: "any", required: true };
    this.signalInput = addField("signal", "input", { type: "number", ...limits, onchange: () => this.applySignal() });
    this.directionMenu = addField("direction", "select", { onchange: () => this.setDirection(this.directionMenu.value) });
    this.deleteButton = appendElement(row, "button", { textContent: "Delete", onclick: () => this.deleteSelection() });
  }

  updateView() {
    if (!this.selectedNode && !this.selectedLink) this.selection = [];
    if (!findNode(this.drawing, this.edgeSource)) this.edgeSource = null;
    this.updateCanvas();
    this.updateFields();
    for (const button of this.toolButtons) button.ariaPressed = button.textContent === this.tool;
    this.undoButton.disabled = this.undoStack.length === 0;
    this.redoButton.disabled = this.redoStack.length === 0;
    this.showHint(this.edgeSource === null ? this.hint : PENDING_EDGE_HINT);
  }

  updateCanvas() {
    const { drag, selection } = this;
    let { drawing } = this;
    let pendingEdge = null;
    if (drag?.hasMoved && this.tool === "Add edge") {
      pendingEdge = { start: findNode(drawing, drag.name), end: drag.point };
    } else if (drag?.hasMoved) {
      drawing = updateNode(drawing, drag.name, drag.point);
    } else if (this.edgeSource !== null && this.selectedNode) {
      pendingEdge = { start: findNode(drawing, this.edgeSource), end: this.selectedNode };
    }
    paintDrawing(this.svg, drawing, { styles: this.configuration.styles, selection, pendingEdge });
  }

  updateFields() {
    const node = this.selectedNode;
    const link = this.selectedLink;
    this.labelMenu.parentElement.hidden = Boolean(link) || this.labelMenu.length === 1;
    this.labelMenu.disabled = !node;
    this.labelMenu.value = node?.label ?? NO_LABEL;
    this.signalInput.parentElement.hidden = Boolean(link);
    this.signalInput.disabled = !node;
    this.signalInput.value = node ? Number((node.signal ?? 0).toPrecision(6)) : "";
    this.deleteButton.disabled = this.selection.length === 0;
    this.directionMenu.parentElement.hidden = !link;
    if (!link) return;
    const source = link.source.name;
    const target = link.target.name;
    const texts = [`${source} ↔ ${target}`, `${source} → ${target}`, `${target} → ${source}`];
    this.directionMenu.replaceChildren(...DIRECTIONS.map((direction, index) => new Option(texts[index], direction)));
    this.directionMenu.value = link.direction;
  }

  updateChallenges() {
    this.challengeList.replaceChildren();
    for (const { description, result, is_solved } of this.model.get("challenge_statuses")) {
      const card = appendElement(this.challengeList, "div", { className: is_solved ? "challenge solved" : "challenge" });
      appendElement(card, "div", { textContent: `Challenge: ${description}` });
      appendElement(card, "strong", { textContent: result });
    }
  }

  showHint(text) {
    this.hintLine.textContent = text;
  }

  sendDrawing(drawing) {
    this.model.set("drawing", drawing);
    this.model.save_changes();
  }

  commitEdit(drawing, selection = this.selection) {
    this.selection = selection;
    if (JSON.stringify(drawing) !== JSON.stringify(this.drawing)) {
      this.undoStack.push(this.drawing);
      this.redoStack = [];
      this.sendDrawing(drawing);
    }
    this.updateView();
  }

  restoreDrawing(fromStack, toStack) {
    if (fromStack.length === 0) return;
    this.drag = null;
    toStack.push(this.drawing);
    this.sendDrawing(fromStack.pop());
    this.svg.focus({ preventScroll: true }); // the button that was pressed may now be disabled
  }

  undoEdit() {
    this.restoreDrawing(this.undoStack, this.redoStack);
  }

  redoEdit() {
    this.restoreDrawing(this.redoStack, this.undoStack);
  }

  selectTool(tool) {
    this.tool = tool;
    this.hint = TOOL_HINTS[tool];
    this.edgeSource = null;
    this.drag = null;
    this.updateView();
  }

  selectNames(...names) {
    this.selection = names;
    this.updateView();
  }

  createNode(point) {
    const { max_nodes, original_names } = this.configuration;
    if (this.drawing.nodes.length >= max_nodes) {
      this.showHint(`The editor holds at most ${max_nodes} nodes.`);
      return;
    }
    const name = chooseNodeName(this.drawing, original_names);
    this.commitEdit(addNode(this.drawing, name, point), [name]);
  }

  // Starts an edge at the node `name`, or ends the unfinished edge there. An edge that exists is only selected.
  connectNode(name) {
    const source = this.edgeSource;
    this.edgeSource = source === null ? name : null;
    if (source === null || source === name) {
      this.selectNames(name);
    } else if (findLink(this.drawing, [source, name])) {
      this.selectNames(source, name);
    } else {
      const direction = this.configuration.is_directed ? "forward" : "both";
      this.commitEdit(setLink(this.drawing, source, name, direction), [source, name]);
    }
  }

  setDirection(direction) {
    const { source, target } = this.selectedLink;
    this.commitEdit(setLink(this.drawing, source.name, target.name, direction));
  }

  cycleDirection() {
    if (!this.selectedLink) return;
    const index = DIRECTIONS.indexOf(this.selectedLink.direction);
    this.setDirection(DIRECTIONS[(index + 1) % DIRECTIONS.length]);
  }

  updateSelectedNode(changes) {
    this.commitEdit(updateNode(this.drawing, this.selection[0], changes));
  }

  applyLabel() {
    this.updateSelectedNode({ label: Number(this.labelMenu.value) });
  }

  applySignal() {
    if (this.signalInput.validity.valid) {
      this.updateSelectedNode({ signal: this.signalInput.valueAsNumber });
      return;
    }
    this.updateFields();
    this.showHint(`The signal must be a number from −${MAX_SIGNAL} to ${MAX_SIGNAL}.`);
  }

  deleteSelection() {
    this.svg.focus({ preventScroll: true });
    this.drag = null;
    if (this.selectedLink) {
      this.setDirection(null);
    } else if (this.selectedNode && this.drawing.nodes.length === 1) {
      this.showHint("A graph needs at least one node.");
    } else if (this.selectedNode) {
      this.commitEdit(removeNode(this.drawing, this.selection[0]));
    }
  }

  clampToCanvas({ x, y }) {
    const { width, height } = this.configuration;
    const margin = getNodeRadius(this.drawing);
    return { x: clamp(x, margin, width - margin), y: clamp(y, margin, height - margin) };
  }

  getCanvasPoint(event) {
    return new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
  }

  findNodeAt(point) {
    const maxDistance = getNodeRadius(this.drawing) + NODE_HIT_MARGIN;
    return findMinimum(this.drawing.nodes, (node) => measureDistance(node, point), maxDistance);
  }

  handlePointerDown(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    this.svg.focus({ preventScroll: true, focusVisible: false }); // commits a typed signal before the selection changes
    this.hint = TOOL_HINTS[this.tool];
    const point = this.getCanvasPoint(event);
    const node = this.findNodeAt(point);
    if (node) {
      this.svg.setPointerCapture(event.pointerId);
      this.drag = { name: node.name, start: point, point, hasMoved: false };
      this.selectNames(node.name);
      return;
    }
    this.edgeSource = null;
    if (this.tool === "Add node") {
      this.createNode(this.clampToCanvas(point));
      return;
    }
    const link = findMinimum(listLinks(this.drawing), (item) => measureLinkDistance(point, item), LINK_HIT_DISTANCE);
    if (link) this.selectNames(link.source.name, link.target.name);
    else this.selectNames();
  }

  handlePointerMove(event) {
    const { drag } = this;
    if (!drag || !event.isPrimary) return;
    const point = this.getCanvasPoint(event);
    drag.point = this.clampToCanvas(point);
    drag.hasMoved ||= measureDistance(drag.start, point) > DRAG_THRESHOLD;
    this.updateCanvas();
  }

  handlePointerUp(event) {
    const { drag } = this;
    if (!drag || !event.isPrimary) return;
    this.drag = null;
    if (this.tool === "Add edge" && drag.hasMoved) {
      this.edgeSource = drag.name;
      this.connectNode(this.findNodeAt(drag.point)?.name ?? drag.name);
    } else if (drag.hasMoved) {
      this.updateSelectedNode(drag.point);
    } else if (this.tool === "Add edge" || this.edgeSource !== null) {
      this.connectNode(drag.name);
    }
  }

  handleArrow([dx, dy], movesNode) {
    const node = this.selectedNode;
    if (!node) {
      this.selectNames(this.selection.at(-1) ?? this.drawing.nodes[0].name);
    } else if (movesNode) {
      this.updateSelectedNode(this.clampToCanvas({ x: node.x + KEYBOARD_STEP * dx, y: node.y + KEYBOARD_STEP * dy }));
    } else {
      const nextNode = findNextNode(this.drawing, node, [dx, dy]) ?? node;
      this.selectNames(nextNode.name);
    }
  }

  selectByNumber(offset) {
    const { nodes } = this.drawing;
    const number = Math.max(nodes.indexOf(this.selectedNode), 0);
    this.selectNames(nodes.at((number + offset) % nodes.length).name);
  }

  // Returns the function that a key event triggers, or undefined.
  getKeyAction(event) {
    const key = event.key.toLowerCase();
    if (event.target === this.signalInput) return key === "enter" ? () => this.svg.focus() : undefined;
    if (event.ctrlKey || event.metaKey) {
      if (key === "y" || (key === "z" && event.shiftKey)) return () => this.redoEdit();
      return key === "z" ? () => this.undoEdit() : undefined;
    }
    if (event.target !== this.svg || event.altKey) return undefined;
    if (key in ARROW_VECTORS) return () => this.handleArrow(ARROW_VECTORS[key], event.shiftKey);
    const connectSelection = () => this.selectedNode && this.connectNode(this.selection[0]);
    const actions = {
      n: () => this.createNode(findFreePoint(this.drawing, this.configuration)),
      e: connectSelection,
      enter: event.shiftKey ? undefined : connectSelection,
      d: () => this.cycleDirection(),
      l: () => this.labelMenu.focus(),
      s: () => this.signalInput.select(),
      pagedown: () => this.selectByNumber(1),
      pageup: () => this.selectByNumber(-1),
      delete: () => this.deleteSelection(),
      backspace: () => this.deleteSelection(),
      escape: () => this.selectTool(this.tool),
    };
    return actions[key];
  }

  handleKey(event) {
    const action = this.getKeyAction(event);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.target === this.svg) this.hint = KEYBOARD_HINT;
    action();
  }
}

function renderEditor({ model, el: element }) {
  new EditorView(model, element);
  const updateTheme = () => applyTheme(element);
  const observer = new ResizeObserver(updateTheme); // the first call follows the insertion into the page
  observer.observe(element);
  onAppearanceChange(element, updateTheme);
  const stopTracking = trackKernel(model, element);
  return () => {
    observer.disconnect();
    stopTracking();
  };
}

export default { initialize: synchronizeSnapshots, render: renderEditor };
