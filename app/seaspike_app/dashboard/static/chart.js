// A canvas with axes, in CSS pixels.

import { FONT, colour } from "./palette.js";

const MARGIN = { left: 38, right: 34, top: 6, bottom: 18 };

/** Round values between two, about this many. */
export function ticks(from, to, count) {
  const rough = (to - from) / Math.max(count, 1);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((multiple) => multiple * decade >= 0.8 * rough);
  const first = Math.ceil(from / step);
  const length = Math.floor(to / step) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(10)));
}

/** Fit a canvas to its place on the screen, clear it, and return its pen and size. */
export function clear(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const size = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = FONT;
  pen.textBaseline = "middle";
  return { pen, width, height };
}

export function write(pen, text, x, y, align = "center", ink = colour.dim) {
  pen.fillStyle = ink;
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

export class Chart {
  /** Each axis is {from, to, unit}, with `from` at the left or the bottom. */
  constructor(canvas, across, up) {
    const { pen, width, height } = clear(canvas);
    Object.assign(this, { pen, across, up, left: MARGIN.left, top: MARGIN.top });
    [this.right, this.bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    [this.width, this.height] = [this.right - this.left, this.bottom - this.top];
    pen.fillStyle = colour.screen;
    pen.fillRect(this.left, this.top, this.width, this.height);
  }

  x(value) {
    return this.left + (this.width * (value - this.across.from)) / (this.across.to - this.across.from);
  }

  /** Values beyond the axis rest on its ends. */
  y(value) {
    const share = (value - this.up.from) / (this.up.to - this.up.from);
    return this.bottom - this.height * Math.max(0, Math.min(1, share));
  }

  labelAcross({ grid = true } = {}) {
    for (const value of ticks(this.across.from, this.across.to, this.width / 70)) {
      const x = Math.round(this.x(value));
      this.#rule(x, grid ? this.top : this.bottom, 1, grid ? this.height + 3 : 3);
      write(this.pen, value, x, this.bottom + 10);
    }
    write(this.pen, this.across.unit, this.right + MARGIN.right, this.bottom + 10, "right");
  }

  /** `labels` are [value, text]; by default, round values. */
  labelUp({ grid = true, labels = ticks(this.up.from, this.up.to, this.height / 26).map((v) => [v, v]) } = {}) {
    for (const [value, text] of labels) {
      const y = Math.round(this.y(value));
      this.#rule(this.left - 3, y, grid ? this.width + 3 : 3, 1);
      write(this.pen, text, this.left - 5, y, "right");
    }
    if (this.up.unit) write(this.pen, this.up.unit, this.right + 5, this.top + 4, "left");
  }

  /** A line through [x, y] values, broken wherever y is null. */
  line(points, ink, width = 1) {
    const { pen } = this;
    pen.beginPath();
    points.forEach(([x, y], index) => {
      if (y !== null) pen[points[index - 1]?.[1] === null ? "moveTo" : "lineTo"](this.x(x), this.y(y));
    });
    Object.assign(pen, { strokeStyle: ink, lineWidth: width, lineJoin: "bevel" }).stroke();
  }

  dot(x, y, ink) {
    this.pen.beginPath();
    this.pen.arc(this.x(x), this.y(y), 3, 0, 2 * Math.PI);
    Object.assign(this.pen, { fillStyle: ink }).fill();
  }

  say(text) {
    write(this.pen, text, this.left + this.width / 2, this.top + this.height / 2);
  }

  #rule(...box) {
    this.pen.fillStyle = colour.rule;
    this.pen.fillRect(...box);
  }
}

export function drawBlank(canvas, text) {
  new Chart(canvas).say(text);
}
