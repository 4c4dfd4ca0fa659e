// Mouse, pen and touch on the waveform and the overview.

/** A press that moves fewer pixels than this is a click. */
const DRAG_PIXELS = 3;

function placeOf(event) {
  const box = $("stage").getBoundingClientRect();
  const [x, y] = [event.clientX - box.left, event.clientY - box.top];
  const lane = Math.floor((y - RULER_HEIGHT) / laneHeight());
  const onLane = lane in store.lanes;
  return { x, y, time: viewport.time(x), lane: onLane ? lane : (store.selected?.lane ?? 0) };
}

/** The boundary within reach, if its segment is wide enough that it can have been aimed at. */
function boundaryNear(event) {
  const { x, y, time, lane } = placeOf(event);
  if (y < RULER_HEIGHT) return null;
  const segments = store.lanes[lane];
  const next = firstIndex(segments, ({ end }) => end > time);
  let [nearest, reach] = [null, event.pointerType === "touch" ? 14 : 6];
  for (const segment of [store.selected, segments[next], segments[next - 1]]) {
    if (segment?.lane !== lane || viewport.x(segment.end) - viewport.x(segment.start) < WORKABLE_WIDTH) continue;
    for (const side of ["start", "end"]) {
      const distance = Math.abs(viewport.x(segment[side]) - x);
      if (distance < reach) [nearest, reach] = [{ segment, side }, distance];
    }
  }
  return nearest;
}

/** Follow one press on `node`: `move` gets the pixels dragged, and `end` whether the press was completed. */
function track(node, press, { move, end, click }) {
  const listening = new AbortController();
  const options = { signal: listening.signal };
  let dragged = false;
  node.setPointerCapture(press.pointerId);
  node.addEventListener("pointermove", ({ clientX }) => {
    dragged ||= Math.abs(clientX - press.clientX) >= DRAG_PIXELS;
    if (dragged) move(clientX - press.clientX);
  }, options);
  for (const type of ["pointerup", "pointercancel"]) {
    node.addEventListener(type, () => {
      listening.abort();
      if (dragged) end?.(type === "pointerup");
      else if (type === "pointerup") click?.();
    }, options);
  }
}

/** The boundary moves with the pointer, and the whole drag is one step to undo. */
function boundaryDrag({ segment, side }) {
  let edit = null;
  const takeBack = () => edit && store.show(edit.added, edit.removed, "");
  return {
    move(pixels) {
      store.dragging = true;
      takeBack();
      edit = boundaryEdit(segment, side, viewport.time(viewport.x(segment[side]) + pixels));
      if (edit) store.show(edit.removed, edit.added, edit.summary);
    },
    end(completed) {
      store.dragging = false;
      takeBack();
      if (edit && completed) store.commit(edit);
    },
  };
}

function panDrag() {
  const from = viewport.start;
  return { move: (pixels) => viewport.moveTo(from - (pixels / viewport.width) * viewport.span) };
}

$("stage").addEventListener("pointerdown", (event) => {
  if (event.button || !event.isPrimary) return;
  const [{ time, lane }, boundary] = [placeOf(event), boundaryNear(event)];
  const click = () => player.seek(time, store.at(time, lane));
  track($("stage"), event, { ...(boundary ? boundaryDrag(boundary) : panDrag()), click });
});

$("stage").addEventListener("pointermove", (event) => {
  if (event.buttons) return;
  const { time, lane } = placeOf(event);
  $("stage").style.cursor = boundaryNear(event) ? "col-resize" : "";
  $("stage").title = store.at(time, lane)?.label ?? "";
});

$("stage").addEventListener("wheel", (event) => {
  event.preventDefault();
  const { deltaX, deltaY } = event;
  if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) viewport.moveTo(viewport.time(deltaX || deltaY));
  else viewport.zoom(2 ** (deltaY / (event.ctrlKey ? 80 : 250)), placeOf(event).time); // A pinch comes with Ctrl.
}, { passive: false });

$("overview").addEventListener("pointerdown", (event) => {
  if (event.button || !event.isPrimary) return;
  const timeAt = (pixels) => ((placeOf(event).x + pixels) / viewport.width) * DURATION;
  viewport.centre(timeAt(0));
  const move = (pixels) => viewport.centre(timeAt(pixels));
  track($("overview"), event, { move, click: () => player.seek(timeAt(0)) });
});
