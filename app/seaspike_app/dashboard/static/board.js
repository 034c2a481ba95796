// Which streams are on the page. A choice is kept in the address, so that it can be shared.

import { Channel } from "./channel.js";

const MOST = 3;
const REDRAW_MS = 45;

export class Board {
  #channels = [];
  #streams = [];
  #chosen = false; // until someone chooses, the first streams to appear are shown
  #watching = false;
  #changed = new Set();
  #drawn = 0;
  #element = document.querySelector("#channels");
  #add = document.querySelector("#add");

  constructor() {
    const named = new URLSearchParams(location.search).getAll("stream").filter(Boolean);
    this.#chosen = named.length > 0;
    this.#show(named);
    this.#add.onclick = () => this.#choose([...this.#names, this.#unshown[0]]);
    new ResizeObserver(() => this.#draw(this.#channels, true)).observe(this.#element);
  }

  get isEmpty() {
    return !this.#channels.length;
  }

  /** Take the live streams. Feeds are open only while `watching`, and lost ones open again. */
  update(streams, watching) {
    [this.#streams, this.#watching] = [streams, watching];
    this.#show(this.#chosen ? this.#names : [...this.#names, ...this.#unshown]);
  }

  get #names() {
    return this.#channels.map(({ stream }) => stream);
  }

  get #unshown() {
    const shown = this.#names;
    return this.#streams.map(({ stream }) => stream).filter((name) => !shown.includes(name));
  }

  #choose(names) {
    this.#chosen = true;
    this.#show(names);
    history.replaceState(null, "", `?${new URLSearchParams(this.#names.map((name) => ["stream", name]))}`);
  }

  #show(names) {
    const before = this.#channels;
    const wanted = [...new Set(names)].slice(0, MOST);
    this.#channels = wanted.map((name) => before.find(({ stream }) => stream === name) ?? this.#create(name));
    for (const channel of before) if (!this.#channels.includes(channel)) channel.feed.close();
    if (wanted.length !== before.length || this.#channels.some((channel, at) => channel !== before[at])) {
      this.#element.replaceChildren(...this.#channels.map(({ element }) => element));
    }
    for (const channel of this.#channels) {
      channel.report(this.#streams, wanted.length > 1);
      if (this.#watching) channel.feed.open();
      else channel.feed.close();
    }
    this.#add.hidden = wanted.length === MOST || !this.#unshown.length;
    this.#draw(this.#channels, true);
  }

  #create(stream) {
    const channel = new Channel(stream, {
      onChange: () => this.#schedule(channel),
      onChoose: (chosen) => this.#choose(this.#names.map((name) => (name === stream ? chosen : name))),
      onClose: () => this.#choose(this.#names.filter((name) => name !== stream)),
    });
    return channel;
  }

  /** However fast results come, the channels that changed are drawn together, at a steady pace. */
  #schedule(channel) {
    const redraw = (now) => {
      if (now - this.#drawn < REDRAW_MS) return requestAnimationFrame(redraw);
      this.#drawn = now;
      this.#draw(this.#channels.filter((shown) => this.#changed.has(shown)));
      this.#changed.clear();
    };
    if (!this.#changed.size) requestAnimationFrame(redraw);
    this.#changed.add(channel);
  }

  #draw(channels, everything = false) {
    for (const channel of channels) {
      const others = this.#channels.filter((other) => other !== channel);
      channel.draw(others.map((other) => other.history), everything);
    }
  }
}
