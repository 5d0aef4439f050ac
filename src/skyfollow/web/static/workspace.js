// What a recording and a live stream share: the picture, its gestures, the targets and the keys for looking.

import { byId } from "./dom.js";
import { startGestures } from "./gestures.js";
import { startInsight, toggleInsight } from "./insight.js";
import { startKeys } from "./keys.js";
import { selectedBox, startStage } from "./stage.js";
import { state, update } from "./state.js";
import { selectNext, startTargets } from "./targets.js";
import { zoomBy, zoomTo } from "./viewport.js";

export function startWorkspace({ view, title, gestures, change, actions }) {
  document.body.dataset.view = view;
  document.title = `${title} · skyfollow`;
  byId("title").textContent = title;
  byId("workspace").hidden = false;
  startStage();
  startGestures(gestures);
  startTargets(change);
  startInsight();
  const looking = {
    zoomIn: () => zoomBy(1.5),
    zoomOut: () => zoomBy(1 / 1.5),
    fit: () => update({ view: null }),
    zoomToTarget: () => selectedBox() && zoomTo(selectedBox()),
    insight: toggleInsight,
    selectNext,
  };
  const oncePictured = ([name, action]) => [name, () => state.picture && action()];
  startKeys(Object.fromEntries(Object.entries({ ...looking, ...actions }).map(oncePictured)));
}

export function showHint(text) {
  Object.assign(byId("hint"), { hidden: !text, textContent: text });
}
