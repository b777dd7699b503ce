// The slider and the button that play the traversal.

const PLAY_SECONDS = 20;
const FEWEST_VISITS_A_SECOND = 3;

class Player {
  constructor(traversals, firstStep, onChange) {
    this.onChange = onChange;
    this.isComparison = firstStep !== null;
    this.last = Math.max(0, ...traversals.map(({ order }) => order.length));
    this.slider = Object.assign(byId("step"), { max: this.last });
    this.frame = null;
    byId("player").hidden = !this.last;
    byId("progress").style.minWidth = `${2 * formatted(this.last).length + 3}ch`;
    this.set(firstStep ?? this.last);
    this.slider.addEventListener("input", () => {
      this.pause();
      this.set(this.slider.valueAsNumber);
      onChange();
    });
    byId("play").addEventListener("click", () =>
      this.frame === null ? this.play() : this.pause(),
    );
  }

  // At the end of a single crawl `step` is null, and the picture has its usual colours again.
  set(step) {
    this.step = step === this.last && !this.isComparison ? null : step;
    this.slider.value = step;
    byId("progress").value = `${formatted(step)} of ${formatted(this.last)}`;
  }

  // It starts slowly, since the first visits show an order best.
  play() {
    const first = (this.step ?? this.last) === this.last ? 0 : this.step;
    const seconds = Math.min(PLAY_SECONDS, this.last / FEWEST_VISITS_A_SECOND);
    const power = seconds < PLAY_SECONDS ? 1 : 2;
    const start = performance.now() - 1000 * seconds * (first / this.last) ** (1 / power);
    const advance = () => {
      const share = Math.min((performance.now() - start) / 1000 / seconds, 1);
      const step = Math.max(Math.floor(this.last * share ** power), first);
      this.frame = requestAnimationFrame(advance);
      if (step === this.last) this.pause();
      if (step === this.step) return;
      this.set(step);
      this.onChange();
    };
    byId("play").textContent = "Pause";
    advance();
  }

  pause() {
    cancelAnimationFrame(this.frame);
    this.frame = null;
    byId("play").textContent = "Play";
  }
}
