// One table of actions gives the keys, the buttons' tips and the help panel.

import { byId, make } from "./dom.js";

const GROUPS = {
  Move: {
    play: ["Play or pause", "Space"],
    stepBack: ["One frame back", "←"],
    stepOn: ["One frame on", "→"],
    leapBack: ["One second back", "Shift ←"],
    leapOn: ["One second on", "Shift →"],
    start: ["First frame", "Home"],
    end: ["Last frame", "End"],
  },
  Look: {
    zoomIn: ["Zoom in", "+", "="],
    zoomOut: ["Zoom out", "-"],
    fit: ["Fit the picture", "0"],
    zoomToTarget: ["Zoom to the target", "Z"],
    insight: ["What the tracker sees", "I"],
    help: ["Keys and mouse", "?"],
  },
  Track: {
    add: ["Add a target", "A"],
    rename: ["Name the target", "R"],
    selectNext: ["Select the next target", "S"],
    forward: ["Track forward", "F"],
    backward: ["Track backward", "B"],
    both: ["Track both ways", "T"],
    stop: ["Stop, or cancel", "Esc"],
    export: ["Export", "E"],
  },
  Correct: {
    nextDoubt: ["Next doubtful stretch", "N"],
    previousDoubt: ["Previous doubtful stretch", "Shift N"],
    absent: ["Absent here: search on from the next frame", "X"],
    gone: ["Gone from here until your next box", "Shift X"],
    unmark: ["Remove this frame's correction", "Delete", "Backspace"],
    undo: ["Undo", "Ctrl Z"],
    redo: ["Redo", "Ctrl Shift Z", "Ctrl Y"],
  },
};
const MOUSE = [
  ["Draw a box, or move or resize one", "Drag"],
  ["Pan", "Shift drag", "Right drag"],
  ["Zoom the picture or the timeline", "Wheel"],
];
const ACTIONS = Object.assign({}, ...Object.values(GROUPS));
const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

function chord({ key, ctrlKey, metaKey, shiftKey }) {
  const name = KEY_NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  const isSymbol = key.length === 1 && !/[a-z ]/i.test(key); // which symbols need Shift depends on the keyboard
  return [(ctrlKey || metaKey) && "Ctrl", shiftKey && !isSymbol && "Shift", name].filter(Boolean).join(" ");
}

function fillHelp(handlers) {
  const usable = (group) =>
    Object.keys(group)
      .filter((name) => name in handlers)
      .map((name) => group[name]);
  const offered = Object.keys(handlers).length > 1 ? usable : Object.values;
  const groups = [...Object.entries(GROUPS).map(([title, group]) => [title, offered(group)]), ["Mouse", MOUSE]];
  const line = ([text, key]) => make("p", { className: "heading" }, text, make("kbd", {}, key));
  const sections = groups
    .filter(([, lines]) => lines.length)
    .map(([title, lines]) => make("section", {}, make("h2", {}, title), ...lines.map(line)));
  byId("shortcuts").replaceChildren(...sections);
}

/** `handlers` holds a function for each action that this view offers. */
export function startKeys(handlers) {
  handlers = { ...handlers, help: () => byId("help-dialog").showModal() };
  fillHelp(handlers);
  for (const button of document.querySelectorAll("[data-action]")) {
    const [text, key] = ACTIONS[button.dataset.action];
    button.title = `${text} (${key})`;
    if (button.classList.contains("icon")) button.ariaLabel = text;
    button.onclick = (event) => {
      if (event.detail) button.blur(); // after a click, Space plays and does not press the button again
      handlers[button.dataset.action]?.();
    };
  }
  document.onkeydown = (event) => {
    const isTyping = event.target.matches('[type="text"], [type="number"]');
    const isPressing = event.key === " " && event.target.matches("button, input");
    if (isTyping || isPressing || event.altKey || document.querySelector("dialog[open]")) return;
    const name = Object.keys(handlers).find((action) => ACTIONS[action].slice(1).includes(chord(event)));
    if (!name) return;
    event.preventDefault();
    handlers[name]();
  };
}
