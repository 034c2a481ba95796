// The clutter's K shape over time: the median over range, in a band from the least to the most.

import { Chart, drawBlank } from "./chart.js";
import { colour } from "./palette.js";

const LEAST_SPAN_S = 60;
const DECADES = [-1, 0, 1, 2];

export function drawShape(canvas, { shapes }) {
  if (!shapes.length) return drawBlank(canvas, "No clutter measured yet");
  const age = ({ time }) => (time - shapes.at(-1).time) / 1000;
  const seconds = { from: Math.min(age(shapes[0]), -LEAST_SPAN_S), to: 0, unit: "s" };
  const chart = new Chart(canvas, seconds, { from: DECADES[0], to: DECADES.at(-1) });
  chart.labelAcross();
  chart.labelUp({ labels: DECADES.map((decade) => [decade, 10 ** decade]) });

  const trace = (name) => shapes.map((point) => [age(point), Math.log10(point[name])]);
  const { pen } = chart;
  pen.beginPath();
  for (const [x, y] of [...trace("most"), ...trace("least").reverse()]) pen.lineTo(chart.x(x), chart.y(y));
  Object.assign(pen, { fillStyle: `${colour.power}38` }).fill();
  const median = trace("shape");
  chart.line(median, colour.power, 1.5);
  chart.dot(...median.at(-1), colour.power);
}
