// What the page says about the recording: its heading, the time, the shares and the matches.

function buttonRow(label, title, action, ...children) {
  const row = coloured(element("button", "row", ...children), label);
  row.title = title;
  row.addEventListener("click", action);
  return element("li", "", row);
}

function goToNextOf(label) {
  const segments = store.segments.filter((segment) => segment.label === label);
  player.goTo(segments.find(({ start }) => start > player.time) ?? segments[0]);
}

function renderShares() {
  const totals = new Map();
  for (const { start, end, label } of store.segments) totals.set(label, (totals.get(label) ?? 0) + end - start);
  const rows = [...totals].sort((a, b) => b[1] - a[1]).map(([label, seconds]) => {
    const [share, bar] = [percent(seconds / DURATION, 1), element("span", "bar")];
    bar.style.setProperty("--share", share);
    const figures = [element("span", "figure", clockTime(seconds, 0)), element("span", "figure strong", share)];
    return buttonRow(label, `Go to the next ${label}`, () => goToNextOf(label), ...tagged(label), bar, ...figures);
  });
  $("shares").replaceChildren(...rows);
}

function renderMatches() {
  const [label, matches] = data.matches[$("match-class").selectedIndex];
  const rows = matches.map(([start, end, score], index) => {
    const play = () => player.playStretch({ start, end }, store.at((start + end) / 2));
    const cells = [
      element("span", "rank", index + 1),
      element("span", "label", `${clockTime(start)} – ${clockTime(end)}`),
      element("span", "figure", score === null ? "" : `score ${score.toFixed(Math.abs(score) < 10 ? 2 : 0)}`),
    ];
    return buttonRow(label, "Play this match", play, ...cells);
  });
  $("matches").replaceChildren(...rows);
}

function renderFacts() {
  const count = store.segments.length;
  const segments = count === 1 ? "1 segment" : `${count.toLocaleString("en")} segments`;
  $("facts").textContent = `${clockTime(data.seconds, 0)} · ${segments}`;
  $("unsaved").hidden = !store.unsaved;
  document.title = `${store.unsaved ? "• " : ""}${data.name} – Earmark`;
}

function renderTime() {
  $("now").textContent = clockTime(player.time);
  if (!audio.paused) return; // A screen reader would read out every frame.
  const spoken = `${clockTime(player.time)}, ${store.selected?.label ?? "unlabelled"}`;
  setAttributes($("stage"), { "aria-valuemax": DURATION, "aria-valuenow": player.time, "aria-valuetext": spoken });
}

$("name").textContent = data.name;
$("length").textContent = ` / ${clockTime(data.seconds)}`;
$("source").hidden = !data.previewReason;
$("source").textContent = `You hear a mono preview, not the original: ${data.previewReason}.`;

$("matches-card").hidden = !data.matches.length;
$("match-class").append(...data.matches.map(([label]) => new Option(label)));
$("match-class").addEventListener("change", renderMatches);
if (data.matches.length) renderMatches();

watch(["segments"], renderShares);
watch(["segments"], renderFacts);
watch(["time", "selection"], renderTime);
