// One stream's column of the page: its feed, its readings and its displays.

import { Feed } from "./feed.js";
import { History } from "./history.js";
import { Plan } from "./plan.js";
import { listPlots } from "./plots.js";
import { drawProfile } from "./profile.js";
import { drawShape } from "./shape.js";
import { drawWaterfall } from "./waterfall.js";

const SLOW_MS = 500; // between redraws of what is read, not watched
const figures = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export class Channel {
  history = new History();
  element = document.querySelector("#channel").content.firstElementChild.cloneNode(true);
  #plan = new Plan();
  #results = { taken: 0, skipped: 0 }; // since the last report
  #slowlyDrawn = -Infinity;

  /** `onChange` is called when there is something new to draw. */
  constructor(stream, { onChange, onChoose, onClose }) {
    this.stream = stream;
    this.feed = new Feed(stream, ({ results, skipped }) => {
      for (const result of results) this.history.add(result);
      this.#results.taken += results.length;
      this.#results.skipped += skipped;
      onChange();
    });
    this.#part("select").onchange = ({ target }) => onChoose(target.value);
    this.#part(".close").onclick = onClose;
  }

  /** Show the service's latest list of streams. */
  report(streams, closable) {
    const names = [...new Set([...streams.map(({ stream }) => stream), this.stream])];
    const select = this.#part("select");
    if (names.join("/") !== [...select.options].map(({ value }) => value).join("/")) {
      select.replaceChildren(...names.map((name) => new Option(name, name)));
    }
    if (select.value !== this.stream) select.value = this.stream;
    this.#part(".close").hidden = !closable;

    const summary = streams.find(({ stream }) => stream === this.stream);
    for (const reading of this.element.querySelectorAll("[data-reading]")) {
      const value = summary?.[reading.dataset.reading] ?? null;
      reading.textContent = value === null ? "–" : figures.format(value);
    }
    this.#part(".state").textContent = this.#state(summary);
    this.#results = { taken: 0, skipped: 0 };
  }

  #state(summary) {
    const { taken, skipped } = this.#results;
    if (!summary?.frames_per_s) return "No frames arriving";
    if (this.history.latest?.warming_up) return "Warming up";
    return skipped ? `Drawing ${Math.floor((100 * taken) / (taken + skipped))}% of results` : "";
  }

  /** `others` are the histories to compare with. */
  draw(others, everything) {
    const { history } = this;
    const turning = history.latest?.azimuth_deg !== undefined;
    everything ||= turning !== this.element.classList.contains("turning");
    this.element.classList.toggle("turning", turning);
    this.#part(".plan").hidden = !turning;
    if (turning) this.#plan.draw(this.#part(".plan canvas"), history);
    this.#part(".key.missed").hidden = !drawWaterfall(this.#part(".waterfall canvas"), history, others);
    drawProfile(this.#part(".profile canvas"), history);
    if (!everything && performance.now() - this.#slowlyDrawn < SLOW_MS) return;
    this.#slowlyDrawn = performance.now();
    drawShape(this.#part(".shape canvas"), history);
    listPlots(this.#part("table"), history);
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }
}
