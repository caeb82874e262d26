// The browser side of widget.LiveWidget: tracks whether its kernel is alive, and keeps its snapshot up to date.

const SNAPSHOT_DELAY_MS = 500; // rendering a still image would delay the next redraw, so it waits for a pause
const INPUT_EVENTS = ["pointermove", "pointerdown", "keydown"];
const STATUSES_WITHOUT_STATE = ["starting", "restarting", "autorestarting", "terminating", "dead"];

// Marks the view `element` as live until its kernel restarts or shuts down. Returns a cleanup function.
function trackKernel(model, element) {
  const { kernel } = model.widget_manager;
  const widgetId = model.get("widget_id");
  const counts = getLiveViewCounts();

  function setLive(isLive) {
    if (isLive === element.hasAttribute("data-live")) return;
    element.toggleAttribute("data-live", isLive);
    counts.set(widgetId, (counts.get(widgetId) ?? 0) + (isLive ? 1 : -1));
    if (!isLive && document.fullscreenElement?.contains(element)) document.exitFullscreen();
    dispatchToAll(".gnnlab-snapshot", LIVENESS_EVENT);
  }

  function handleKernelChange() {
    if (kernel.isDisposed || STATUSES_WITHOUT_STATE.includes(kernel.status)) setLive(false);
  }

  // A widget that is restored from a notebook's metadata has no connection from the start.
  setLive(!element.classList.contains("jupyter-widgets-disconnected"));
  const signals = [kernel?.statusChanged, kernel?.disposed].filter(Boolean);
  for (const signal of signals) signal.connect(handleKernelChange);
  return () => {
    for (const signal of signals) signal.disconnect(handleKernelChange);
    setLive(false);
  };
}

// Returns the outputs of the notebook that are outdated snapshots of `model`. Only JupyterLab exposes its cells.
function findOutdatedSnapshots(model) {
  const cells = model.widget_manager.context?.model?.cells ?? [];
  const idAttribute = `data-widget="${model.get("widget_id")}"`;
  const revisionAttribute = `data-revision="${model.get("revision")}"`;
  const snapshots = [];
  for (const { outputs } of cells) {
    for (let index = 0; index < outputs?.length; index++) {
      const html = String(outputs.get(index).data["text/html"]);
      const openingTag = html.slice(0, html.indexOf(">"));
      if (openingTag.includes(idAttribute) && !openingTag.includes(revisionAttribute)) snapshots.push({ outputs, index });
    }
  }
  return snapshots;
}

// Writes to the notebook's model, because JupyterLab forgets the display ids of outputs when the page reloads.
function synchronizeSnapshots({ model }) {
  let timer = null;

  function requestSnapshot() {
    timer = null;
    if (findOutdatedSnapshots(model).length) model.send({ type: "snapshot" });
  }

  function scheduleRequest() {
    clearTimeout(timer);
    timer = setTimeout(requestSnapshot, SNAPSHOT_DELAY_MS);
  }

  // Input in a figure usually precedes another redraw.
  function postponeRequest(event) {
    if (timer !== null && event.target.closest?.(".gnnlab-container")) scheduleRequest();
  }

  for (const type of INPUT_EVENTS) document.addEventListener(type, postponeRequest, { capture: true });
  model.on("change:revision", scheduleRequest);
  model.on("msg:custom", ({ bundle }) => {
    for (const { outputs, index } of findOutdatedSnapshots(model)) {
      outputs.set(index, { output_type: "display_data", data: bundle, metadata: {} });
    }
  });
  if (model.get("revision") > 1) scheduleRequest();
  return () => {
    clearTimeout(timer);
    for (const type of INPUT_EVENTS) document.removeEventListener(type, postponeRequest, { capture: true });
  };
}
