// The segments, the selection and the history of edits. A segment never changes: an edit replaces it.

/** Segments this close together share a boundary. */
const TOUCHING = 0.001;
const inTimeOrder = (a, b) => a.start - b.start || a.end - b.end;

const store = {
  fills: new Map(data.classes),
  segments: [],
  /** Overlapping segments lie in separate lanes, so that each lane is a simple sequence. */
  lanes: [],
  selected: null,
  /** While a drag shows an edit that is not yet in the history, nothing else may edit or select. */
  dragging: false,
  done: [],
  undone: [],
  lastDownloaded: undefined,

  load() {
    const laneEnds = [];
    const loaded = data.segments.map(([start, end, number, confidence]) => {
      return { start, end, confidence, label: data.classes[number][0] };
    });
    for (const segment of loaded.sort(inTimeOrder)) {
      const free = laneEnds.findIndex((end) => end <= segment.start + TOUCHING);
      segment.lane = free < 0 ? laneEnds.length : free;
      laneEnds[segment.lane] = segment.end;
    }
    this.lanes = Array.from({ length: Math.max(1, laneEnds.length) });
    this.replace([], loaded);
    this.select(this.at(0));
  },

  replace(removed, added) {
    this.segments = this.segments.filter((segment) => !removed.includes(segment)).concat(added).sort(inTimeOrder);
    this.lanes = this.lanes.map(() => []);
    for (const segment of this.segments) this.lanes[segment.lane].push(segment);
    changed("segments");
  },

  select(segment) {
    if (this.selected === (segment ?? null)) return;
    this.selected = segment ?? null;
    changed("selection");
  },

  /** The segment at `time`, in `lane` if there is one there. */
  at(time, lane = 0) {
    for (const segments of [this.lanes[lane], ...this.lanes]) {
      const found = segmentAt(segments, time);
      if (found) return found;
    }
    return null;
  },

  /** The segment before (-1) or after (1) `segment` in its lane. */
  neighbour(segment, direction) {
    const lane = this.lanes[segment.lane];
    return lane[lane.indexOf(segment) + direction];
  },

  /** `added[0]` becomes the selection, as `removed[0]` does on undoing. */
  commit(edit) {
    this.done.push(edit);
    this.undone = [];
    this.show(edit.removed, edit.added, edit.summary);
  },

  undo() {
    const edit = this.done.pop();
    this.undone.push(edit);
    this.show(edit.added, edit.removed, `Undone: ${edit.summary}`);
  },

  redo() {
    const edit = this.undone.pop();
    this.done.push(edit);
    this.show(edit.removed, edit.added, `Redone: ${edit.summary}`);
  },

  show(removed, added, message) {
    this.replace(removed, added);
    this.select(added[0]);
    announce(message);
  },

  get unsaved() {
    return this.done.at(-1) !== this.lastDownloaded;
  },

  addClass(label) {
    if (this.fills.has(label)) return;
    const used = new Set(this.fills.values());
    const spare = data.spareFills;
    this.fills.set(label, spare.find((fill) => !used.has(fill)) ?? spare[this.fills.size % spare.length]);
  },
};

function segmentAt(lane, time) {
  const segment = lane[firstIndex(lane, ({ end }) => end > time)];
  return segment?.start <= time ? segment : undefined;
}

store.load();

/** A label file may run on past the recording, and none of it may be out of reach. */
const DURATION = store.segments.reduce((latest, { end }) => Math.max(latest, end), data.seconds);
