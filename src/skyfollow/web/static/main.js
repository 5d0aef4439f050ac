// Chooses the view from the address. Every other address is a fresh page, so no view needs tearing down.

import { address, ask } from "./api.js";
import { notify } from "./dom.js";
import { startKeys } from "./keys.js";
import { acceptDrops, linkTo, showLibrary } from "./library.js";
import { openStream } from "./live.js";
import { openRecording } from "./recording.js";

addEventListener("hashchange", () => location.reload());
addEventListener("unhandledrejection", (event) => {
  notify(event.reason.message, true);
  if (event.reason.name === "Error") event.preventDefault(); // ours are plain; any other kind is a bug for the console
});

async function openLibrary() {
  startKeys({});
  const library = await ask("library");
  if (library.stream) return openStream(library.stream);
  if (library.given.length && !address.size) return location.replace(linkTo(library.given));
  showLibrary(library);
}

acceptDrops();
if (!address.has("video")) openLibrary();
else {
  openRecording().catch(async (error) => {
    await openLibrary();
    throw error;
  });
}
