const all = (selector) => [...document.querySelectorAll(selector)];
const sequenceRows = all("#by-sequence tbody tr");

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const cell = (row) => row.cells[heading.cellIndex];
  const isNumeric = "value" in cell(body.rows[0]).dataset;
  const isDescending = heading.ariaSort ? heading.ariaSort === "ascending" : isNumeric;
  const compare = isNumeric
    ? (a, b) => cell(a).dataset.value - cell(b).dataset.value
    : (a, b) => cell(a).textContent.localeCompare(cell(b).textContent, "en", { numeric: true });
  body.append(...[...body.rows].sort((a, b) => (isDescending ? compare(b, a) : compare(a, b))));
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = isDescending ? "descending" : "ascending";
}

function path(attributes) {
  const element = document.createElementNS(document.querySelector("svg").namespaceURI, "path");
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function showTimeline(row) {
  const lines = timelines.overlaps.map((each) => [...atob(each[row.dataset.number])].map((byte) => byte.charCodeAt(0)));
  const step = 1000 / lines[0].length;
  const isAbsent = (level) => level === timelines.absent;
  const gaps = lines[0].map((level, n) => (isAbsent(level) ? `M${n * step} 0h${step}v100h${-step}z` : ""));
  const curves = lines.map((levels, tracker) => {
    const point = (level, n) => `${n && !isAbsent(levels[n - 1]) ? "L" : "M"}${(n + 0.5) * step} ${100 - level}`;
    const d = levels.map((level, n) => (isAbsent(level) ? "" : point(level, n))).join("");
    return path({ d, stroke: timelines.colours[tracker] });
  });
  document.querySelector("#timeline svg").replaceChildren(path({ d: gaps.join(""), class: "absent" }), ...curves);
  document.querySelector("#timeline h3").textContent = row.querySelector("button").textContent;
  document.querySelector("#last-frame").textContent = row.cells[1].dataset.value - 1;
  for (const other of sequenceRows) other.classList.toggle("chosen", other === row);
}

for (const heading of all("thead th")) heading.onclick = () => sortBy(heading);
for (const row of sequenceRows) row.onclick = () => showTimeline(row);
for (const select of all(".measure")) {
  select.onchange = () => {
    document.body.dataset.measure = select.value;
    for (const other of all(".measure")) other.value = select.value;
  };
}
document.querySelector("#find").oninput = ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  for (const row of sequenceRows) row.hidden = !`${row.cells[0].textContent} ${row.title}`.toLowerCase().includes(wanted);
};
showTimeline(sequenceRows[timelines.first]);
