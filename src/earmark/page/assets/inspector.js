// The controls for the selected segment: its times and its label.

function coloured(node, label) {
  const fill = store.fills.get(label);
  node.style.setProperty("--fill", fill);
  node.style.setProperty("--on-fill", data.inks[fill]);
  return node;
}

/** A label is always shown by its name as well as its colour. */
function tagged(label) {
  return [coloured(element("span", "swatch"), label), element("span", "label", label)];
}

function renderSelected() {
  const segment = store.selected;
  for (const side of ["start", "end"]) {
    Object.assign($(side), { disabled: !segment, value: segment ? clockTime(segment[side], 2) : "" });
  }
  if (!segment) return $("selected").replaceChildren("Unlabelled", element("small", "", "a label fills the gap"));
  const facts = [clockTime(segment.end - segment.start), confidenceText(segment, true)].filter(Boolean).join(" · ");
  $("selected").replaceChildren(...tagged(segment.label), element("small", "", facts));
}

/** Classes are only ever added, so a chip stays, and keeps the keyboard's focus. */
function renderChips() {
  [...store.fills.keys()].forEach((label, number) => {
    if (!$("chips").children[number]) {
      const chip = element("button", "", ...tagged(label));
      if (number < 9) {
        chip.append(setAttributes(element("kbd", "", number + 1), { "aria-hidden": true }));
        chip.setAttribute("aria-keyshortcuts", number + 1);
      }
      chip.addEventListener("click", () => relabel(label));
      $("chips").append(chip);
    }
    $("chips").children[number].setAttribute("aria-pressed", label === store.selected?.label);
  });
}

for (const side of ["start", "end"]) {
  $(side).addEventListener("change", ({ target }) => {
    const time = parseTime(target.value);
    if (Number.isNaN(time)) announce("Write a time as seconds, or like 1:02:03.5");
    else if (store.selected) moveBoundary(side, time);
    changed("selection");
  });
}

$("new-class").addEventListener("keydown", ({ key, target, isComposing }) => {
  if (isComposing || (key !== "Enter" && key !== "Escape")) return;
  if (key === "Enter" && target.value.trim()) relabel(target.value.trim());
  target.value = "";
  $("stage").focus();
});

watch(["segments", "selection"], renderSelected);
watch(["segments", "selection"], renderChips);
