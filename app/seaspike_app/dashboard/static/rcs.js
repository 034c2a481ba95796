// The RCS panel: sends a dropped file to be classified, and shows the answer.

import { Problem, call } from "./api.js";
import { Chart } from "./chart.js";
import { colour } from "./palette.js";

const panel = document.querySelector("#rcs");
const form = panel.querySelector("form");
const part = (name) => panel.querySelector(`#rcs-${name}`);
let file = null;
let answer = null;
let asking = null;

/** Fill the list of models. Where the service has no default, one must be chosen. */
export async function listModels() {
  const { models, default: usual } = await call("v1/rcs/models");
  const select = form.elements.model;
  const names = models.map(({ name }) => name);
  const chosen = names.includes(select.value) ? select.value : (usual ?? "");
  select.replaceChildren(...names.map((name) => new Option(name, name)));
  if (!usual) select.prepend(new Option("choose one", ""));
  select.value = chosen;
}

async function classify() {
  if (!file) return;
  asking?.abort();
  const { signal } = (asking = new AbortController());
  const options = [...new FormData(form)].filter(([name, value]) => name !== "file" && value);
  const request = { method: "POST", headers: { "Content-Type": "text/csv" }, body: file, signal };
  let fault = "";
  part("file").textContent = file.name;
  try {
    answer = await call(`v1/rcs/classify?${new URLSearchParams(options)}`, request);
  } catch (error) {
    if (signal.aborted) return;
    answer = null;
    fault = error instanceof Problem ? error.message : "The file could not be sent to the service.";
  }
  Object.assign(part("fault"), { textContent: fault, hidden: !fault });
  part("target").value = 0;
  show();
}

function show() {
  for (const element of panel.querySelectorAll(".answer")) element.hidden = !answer;
  if (!answer) return;
  const batch = Array.isArray(answer.label);
  const last = batch ? answer.label.length - 1 : 0;
  const target = Math.max(0, Math.min(last, Math.floor(part("target").value)));
  const pick = (name) => (batch ? answer[name][target] : answer[name]);
  part("batch").hidden = !batch;
  part("target").max = last;
  part("class").textContent = pick("class_name");
  part("classes").replaceChildren(...pick("probabilities").map((p, label) => classRow(answer.classes[label], p)));
  drawHistogram(pick("counts"), answer.bin_edges_dbsm);
}

function classRow(name, probability) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const row = make("li");
  row.append(
    make("span", { textContent: name }),
    make("progress", { value: probability }),
    make("span", { textContent: `${(100 * probability).toFixed(1)}%` }),
  );
  return row;
}

function drawHistogram(counts, edges) {
  const total = counts.reduce((sum, count) => sum + count);
  const shares = counts.map((count) => (100 * count) / total);
  part("count").textContent = counts.every(Number.isInteger) ? `${total.toLocaleString("en")} observations` : "";
  const across = { from: edges[0], to: edges.at(-1), unit: "dBsm" };
  const chart = new Chart(panel.querySelector("canvas"), across, { from: 0, to: 1.1 * Math.max(...shares), unit: "%" });
  chart.labelAcross();
  chart.labelUp();
  chart.pen.fillStyle = colour.power;
  shares.forEach((share, bin) => {
    const [left, top] = [chart.x(edges[bin]), chart.y(share)];
    chart.pen.fillRect(left, top, 0.85 * (chart.x(edges[bin + 1]) - left), chart.bottom - top);
  });
}

form.onsubmit = (event) => event.preventDefault();
form.onchange = ({ target }) => {
  if (target.type === "file") {
    file = target.files[0] ?? file;
    target.value = ""; // so that the same file, once edited, can be chosen again
  }
  classify();
};
part("target").oninput = show;
addEventListener("resize", show);

// The whole page takes the drop, since a near miss would make the browser open the file.
addEventListener("dragover", (event) => {
  event.preventDefault();
  panel.classList.add("dragging");
});
addEventListener("dragleave", () => panel.classList.remove("dragging"));
addEventListener("drop", (event) => {
  panel.classList.remove("dragging");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  [file] = event.dataTransfer.files;
  classify().then(() => panel.scrollIntoView({ block: "nearest" }));
});
