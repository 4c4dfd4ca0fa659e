// What a person can do to the segments, and the label file that results.

/** No edit makes a segment shorter than this. */
const SHORTEST = 0.02;
const toMilliseconds = (time) => Math.round(time * 1000) / 1000;

/** The edit that moves the "start" or "end" of `segment`, along with a neighbour that touches it. */
function boundaryEdit(segment, side, wanted) {
  const [direction, otherSide] = side === "start" ? [-1, "end"] : [1, "start"];
  const neighbour = store.neighbour(segment, direction);
  const shared = neighbour && Math.abs(neighbour[otherSide] - segment[side]) <= TOUCHING;
  const inner = segment[otherSide] + direction * SHORTEST;
  const edge = side === "start" ? 0 : DURATION;
  const outer = shared ? neighbour[side] - direction * SHORTEST : (neighbour?.[otherSide] ?? edge);
  const [low, high] = side === "start" ? [outer, inner] : [inner, outer];
  const time = clamp(toMilliseconds(wanted), Math.min(low, segment[side]), Math.max(high, segment[side]));
  if (time === segment[side]) return null;
  return {
    summary: `Moved a boundary to ${clockTime(time, 2)}`,
    removed: shared ? [segment, neighbour] : [segment],
    added: [{ ...segment, [side]: time }, ...(shared ? [{ ...neighbour, [otherSide]: time }] : [])],
  };
}

function moveBoundary(side, time) {
  const edit = boundaryEdit(store.selected, side, time);
  if (edit) store.commit(edit);
  else announce("That boundary can go no further");
}

function split() {
  const [segment, time] = [store.selected, toMilliseconds(player.time)];
  if (time < segment.start + SHORTEST || time > segment.end - SHORTEST) {
    return announce("To split a segment, first put the playhead inside it");
  }
  const added = [{ ...segment, start: time }, { ...segment, end: time }];
  store.commit({ summary: `Split at ${clockTime(time, 2)}`, removed: [segment], added });
}

/** The selected segment takes over its neighbour, and any gap between the two. */
function merge(direction) {
  const [segment, other] = [store.selected, store.neighbour(store.selected, direction)];
  const [start, end] = [Math.min(segment.start, other.start), Math.max(segment.end, other.end)];
  const added = [{ ...segment, start, end, confidence: null, edited: true }];
  store.commit({ summary: `Merged into one segment of ${segment.label}`, removed: [segment, other], added });
}

/** Label the selected segment or, with none selected, the gap at the playhead. */
function relabel(label) {
  const segment = store.selected ?? gapAt(player.time);
  if (!segment) return announce("First select a segment");
  if (segment.label === label) return;
  store.addClass(label);
  store.commit({
    summary: `Labelled ${clockTime(segment.start)} to ${clockTime(segment.end)} as ${label}`,
    removed: store.selected ? [segment] : [],
    added: [{ ...segment, label, confidence: null, edited: true }],
  });
}

function gapAt(time) {
  const gap = { start: 0, end: DURATION, lane: 0 };
  for (const { start, end } of store.segments) {
    if (end <= time) gap.start = Math.max(gap.start, end);
    else gap.end = Math.min(gap.end, start);
  }
  return gap.end > gap.start && gap.end >= time ? gap : null;
}

function unlabel() {
  const { start, end } = store.selected;
  const summary = `Left ${clockTime(start)} to ${clockTime(end)} unlabelled`;
  store.commit({ summary, removed: [store.selected], added: [] });
}

/** Audacity's format, in which a label can hold no tab or line break. */
function download() {
  const lines = store.segments.map(({ start, end, label }) => {
    return `${start.toFixed(6)}\t${end.toFixed(6)}\t${label.replace(/[\t\r\n]/g, " ")}\n`;
  });
  const href = URL.createObjectURL(new Blob(lines, { type: "text/plain" }));
  setAttributes(element("a", ""), { href, download: data.download }).click();
  store.lastDownloaded = store.done.at(-1);
  announce(`Downloaded ${data.download}. Put it beside the recording to train on it, or give it to cut with --labels.`);
  changed("segments");
}

addEventListener("beforeunload", (event) => {
  if (store.unsaved) event.preventDefault();
});
