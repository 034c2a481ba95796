// The latest frame against its threshold.

import { Chart, drawBlank } from "./chart.js";
import { colour } from "./palette.js";

const MOST_DOTS = 500;

export function drawProfile(canvas, { profile, levels, range }) {
  if (!profile || !levels) return drawBlank(canvas, "Drawn from the next frame on");
  const { cells, frames, detections, preview } = profile;
  const across = range.axis(cells);
  const top = Math.max(levels.peak + 2, levels.high + 3);
  const decibels = { from: 10 * Math.floor(levels.low / 10 - 0.7), to: 10 * Math.ceil(top / 10), unit: "dB" };
  const chart = new Chart(canvas, across, decibels);
  chart.labelAcross();
  chart.labelUp();

  const centre = (index) => across.at(Math.min((index + 0.5) * preview.step - 0.5, cells - 1));
  const trace = (values) => values.map((db, index) => [centre(index), db]);
  chart.line(trace(preview.power_db), colour.power, 0.8);
  chart.line(trace(preview.threshold_db), colour.threshold, 1.2);
  for (const { frame, cell, power_db } of detections.slice(-MOST_DOTS)) {
    if (frame === frames - 1) chart.dot(across.at(cell), power_db, colour.found);
  }
}
