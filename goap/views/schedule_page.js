const one = query => document.querySelector(query), every = query => [...document.querySelectorAll(query)];
const data = JSON.parse(one("#data").textContent), chart = one("#chart"), view = one("main");
const TICK_PIXELS = 78, LABEL_PIXELS = 30, PAPER_PIXELS = 850, MOST_ZOOM = 2 ** one("#zoom").max;
let zoom = 1;

// The time axis. A place on it is a share of the whole, from 0 to 1.
const room = () => view.clientWidth - one(".axis .name").offsetWidth;
const leftEdge = () => view.scrollLeft / (room() * zoom);

function drawTicks(part, pixels, from, to) {
  const fits = marks => marks.length < 2 || (marks.at(-1)[0] - marks.at(-2)[0]) / data.end * pixels >= TICK_PIXELS;
  const marks = data.marks.findLast(fits) ?? data.marks[0];
  const html = marks
    .map(([minute, label]) => [minute / data.end, label])
    .filter(([at], n, all) => at >= from && at <= to && (n || ((all[1]?.[0] ?? 1) - at) * pixels > 0.8 * TICK_PIXELS))
    .map(([at, label]) => `<span class="tick" style="left:${100 * at}%">${label}</span>`);
  for (const ticks of part.querySelectorAll(".ticks")) ticks.innerHTML = html.join("");
}
function drawTicksInView() {
  drawTicks(chart, room() * zoom, leftEdge() - 1 / zoom, leftEdge() + 2 / zoom);
  // Lines that have scrolled out of sight would otherwise cross the names.
  for (const lines of every(".axis .track, #path")) lines.style.clipPath = `inset(0 0 -1000000px ${view.scrollLeft}px)`;
}

// `place` ends up at `across` of the visible width.
function zoomTo(wanted, place = leftEdge(), across = 0) {
  zoom = Math.min(Math.max(wanted, 1), MOST_ZOOM);
  one("#zoom").value = Math.log2(zoom);
  // A custom property would restyle every bar, since it is inherited.
  chart.style.width = `calc(var(--names) + (100cqw - var(--names)) * ${zoom})`;
  view.scrollLeft = (place * zoom - across) * room();
  drawTicksInView();
}
one("#zoom").oninput = event => zoomTo(2 ** event.target.value, leftEdge() + 0.5 / zoom, 0.5);
one("#all").onclick = () => zoomTo(1);
for (const button of every("[data-days]")) {
  const minutes = button.dataset.days * data.day;
  button.hidden = !data.day || minutes >= data.end;
  button.onclick = () => zoomTo(data.end / minutes);
}
view.onscroll = onresize = drawTicksInView;

// Finding an order
const start = bar => parseFloat(bar.style.left), end = bar => start(bar) + parseFloat(bar.style.width);
function middle(bar) {
  const top = bar.closest("tr").getBoundingClientRect().top - chart.getBoundingClientRect().top;
  return top + parseFloat(bar.style.top) + parseFloat(bar.style.height) / 2;
}

function drawPath(bars) {
  const first = new Map(bars.toReversed().map(bar => [bar.dataset.step, bar]));
  const last = new Map(bars.map(bar => [bar.dataset.step, bar]));
  const line = (a, b) => `<line x1="${end(a)}%" y1="${middle(a)}" x2="${start(b)}%" y2="${middle(b)}"/>`;
  one("#path").innerHTML = [...first.values()]
    .flatMap(bar => bar.dataset.after.split(" ").filter(step => last.has(step)).map(step => line(last.get(step), bar)))
    .join("");
}

function bringIntoView(bars) {
  const from = Math.min(...bars.map(start)) / 100, to = Math.max(...bars.map(end)) / 100;
  zoomTo(Math.min(zoom, 0.9 / (to - from)), (from + to) / 2, 0.5);
  const top = chart.getBoundingClientRect().top - view.getBoundingClientRect().top + view.scrollTop;
  const heights = bars.map(bar => top + middle(bar)), highest = Math.min(...heights) - 60;
  if (highest < view.scrollTop || Math.max(...heights) > view.scrollTop + view.clientHeight - 20) view.scrollTop = highest;
}

function pick(numbers, moves) {
  const picked = new Set(numbers.map(String));
  document.body.classList.toggle("picking", picked.size > 0);
  for (const part of every("[data-order]")) part.classList.toggle("picked", picked.has(part.dataset.order));
  const bars = picked.size === 1 ? every("#chart .work.picked") : [];
  const found = one("#found");
  found.title = found.value = picked.size === 1 ? data.orders[numbers[0]][2] : picked.size ? `${picked.size} orders` : "";
  drawPath(bars);
  if (moves && bars.length) bringIntoView(bars);
}

one("#find").oninput = event => {
  const text = event.target.value.trim().toLowerCase();
  const where = test => [...data.orders.keys()].filter(number => text && test(data.orders[number]));
  const exact = where(([name]) => name.toLowerCase() === text);
  const numbers = exact.length ? exact : where(order => order.slice(0, 2).some(word => word.toLowerCase().includes(text)));
  pick(numbers, true);
  if (text && !numbers.length) one("#found").value = "No such order";
};
view.onclick = event => {
  const part = event.target.closest("[data-order]");
  if (!part && !event.target.closest("#chart")) return;
  one("#find").value = "";
  pick(part && !part.matches(".picked") ? [part.dataset.order] : [], !part?.closest("#resources, #dispatch"));
};

// What is shown, and what is printed
function bind(query, apply) {
  for (const input of every(query)) (input.onchange = () => apply(input))();
}
const flag = (name, isOn) => document.body.classList.toggle(name, isOn);
one("#overlay").parentElement.hidden = !one(".previous");
bind("#overlay", box => flag("hide-previous", !box.checked));
bind("#critical", box => flag("show-critical", box.checked));
bind("#page-a-day", box => flag("page-a-day", box.checked));
every("#parts [value=orders], #parts [value=tables]").forEach(box => (box.checked = false));
bind("#parts input", box => document.getElementById(box.value).classList.toggle("unprinted", !box.checked));
for (const key of ["machine", "day"]) {
  const values = new Set(every(`[data-${key}]`).map(part => part.dataset[key]).filter(Boolean));
  one(`#${key}`).append(...[...values].sort().map(value => new Option(value, value)));
  one(`#${key}`).hidden = values.size < 2;
}
bind("#machine, #day", () => {
  const isOther = (part, key) => !["", part.dataset[key]].includes(one(`#${key}`).value);
  for (const list of every("[data-day]")) list.hidden = isOther(list, "day");
  for (const lists of every("[data-machine]")) lists.hidden = isOther(lists, "machine") || !lists.querySelector("table:not([hidden])");
});
one("#print").onclick = () => print();
one("#span [value=days]").disabled = !data.midnights;

function fitToPaper(part, from, to) {
  const times = 1 / (to - from);
  part.style.setProperty("--print-zoom", times);
  part.style.setProperty("--print-from", from * times);
  drawTicks(part, PAPER_PIXELS * times, from, to - 0.8 * TICK_PIXELS / PAPER_PIXELS / times);
}
function chartOfDay([minute, name], next) {
  const from = minute / data.end, to = (next?.[0] ?? minute + data.day) / data.end;
  const copy = one("#resources").cloneNode(true);
  copy.removeAttribute("id");
  copy.classList.add("one-day");
  copy.querySelector("h2").textContent = name;
  for (const box of copy.querySelectorAll("tbody .track > *")) if (end(box) < 100 * from + 1e-3 || start(box) > 100 * to - 1e-3) box.remove();
  fitToPaper(copy, from, to);
  return copy.querySelector(".work") ? [copy] : [];
}
onbeforeprint = () => {
  const span = one("#span").value;
  fitToPaper(chart, ...(span === "view" ? [leftEdge(), leftEdge() + 1 / zoom] : [0, 1]));
  flag("day-by-day", span === "days");
  if (span === "days") one("#resources").after(...data.midnights.flatMap((day, n) => chartOfDay(day, data.midnights[n + 1])));
};
onafterprint = () => {
  for (const copy of every(".one-day")) copy.remove();
  drawTicksInView();
};

// A large plant opens at the present, close enough for most bars to have a label.
const needed = LABEL_PIXELS * data.end / data.typicalBar / room();
zoomTo(needed > 1.5 ? needed : 1, data.now / data.end, 0.1);
