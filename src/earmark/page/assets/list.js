// The list of segments. Only the rows in sight exist.

const ROW_HEIGHT = 34;

function segmentRow(segment, index) {
  const row = element(
    "div",
    "row",
    element("span", "figure first", clockTime(segment.start)),
    ...tagged(segment.label),
    element("span", "figure", clockTime(segment.end - segment.start)),
    element("span", "figure wide", confidenceText(segment)),
  );
  row.style.top = `${index * ROW_HEIGHT}px`;
  row.addEventListener("click", () => player.goTo(segment));
  return setAttributes(row, {
    id: `row-${index}`,
    role: "option",
    "aria-selected": segment === store.selected,
    "aria-posinset": index + 1,
    "aria-setsize": store.segments.length,
  });
}

function renderRows() {
  const first = Math.max(0, Math.floor($("list").scrollTop / ROW_HEIGHT) - 4);
  const inSight = store.segments.slice(first, first + Math.ceil($("list").clientHeight / ROW_HEIGHT) + 9);
  $("list-rows").replaceChildren(...inSight.map((segment, offset) => segmentRow(segment, first + offset)));
  const selectedRow = $("list-rows").querySelector('[aria-selected="true"]');
  $("list").setAttribute("aria-activedescendant", selectedRow?.id ?? "");
}

function scrollToSelected() {
  $("list-rows").style.height = `${store.segments.length * ROW_HEIGHT}px`;
  if (!store.selected) return;
  const [list, top] = [$("list"), store.segments.indexOf(store.selected) * ROW_HEIGHT];
  list.scrollTop = clamp(list.scrollTop, top + 2 * ROW_HEIGHT - list.clientHeight, top);
}

watch(["segments", "selection"], scrollToSelected);
watch(["segments", "selection", "size"], renderRows);
$("list").addEventListener("scroll", renderRows);
