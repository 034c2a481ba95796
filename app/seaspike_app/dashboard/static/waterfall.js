// Power against range and time, newest at the top, with detections marked.

import { Chart, drawBlank, write } from "./chart.js";
import { COLUMNS, ROWS, mark } from "./history.js";
import { POWER_STOPS, Raster, blend, pixel, shader } from "./palette.js";

const FEWEST_ROWS = 100; // a young stream's rows are drawn taller
const FEW_FRAMES = 8; // in a row of more, lone detections are faint, or false alarms would bury the rest
const [BLANK, FOUND, LONE, MISSED] = ["screen", "found", "lone", "missed"].map(pixel);
const raster = new Raster(COLUMNS, ROWS);

/** Returns whether any of the other histories holds the same frames, and so was compared. */
export function drawWaterfall(canvas, history, others) {
  const { rows, levels, latest } = history;
  if (!rows.length) {
    drawBlank(canvas, "Waiting for frames");
    return false;
  }
  const depth = Math.max(rows.length, FEWEST_ROWS);
  const chart = new Chart(canvas, history.range.axis(latest.cells), { from: depth, to: 0 });

  paintPower(rows, levels);
  const twins = rows.map((row) => others.map((other) => other.twinOf(row)).filter(Boolean));
  const span = Math.ceil(COLUMNS / latest.cells);
  const halo = (chart.width * span) / COLUMNS < 1.5 ? 1 : 0; // so that a single cell can be seen
  rows.forEach((row, y) => {
    for (const column of missedIn(row, twins[y], latest.cells)) paintMark(column, y, MISSED, span, halo);
  });
  rows.forEach(({ marks, frames }, y) => {
    for (const [column, count] of marks) {
      if (count === 1 && frames > FEW_FRAMES) paintMark(column, y, LONE, span, 0);
      else paintMark(column, y, FOUND, span, halo);
    }
  });
  chart.pen.imageSmoothingEnabled = chart.height * devicePixelRatio < depth; // or rows would be lost
  chart.pen.drawImage(raster.finish(), 0, 0, COLUMNS, depth, chart.left, chart.top, chart.width, chart.height);

  chart.labelAcross({ grid: false });
  chart.labelUp({ grid: false, labels: ages(rows, depth, chart.height) });
  if (levels) drawScale(chart, levels);
  return twins.some((found) => found.length);
}

function paintPower(rows, levels) {
  const { pixels } = raster;
  const shade = levels && shader(levels);
  pixels.fill(BLANK);
  rows.forEach(({ power }, y) => {
    if (power && shade) for (let x = 0; x < COLUMNS; x++) pixels[y * COLUMNS + x] = shade(power[x]);
  });
}

/** `span` is the columns that a cell covers, and `halo` those added on each side. */
function paintMark(column, y, ink, span, halo) {
  const [first, stop] = [Math.max(column - halo, 0), Math.min(column + span + halo, COLUMNS)];
  for (let line = y; line <= y + halo; line++) raster.pixels.fill(ink, line * COLUMNS + first, line * COLUMNS + stop);
}

function missedIn(row, twins, cells) {
  const missed = new Map();
  for (const twin of twins) for (const cell of twin.cells) if (!row.cells.has(cell)) mark(missed, cell, cells);
  return missed.keys();
}

/** Rows need not be evenly spaced in time, so each label is the age of the row beside it. */
function ages(rows, depth, height) {
  const count = Math.max(1, Math.floor(height / 60));
  const places = Array.from({ length: count + 1 }, (_, index) => Math.round((index * (depth - 1)) / count));
  return places.filter((y) => y < rows.length).map((y) => [y, duration((rows[y].time - rows[0].time) / 1000)]);
}

function duration(seconds) {
  const size = Math.abs(seconds);
  if (size >= 5400) return `${Math.round(seconds / 3600)}h`;
  if (size >= 100) return `${Math.round(seconds / 60)}min`;
  return `${seconds.toFixed(size && size < 2 ? 1 : 0)}s`;
}

function drawScale({ pen, right, top, bottom }, { low, high }) {
  const [upper, lower] = [top + 12, Math.min(bottom - 12, top + 110)];
  pen.fillStyle = blend(pen.createLinearGradient(0, lower, 0, upper), POWER_STOPS);
  pen.fillRect(right + 6, upper, 7, lower - upper);
  write(pen, Math.round(high), right + 5, upper - 7, "left");
  write(pen, "dB", right + 17, (upper + lower) / 2, "left");
  write(pen, Math.round(low), right + 5, lower + 8, "left");
}
