// The plan view: north up, with the radar at the centre.

import { clear, ticks, write } from "./chart.js";
import { COLUMNS, turn } from "./history.js";
import { Raster, colour, shader } from "./palette.js";

const SPOKES = 720;
const WIDEST_DEG = 12; // that one profile may stand for
const PLOT_LIFE_MS = 30_000;
const SIZE = 400;
const raster = new Raster(SIZE, SIZE);

// Each pixel's spoke, and its distance from the centre as a share of the radius.
const east = (index) => ((index % SIZE) + 0.5) / (SIZE / 2) - 1;
const north = (index) => 1 - (Math.floor(index / SIZE) + 0.5) / (SIZE / 2);
const spokeAt = (degrees) => ((Math.floor((degrees * SPOKES) / 360) % SPOKES) + SPOKES) % SPOKES;
const SPOKE = new Uint16Array(SIZE ** 2).map((_, i) => spokeAt((Math.atan2(east(i), north(i)) * 180) / Math.PI));
const REACH = new Float32Array(SIZE ** 2).map((_, i) => Math.hypot(east(i), north(i)));

export class Plan {
  #spokes = new Array(SPOKES).fill(null); // the newest profile in each direction
  #swept = null; // the newest row in them

  draw(canvas, history) {
    const { pen, width, height } = clear(canvas);
    const radius = Math.min(width / 2 - 26, height / 2 - 13);
    if (radius < 10) return;
    const axis = history.range.axis(history.latest.cells);
    const [centre, rim] = [Math.min(axis.from, 0), axis.to];
    const reach = (range) => (range - centre) / (rim - centre);
    const place = (degrees, length) => {
      const angle = (degrees * Math.PI) / 180;
      return [length * Math.sin(angle), -length * Math.cos(angle)];
    };
    const circle = (x, y, length, ink) => {
      pen.beginPath();
      pen.arc(x, y, length, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: ink }).stroke();
    };
    const ray = (degrees, from, ink) => {
      pen.beginPath();
      pen.moveTo(...place(degrees, from));
      pen.lineTo(...place(degrees, radius));
      Object.assign(pen, { strokeStyle: ink }).stroke();
    };

    this.#sweep(history.rows);
    this.#paint(history.levels ?? { low: 0, high: 1 }, reach(axis.from));
    pen.translate(width / 2, height / 2);
    pen.drawImage(raster.finish(), -radius, -radius, 2 * radius, 2 * radius);

    circle(0, 0, radius, colour.dim);
    for (let degrees = 0; degrees < 360; degrees += 10) ray(degrees, radius - (degrees % 30 ? 3 : 7), colour.dim);
    for (const degrees of [0, 90, 180, 270]) {
      write(pen, `${degrees}`.padStart(3, "0"), ...place(degrees, radius + (degrees % 180 ? 14 : 8)));
    }
    const rings = ticks(0, rim, Math.min(radius / 30, 5)).filter((range) => range > 0);
    for (const range of rings) circle(0, 0, radius * reach(range), `${colour.dim}50`);
    if (rings.length) write(pen, `rings ${rings[0]} ${axis.unit}`, -width / 2, height / 2 - 8, "left");
    ray(history.rows[0].azimuth ?? 0, 0, colour.text);

    Object.assign(pen, { lineWidth: 1.4, fillStyle: colour.found });
    for (const { time, azimuth_deg, cell, hits } of history.plots) {
      const age = Math.abs(history.rows[0].time - time);
      if (azimuth_deg === undefined || age > PLOT_LIFE_MS) continue;
      pen.globalAlpha = 1 - age / PLOT_LIFE_MS;
      const [x, y] = place(azimuth_deg, radius * reach(axis.at(cell)));
      if (hits > 1) circle(x, y, 4, colour.found);
      else pen.fillRect(x - 1, y - 1, 2, 2);
    }
  }

  /** Lay each new profile over the turn since the one before. */
  #sweep(rows) {
    const seen = rows.indexOf(this.#swept);
    for (const row of rows.slice(0, seen < 0 ? undefined : seen).reverse()) {
      if (!row.power || row.azimuth === undefined) continue;
      const back = turn(row.azimuth, this.#swept?.azimuth ?? row.azimuth);
      for (let degrees = 0; degrees <= Math.min(Math.abs(back), WIDEST_DEG); degrees += 180 / SPOKES) {
        this.#spokes[spokeAt(row.azimuth + Math.sign(back) * degrees)] = row.power;
      }
      this.#swept = row;
    }
  }

  /** `inner` is where the first cell lies, as a share of the radius. */
  #paint(levels, inner) {
    const [shade, spokes, { pixels }] = [shader(levels), this.#spokes, raster];
    const [blank, scale] = [shade(-Infinity), COLUMNS / (1 - inner)];
    for (let i = 0; i < pixels.length; i++) {
      if (REACH[i] >= 1) continue;
      const power = spokes[SPOKE[i]];
      pixels[i] = power && REACH[i] >= inner ? shade(power[((REACH[i] - inner) * scale) | 0]) : blank;
    }
  }
}
