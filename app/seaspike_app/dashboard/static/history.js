// What the display remembers of a stream. Its size does not depend on the stream's rate.

import { RangeScale } from "./range.js";

export const ROWS = 400;
export const COLUMNS = 512;
const ROW_MS = 35; // about the time between previews
const PLOTS = 3000; // a turn of the antenna, even at a thousand false alarms a second
const SHAPES = 240;
const SHAPE_MS = 500;

export class History {
  /** Newest first. A row is one result, with the detections of those up to the next row. */
  rows = [];
  /** The newest result, and the newest row that has a preview. */
  latest = null;
  profile = null;
  /** Oldest first. */
  plots = [];
  shapes = [];
  range = new RangeScale();
  /** The span of the colour scale and the top of the profile, in dB. */
  levels = null;
  #rowsByFrames = new Map();
  #previewed = -Infinity; // when, on the page's clock

  add(result) {
    const time = Date.parse(result.time);
    if (result.cells !== this.latest?.cells) this.#forgetRows();
    this.range.learn(result.detections);
    if (result.preview || !this.#joinsNewestRow(time)) this.#addRow(result, time);
    this.rows[0].frames += result.frames;
    for (const { cell } of result.detections) mark(this.rows[0].marks, cell, result.cells);
    for (const plot of result.plots.slice(-PLOTS)) {
      this.plots.push({ ...plot, time: plot.time ? Date.parse(plot.time) : time });
    }
    if (this.plots.length > 1.2 * PLOTS) this.plots = this.plots.slice(-PLOTS);
    this.#addShape(result, time);
    this.latest = result;
  }

  /** This stream's row for the very frames of another stream's row, if it has one. */
  twinOf(row) {
    const twin = this.#rowsByFrames.get(row.key);
    return twin && Math.abs(twin.peak - row.peak) < 0.5 ? twin : null;
  }

  #forgetRows() {
    this.rows = [];
    this.profile = this.levels = null;
    this.#rowsByFrames.clear();
  }

  /** A replay's times may run faster than the clock, which is what previews keep to. */
  #joinsNewestRow(time) {
    if (!this.rows.length) return false;
    return Math.abs(time - this.rows[0].time) <= ROW_MS || performance.now() - this.#previewed <= 3 * ROW_MS;
  }

  #addRow(result, time) {
    const row = { time, frames: 0, azimuth: this.#lastAzimuth(result), marks: new Map() };
    this.rows.unshift(row);
    if (this.rows.length > ROWS) this.#rowsByFrames.delete(this.rows.pop().key);
    if (!result.preview) return;

    const { step, power_db } = result.preview;
    const perColumn = result.cells / step / COLUMNS;
    row.power = new Float32Array(COLUMNS).map((_, x) => power_db[Math.floor((x + 0.5) * perColumn)] ?? -Infinity);
    row.cells = new Set(result.detections.map(({ cell }) => cell));
    row.key = `${result.time} ${result.frames} ${result.cells}`;
    const sorted = row.power.filter(Number.isFinite).sort();
    row.peak = sorted.at(-1);
    this.#rowsByFrames.set(row.key, row);
    [this.profile, this.#previewed] = [result, performance.now()];
    if (sorted.length) this.#follow(sorted);
  }

  /** A preview is of a block's last frame, and the result gives the azimuth of its first. */
  #lastAzimuth({ azimuth_deg, frames }) {
    const before = this.latest;
    if (azimuth_deg === undefined || before?.azimuth_deg === undefined) return azimuth_deg;
    return azimuth_deg + (turn(before.azimuth_deg, azimuth_deg) / before.frames) * (frames - 1);
  }

  /** Let the scales drift with the sea, and jump when the gain does. */
  #follow(sorted) {
    const quantile = (share) => sorted[Math.floor(share * (sorted.length - 1))];
    const low = quantile(0.2);
    const now = { low, high: Math.max(quantile(0.98) + 15, low + 20), peak: quantile(1) };
    if (!this.levels || Math.abs(now.low - this.levels.low) > 25) this.levels = now;
    for (const name in now) this.levels[name] += 0.01 * (now[name] - this.levels[name]);
    this.levels.peak = Math.max(this.levels.peak, now.peak);
  }

  #addShape({ shape, zones }, time) {
    const waited = time - (this.shapes.at(-1)?.time ?? -Infinity);
    if (shape === null || Math.abs(waited) < SHAPE_MS) return;
    if (waited < 0) this.shapes = []; // a replay has started again
    const each = zones.map((zone) => zone.shape);
    this.shapes.push({ time, shape, least: Math.min(...each), most: Math.max(...each) });
    this.shapes.splice(0, this.shapes.length - SHAPES);
  }
}

/** The shorter way from one azimuth to another, in degrees clockwise. */
export const turn = (from, to) => to - from - 360 * Math.round((to - from) / 360);

/** Count a detection under the first column that its cell covers. */
export function mark(marks, cell, cells) {
  const column = Math.floor((cell * COLUMNS) / cells);
  marks.set(column, (marks.get(column) ?? 0) + 1);
}
