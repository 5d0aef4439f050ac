// Reading a target's results. A stretch starts at a mark and holds a row for each `step` away from it, up to `room`.

const SURE = 0.5; // a score below this is doubtful
const SAME_DOUBT = 10; // frames: doubts this close together are reviewed as one

const isAbsence = ({ kind }, offset) => kind === "gone" || (kind === "absent" && offset === 0);

export const rowCount = (stretch) => Math.min(stretch.rows.length, stretch.room);

/** tracking, doubtful, occluded, lost or absent. */
export function verdict(stretch, offset) {
  if (isAbsence(stretch, offset) || !stretch.rows[offset]) return "absent"; // a damaged frame has no row
  const [, , , , score, state] = stretch.rows[offset];
  return state === "tracking" && score < SURE ? "doubtful" : state;
}

export const markAt = (target, frame) => target.stretches.find((stretch) => stretch.frame === frame);

export function rowAt(target, frame) {
  for (const stretch of target.stretches) {
    const offset = (frame - stretch.frame) * stretch.step;
    if (offset < 0 || offset >= stretch.room) continue;
    if (isAbsence(stretch, offset)) return { verdict: "absent" };
    const row = stretch.rows[offset];
    if (row) return { box: row.slice(0, 4), score: row[4], verdict: verdict(stretch, offset) };
  }
  const mark = markAt(target, frame);
  return mark ? { box: mark.box, score: 1, verdict: "tracking" } : null;
}

/** The frame at which the tracker began to doubt, for each doubtful stretch, in order. */
export function doubts(target) {
  const frames = [];
  for (const stretch of target.stretches) {
    let latest = stretch.kind === "absent" ? 0 : -Infinity; // the user has already reviewed an absence
    for (let offset = 1; offset < rowCount(stretch); offset++) {
      if (verdict(stretch, offset) === "tracking") continue;
      if (offset - latest > SAME_DOUBT) frames.push(stretch.frame + offset * stretch.step);
      latest = offset;
    }
  }
  return frames.sort((a, b) => a - b);
}
