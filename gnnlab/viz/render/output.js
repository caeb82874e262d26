// The entry point of an HTML output: replaces each still image with a player.

// Keeps the still image if the scene cannot be decoded or painted. A snapshot is empty while its widget is live.
function mountOutput(element) {
  const container = getContainer(element);
  const payload = element.dataset.scene;
  const stillImage = element.querySelector("img");
  const view = new SceneView(element);
  delete element.dataset.scene;
  let wasLive = null;

  async function updateOutput() {
    const isLive = getLiveViewCounts().get(container.dataset.widget) > 0;
    if (isLive === wasLive) return;
    wasLive = isLive;
    container.hidden = isLive;
    if (isLive) {
      view.showContent();
      return;
    }
    try {
      await view.showScene(payload);
    } catch (error) {
      view.showContent(stillImage);
      throw error;
    }
  }

  container.addEventListener(LIVENESS_EVENT, updateOutput);
  container.addEventListener("pointerenter", updateOutput); // in case it was detached during the event
  updateOutput();
}

document.querySelectorAll(".gnnlab-container > [data-scene]").forEach(mountOutput);
