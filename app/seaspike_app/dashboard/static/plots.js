// The table of recent plots, newest first.

const SHOWN = 30;

export function listPlots(table, { plots }) {
  const shown = plots.slice(-SHOWN).reverse();
  const inMetres = shown.length && shown.every((plot) => "range_m" in plot);
  table.querySelector(".range").textContent = inMetres ? "Range, m" : "Cell";
  const body = table.tBodies[0];
  body.replaceChildren();
  for (const { time, range_m, cell, azimuth_deg, peak_db, hits } of shown) {
    const row = body.insertRow();
    const azimuth = azimuth_deg === undefined ? "–" : `${azimuth_deg.toFixed(1)}°`;
    const clock = new Date(time).toISOString().slice(11, 22);
    for (const text of [clock, (inMetres ? range_m : cell).toFixed(1), azimuth, peak_db.toFixed(1), hits]) {
      row.insertCell().textContent = text;
    }
  }
}
