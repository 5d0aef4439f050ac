// The pointer on the picture: draw, move and resize boxes; select; zoom and pan.

import { byId, clamp } from "./dom.js";
import { rowAt } from "./rows.js";
import { selectedBox } from "./stage.js";
import { state, update } from "./state.js";
import { pin, toStage, toVideo, zoomBy } from "./viewport.js";

const GRIP = 8; // stage pixels outside a box that still take hold of its edge
const LEAST_DRAG = 3; // stage pixels; less is a click
const canvas = byId("picture");

const pointOf = (event) => {
  const { left, top } = canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
};

/** For each axis -1, 0 or 1: the near edge, the inside or the far edge. Null away from the box. */
function gripOn(box, point) {
  const shown = toStage(box);
  const grip = point.map((at, axis) => {
    const [near, length] = [shown[axis], shown[axis + 2]];
    const inset = Math.min(4, length / 6);
    if (at < near - GRIP || at > near + length + GRIP) return null;
    return at < near + inset ? -1 : at > near + length - inset ? 1 : 0;
  });
  return grip.includes(null) ? null : grip;
}

const ownGrip = (point) => (!state.adding && selectedBox() ? gripOn(selectedBox(), point) : null);

function targetAt(point) {
  return state.targets.findLast((target) => {
    const box = rowAt(target, state.picture.index)?.box;
    return box && gripOn(box, point);
  });
}

function cursorAt(point) {
  const grip = ownGrip(point);
  if (!grip) return "";
  const [x, y] = grip;
  return x && y ? (x === y ? "nwse-resize" : "nesw-resize") : x ? "ew-resize" : y ? "ns-resize" : "move";
}

/** `box` after its gripped edges, or all of it, went from one point of the video to another. */
function dragged(box, grip, from, to) {
  const isMove = !grip[0] && !grip[1];
  const [[x, w], [y, h]] = state.picture.size.map((side, axis) => {
    const shift = to[axis] - from[axis];
    const edges = [
      box[axis] + (isMove || grip[axis] < 0 ? shift : 0),
      box[axis] + box[axis + 2] + (isMove || grip[axis] > 0 ? shift : 0),
    ];
    const [near, far] = edges.map((edge) => clamp(edge, 0, side)).sort((a, b) => a - b);
    return [near, far - near];
  });
  return [x, y, w, h].map((value) => Math.round(value * 10) / 10);
}

let drag = null;

export function cancelDrag() {
  drag = null;
  update({ held: false, draft: null, adding: false });
}

function beginBox(point, { hold, place, startsTarget }) {
  update({ held: true });
  hold?.();
  const [from, grip] = [toVideo(point), ownGrip(point)];
  const target = grip || !startsTarget() ? state.selected : null;
  const box = grip ? selectedBox() : [...from, 0, 0];
  let isDrag = false;
  return {
    move(to) {
      isDrag ||= Math.hypot(to[0] - point[0], to[1] - point[1]) >= LEAST_DRAG;
      if (isDrag)
        update({ draft: { frame: state.picture.index, target, box: dragged(box, grip ?? [1, 1], from, toVideo(to)) } });
    },
    async end() {
      const draft = state.draft;
      if (!isDrag) return update({ held: false, selected: targetAt(point)?.id ?? state.selected });
      try {
        await place(draft);
      } finally {
        if (!drag) update({ held: false, draft: null });
      }
    },
  };
}

function beginPan(point) {
  const held = toVideo(point);
  return { move: (to) => pin(held, to), end() {} };
}

/** `hold()` is told of a new drag, `startsTarget()` says whether a new box is a new target, `place(draft)` saves it. */
export function startGestures(handlers) {
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onpointerdown = (event) => {
    if (!state.picture) return;
    canvas.setPointerCapture(event.pointerId);
    drag = event.button || event.shiftKey ? beginPan(pointOf(event)) : beginBox(pointOf(event), handlers);
  };
  canvas.onpointermove = (event) => {
    if (drag) drag.move(pointOf(event));
    else if (state.picture) canvas.style.cursor = cursorAt(pointOf(event));
  };
  canvas.onpointerup = () => {
    drag?.end();
    drag = null;
  };
  canvas.onpointercancel = cancelDrag;
  canvas.onwheel = (event) => {
    event.preventDefault();
    if (state.picture)
      zoomBy(Math.exp(-clamp(event.deltaY * (event.ctrlKey ? 4 : 1), -150, 150) / 400), pointOf(event));
  };
}
