// Choosing a video: from the folder, or by dropping files anywhere on the page.

import { upload } from "./api.js";
import { byId, make, notify } from "./dom.js";

export const linkTo = (names) => `#${new URLSearchParams(names.map((name) => ["video", name]))}`;
const ticked = () => [...document.querySelectorAll("#videos :checked")].map((box) => box.value);

function sizeText(bytes) {
  if (bytes === null) return "images";
  return bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.ceil(bytes / 1e6)} MB`;
}

function makeItem({ name, bytes, started }) {
  const tick = make("input", {
    type: "checkbox",
    value: name,
    title: "Tick the parts of one flight to open them as one video",
  });
  tick.onchange = () => (byId("open-together").hidden = ticked().length < 2);
  const parts = { name, started: started ? "in progress" : "", quiet: sizeText(bytes) };
  const spans = Object.entries(parts).map(([className, text]) => make("span", { className }, text));
  return make("li", {}, tick, make("a", { href: linkTo([name]) }, ...spans));
}

export function showLibrary({ folder, videos, note }) {
  document.body.dataset.view = "library";
  byId("title").textContent = "";
  byId("library").hidden = false;
  byId("folder").textContent = videos.length ? `Or open one from ${folder}` : "";
  byId("videos").replaceChildren(...videos.map(makeItem));
  byId("library-note").textContent = videos.length ? note : `There are no videos in ${folder} yet.`;
  byId("open-together").onclick = () => (location.hash = linkTo(ticked()));
}

async function receive(files) {
  if (document.body.dataset.view === "live")
    return notify("This page shows a live source. To open a file, run skyfollow ui on its folder.", true);
  const names = [];
  try {
    for (const file of [...files].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))) {
      const report = (share) => notify(`Copying ${file.name}: ${Math.floor(share * 100)}%`);
      names.push((await upload(file, report)).name);
    }
  } finally {
    byId("chooser").value = "";
  }
  if (names.length) location.hash = linkTo(names);
}

export function acceptDrops() {
  byId("chooser").onchange = ({ target }) => receive(target.files);
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") receive(event.dataTransfer.files);
    });
  }
}
