// Zoom and pan: the map between the video's pixels and the stage's.

import { byId, clamp } from "./dom.js";
import { state, update } from "./state.js";

const MOST_SCALE = 32;
const stage = byId("picture");

const fitScale = ([width, height]) => Math.min(stage.clientWidth / width, stage.clientHeight / height);

/** A video pixel at x lies at `left + x * scale` on the stage. */
export function placement() {
  const size = state.picture.size;
  const scale = state.view?.scale ?? fitScale(size);
  const [x, y] = state.view?.centre ?? size.map((side) => side / 2);
  return { scale, left: stage.clientWidth / 2 - x * scale, top: stage.clientHeight / 2 - y * scale };
}

export function toStage([x, y, w, h]) {
  const { scale, left, top } = placement();
  return [left + x * scale, top + y * scale, w * scale, h * scale];
}

export function toVideo([x, y]) {
  const { scale, left, top } = placement();
  return [(x - left) / scale, (y - top) / scale];
}

const middle = () => [stage.clientWidth / 2, stage.clientHeight / 2];

/** Put a point of the video under a point of the stage. */
export function pin(videoPoint, stagePoint = middle(), scale = placement().scale) {
  const size = state.picture.size;
  if (scale <= fitScale(size) * 1.001) return update({ view: null });
  const centre = middle().map((half, axis) => {
    const margin = Math.min((0.8 * half) / scale, size[axis] / 2);
    return clamp(videoPoint[axis] + (half - stagePoint[axis]) / scale, margin, size[axis] - margin);
  });
  update({ view: { scale, centre } });
}

export function zoomBy(factor, stagePoint = middle()) {
  pin(toVideo(stagePoint), stagePoint, Math.min(placement().scale * factor, MOST_SCALE));
}

const centreOf = ([x, y, w, h]) => [x + w / 2, y + h / 2];

export function zoomTo(box) {
  const scale = Math.min(stage.clientHeight / 7 / Math.max(box[2], box[3]), MOST_SCALE);
  pin(centreOf(box), middle(), Math.max(scale, 1.5 * fitScale(state.picture.size)));
}

/** When zoomed in, pan to a box that is about to leave the stage. */
export function keepInView(box) {
  const isNearEdge = centreOf(toStage(box)).some((at, axis) => Math.abs(at / middle()[axis] - 1) > 0.75);
  if (state.view && isNearEdge) pin(centreOf(box));
}

/** How many pixels wide a picture must be to look sharp. Steps keep a zoom from fetching at every notch. */
export function neededWidth() {
  const width = state.picture ? state.picture.size[0] * placement().scale : stage.clientWidth;
  return clamp(Math.ceil((width * devicePixelRatio) / 320) * 320, 320, 16384);
}
