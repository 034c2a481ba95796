// Colours: the style sheet's, for drawing, and the scale for power.

const style = getComputedStyle(document.documentElement);
const NAMES = ["screen", "rule", "dim", "text", "power", "threshold", "found", "lone", "missed"];
export const colour = Object.fromEntries(NAMES.map((name) => [name, style.getPropertyValue(`--${name}`)]));
export const FONT = `10px ${style.getPropertyValue("--mono")}`;

// One hue of rising lightness, which leaves the warm colours to detections.
export const POWER_STOPS = [colour.screen, "#0c2740", "#17557f", "#4a9cc6", "#d9f1fb"];

/** Colours blended in even steps, as pixels for a Uint32Array over ImageData. */
function pixels(stops, steps) {
  const pen = new OffscreenCanvas(steps, 1).getContext("2d");
  pen.fillStyle = blend(pen.createLinearGradient(0, 0, steps, 0), stops);
  pen.fillRect(0, 0, steps, 1);
  return new Uint32Array(pen.getImageData(0, 0, steps, 1).data.buffer);
}

export function blend(gradient, stops) {
  stops.forEach((stop, index) => gradient.addColorStop(index / (stops.length - 1), stop));
  return gradient;
}

export const pixel = (name) => pixels([colour[name], colour[name]], 1)[0];
const SCALE = pixels(POWER_STOPS, 256);

/** A function from dB to a pixel. */
export function shader({ low, high }) {
  const gain = 255 / (high - low);
  return (db) => SCALE[Math.max(0, Math.min(255, (db - low) * gain)) | 0];
}

/** A picture that is filled pixel by pixel. */
export class Raster {
  constructor(width, height) {
    this.pen = new OffscreenCanvas(width, height).getContext("2d");
    this.image = new ImageData(width, height);
    this.pixels = new Uint32Array(this.image.data.buffer);
  }

  finish() {
    this.pen.putImageData(this.image, 0, 0);
    return this.pen.canvas;
  }
}
