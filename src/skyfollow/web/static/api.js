// Calls to the server. Each carries a header that no other site can send, with the token if there is one.

export const address = new URLSearchParams(location.hash.slice(1));
if (address.has("token")) {
  localStorage.setItem("token", address.get("token")); // unlike a cookie, it never goes to another port
  address.delete("token");
  history.replaceState(null, "", `#${address}`);
}
const headers = { "X-Skyfollow": localStorage.getItem("token") ?? "page" };
const UNREACHABLE = "The skyfollow server does not answer. Start it again, and this page carries on.";

export async function call(path, { query = {}, body } = {}) {
  const search = new URLSearchParams([
    ...address.getAll("video").map((name) => ["video", name]),
    ...Object.entries(query),
  ]);
  const request = body
    ? { method: "POST", headers: { ...headers, "Content-Type": "application/json" }, body: JSON.stringify(body) }
    : { headers };
  const response = await fetch(`api/${path}?${search}`, request).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.detail ?? "The server failed. Its terminal says why.");
}

export const ask = async (path, options) => (await call(path, options)).json();

/** A frame's pixels with what the server says about them, or null where it has none to give. */
export async function fetchPicture(path, query) {
  const response = await call(path, { query });
  if (response.status === 204) return null;
  return { ...JSON.parse(response.headers.get("X-Picture")), bitmap: await createImageBitmap(await response.blob()) };
}

/** fetch() cannot report an upload's progress. */
export function upload(file, onProgress) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("PUT", `api/library?${new URLSearchParams({ name: file.name })}`);
    request.setRequestHeader(...Object.entries(headers)[0]);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () =>
      reject(new Error(`${file.name} could not be sent. Is it a file, and is the server running?`));
    request.onload = () =>
      request.status === 200 ? resolve(request.response) : reject(new Error(request.response?.detail));
    request.send(file);
  });
}
