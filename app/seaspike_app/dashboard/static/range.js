// Cells to metres. Results do not carry the settings, but two detections' ranges give the line.

export class RangeScale {
  #known = null;
  #step = null;

  learn(detections) {
    if (!detections.length) return;
    for (const detection of [detections[0], detections.at(-1)]) this.#take(detection);
  }

  #take(detection) {
    const { cell, range_m } = detection;
    if (range_m === undefined) {
      this.#known = this.#step = null;
    } else if (!this.#known || (this.#step && Math.abs(this.metres(cell) - range_m) > this.#step / 10)) {
      [this.#known, this.#step] = [detection, null]; // the first, or the settings have changed
    } else if (!this.#step && cell !== this.#known.cell) {
      this.#step = (range_m - this.#known.range_m) / (cell - this.#known.cell);
    }
  }

  metres(cell) {
    return this.#known.range_m + (cell - this.#known.cell) * this.#step;
  }

  /** An axis from the near edge of the first cell to the far edge of the last. */
  axis(cells) {
    const [from, to] = [-0.5, cells - 0.5];
    if (!(this.#step > 0)) return { from, to, unit: "cell", at: (cell) => cell };
    const [unit, size] = Math.abs(this.metres(to)) >= 2000 ? ["km", 1000] : ["m", 1];
    const at = (cell) => this.metres(cell) / size;
    return { from: at(from), to: at(to), unit, at };
  }
}
