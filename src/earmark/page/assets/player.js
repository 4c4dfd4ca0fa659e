// The playhead and the sound. The playhead has its own time, so editing works even with no audio.

const audio = $("audio");

const player = {
  time: 0,
  stopAt: Infinity,

  seek(time, segment = store.at(time, store.selected?.lane)) {
    this.time = clamp(time, 0, DURATION);
    this.stopAt = Infinity;
    audio.currentTime = this.time;
    store.select(segment);
    if (!viewport.shows(this.time)) viewport.centre(this.time);
    changed("time");
  },

  goTo(segment) {
    viewport.reveal(segment);
    this.seek(segment.start, segment);
    announce(`${segment.label}, ${clockTime(segment.start)} to ${clockTime(segment.end)}`);
  },

  /** Go to the segment before (-1) or after (1) the selected one. */
  step(direction) {
    const { segments, selected } = store;
    const following = firstIndex(segments, ({ start }) => start > this.time);
    const target = segments[selected ? segments.indexOf(selected) + direction : following - (direction < 0)];
    if (target ?? selected) this.goTo(target ?? selected);
  },

  play() {
    if (audio.error) audio.load(); // After damage, a later part may still play.
    audio.play().catch(() => {}); // A real failure also raises the error event.
  },

  playStretch({ start, end }, segment) {
    viewport.reveal({ start, end });
    this.seek(start, segment);
    this.stopAt = end;
    this.play();
  },

  toggle() {
    if (audio.paused) this.play();
    else audio.pause();
  },

  follow() {
    if (audio.paused || !audio.readyState) return;
    const watching = viewport.shows(this.time);
    this.time = Math.min(audio.currentTime, this.stopAt);
    changed("time");
    if (this.time === this.stopAt) {
      audio.pause();
      this.seek(this.time, store.selected);
    } else if (!document.activeElement.matches("input") && !store.dragging) {
      // What someone is typing for, or dragging, must stay where it is.
      const { selected } = store;
      const within = selected && selected.start - TOUCHING <= this.time && this.time < selected.end;
      if (!within) store.select(store.at(this.time, selected?.lane));
      if (watching && !viewport.shows(this.time)) viewport.moveTo(this.time - 0.05 * viewport.span);
    }
  },
};

function showTrouble(message) {
  $("trouble").hidden = !message;
  $("trouble-text").textContent = message;
}

audio.addEventListener("error", () => {
  audio.pause();
  showTrouble(
    audio.error.code === MediaError.MEDIA_ERR_DECODE
      ? `This browser cannot decode the audio near ${clockTime(player.time)}. Play from later on, or choose a copy.`
      : `The audio of ${data.name} could not be loaded. It may have moved, or this browser cannot play it.`,
  );
});

audio.addEventListener("loadedmetadata", () => {
  const wrongFile = $("picker").files.length && Math.abs(audio.duration - data.seconds) > 1;
  const lengths = `That file lasts ${clockTime(audio.duration)}, and ${data.name} ${clockTime(data.seconds)}.`;
  showTrouble(wrongFile ? `${lengths} The timeline may not fit it.` : "");
  audio.currentTime = player.time;
});

// Frames stop in a hidden tab, and this event does not.
audio.addEventListener("timeupdate", () => player.follow());
for (const event of ["play", "pause"]) audio.addEventListener(event, () => changed("time", "playing"));
watch(["time"], () => player.follow());

$("picker").addEventListener("change", ({ target }) => {
  if (target.files.length) audio.src = URL.createObjectURL(target.files[0]);
});

$("speed").addEventListener("change", ({ target }) => {
  audio.playbackRate = audio.defaultPlaybackRate = Number(target.value);
});

audio.src = data.link;
