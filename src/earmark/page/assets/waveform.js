// The waveform at every scale, so that a frame costs the same for ten hours as for ten seconds.

const SHRINK = 4;

/** From the finest level to the coarsest: the highest peak of each stretch, and its mean one. */
const waveLevels = (() => {
  const text = atob(data.peaks);
  const peaks = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) peaks[at] = text.charCodeAt(at);
  const levels = [{ rate: data.peakRate, highest: peaks, mean: peaks }];
  while (levels.at(-1).mean.length > 1000) {
    const finer = levels.at(-1);
    const count = Math.ceil(finer.mean.length / SHRINK);
    levels.push({ rate: finer.rate / SHRINK, ...summarise(finer, 0, SHRINK, count) });
  }
  return levels;
})();

/** `count` stretches of `step` entries of `level`, beginning at entry `first`. */
function summarise(level, first, step, count) {
  const [highest, mean] = [new Uint8Array(count), new Uint8Array(count)];
  for (let column = 0; column < count; column++) {
    const from = Math.floor(first + column * step);
    const to = Math.min(level.mean.length, Math.max(from + 1, Math.floor(first + (column + 1) * step)));
    let sum = 0;
    for (let at = from; at < to; at++) {
      sum += level.mean[at];
      if (level.highest[at] > highest[column]) highest[column] = level.highest[at];
    }
    if (to > from) mean[column] = Math.round(sum / (to - from));
  }
  return { highest, mean };
}

/** Heights from 0 to 255 for `count` columns across `span` seconds. */
function waveColumns(start, span, count) {
  const level = waveLevels.findLast(({ rate }) => (rate * span) / count >= 2) ?? waveLevels[0];
  return summarise(level, start * level.rate, (span * level.rate) / count, count);
}
