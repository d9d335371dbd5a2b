// The page's state, and what the user can do to it.

const searchField = document.getElementById("search");
let view, scene, selected, matches;
let currentMatch = -1;

// The browser's history holds only keys. One from before a reload leads to the overview.
const visits = new Map();
let visit;

function show(next) {
  if (next === view) return;
  view = next;
  scene = sceneOf(view);
  draw(scene);
  showTrail(view);
}

/** The box or frame that shows a node or group, which may be that of a folded group around it. */
function shownAs(item) {
  const shown = [...scene.boxes, ...scene.frames].filter((each) => !each.side);
  const way = [item, ...enclosing(item)];
  return way.map((step) => shown.find((each) => each.item === step)).find(Boolean);
}

/** Where the flow starts: at the first input in sight, or else at the top. */
function firstBox() {
  const inputs = picture.lists.Inputs.flatMap(([, , node]) => nodes[node] ?? []);
  const starts = [...inputs, ...view.root.nodes.filter((node) => node.style === "input")];
  return starts.map(shownAs).find(Boolean) ?? scene.boxes.toSorted((a, b) => a.y - b.y)[0];
}

/** Shows a view with an item selected, and then aims the camera. */
function arrive(next, item, frame) {
  const wasOnCanvas = canvas.contains(document.activeElement);
  if (visit) visit.frame = refit;
  show(next);
  frame();
  selected = item;
  showDetails(item);
  highlight();
  if (wasOnCanvas && !canvas.contains(document.activeElement)) ((item && shownAs(item)?.element) ?? canvas).focus();
}

/** Takes a step that the browser's Back button undoes. */
function go(next, item, frame = () => {}) {
  const isSamePlace = !visit || (next === view && item === selected);
  arrive(next, item, frame);
  const key = Math.random();
  visits.set(key, (visit = { view, item }));
  history[isSamePlace ? "replaceState" : "pushState"](key, "");
}

addEventListener("popstate", ({ state }) => {
  const earlier = visits.get(state) ?? { view: firstView, frame: frameFirstView };
  arrive(earlier.view, earlier.item, earlier.frame);
  visit = earlier;
});

function highlight() {
  const chosen = selected && (isGroup(selected) ? selected : boxed(selected));
  const matching = new Set((matches ?? []).map(boxed));
  for (const { item, element } of [...scene.boxes, ...scene.frames]) {
    element.classList.toggle("selected", item === chosen);
    element.classList.toggle("match", (item.nodes ?? [item]).some((node) => matching.has(node)));
  }
  for (const { source, target, element } of scene.links) {
    element.classList.toggle("selected", source.item === chosen || target.item === chosen);
  }
}

function select(item) {
  go(view, item);
}

function frameFirstView() {
  const focus = nodes[picture.centre] ?? home.nodes.find((node) => node.mark === "error");
  fitReadably(focus ? shownAs(focus) : firstBox());
}

function showOverview() {
  go(firstView, undefined, frameFirstView);
}

function goTo(item) {
  const target = isGroup(item) ? item : boxed(item);
  const next = revealing(view, target);
  const frame = next === view ? bringIntoSight : fitReadably;
  go(next, item, () => frame(shownAs(target)));
}

/** Makes a group the root. `from` is what the user comes up from, which stays in sight. */
function enter(group, from) {
  go(group === home ? firstView : entering(group), undefined, () => fitReadably((from && shownAs(from)) ?? firstBox()));
}

function showAround(node) {
  const centre = boxed(node);
  go({ ...entering(enclosing(centre).at(-1)), centre }, node, () => fitReadably(shownAs(centre)));
}

/** Folds or unfolds in place, with the group's top edge held still. One that does not fit is entered. */
function toggle(group) {
  const next = view.opened.has(group) ? folding(view, group) : opening(view, [group]);
  if (!next || !enclosing(group).includes(view.root)) return enter(group);
  const top = ({ x, y, height }) => ({ x, y: y - height / 2 });
  const at = onCanvas(top(shownAs(group)));
  go(next, group, () => pin(top(shownAs(group)), at));
}

/** What a double click does. */
function activate({ item, side }) {
  if (side) goTo(item);
  else if (isGroup(item)) toggle(item);
  else if (item.bodies.length) enter(item.bodies.find((body) => body.mark === item.mark) ?? item.bodies[0]);
}

function placedAt(event) {
  return event.target.closest(".box, .frame")?.placed;
}

canvas.addEventListener("click", (event) => hasDragged || select(placedAt(event)?.item));
canvas.addEventListener("dblclick", (event) => placedAt(event) && activate(placedAt(event)));
canvas.addEventListener("keydown", ({ key, target: { placed } }) => {
  if (key !== "Enter" || !placed) return;
  if (placed.item === selected) activate(placed);
  else select(placed.item);
});
canvas.addEventListener("keyup", ({ key, target }) => key === "Tab" && target.placed && bringIntoSight(target.placed));

function searchFor(words) {
  searchField.value = words;
  matches = words.trim() ? search(words) : undefined;
  currentMatch = -1;
  showMatches(matches, currentMatch);
  highlight();
}

searchField.addEventListener("input", () => searchFor(searchField.value));
searchField.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !matches?.length) return;
  currentMatch = (event.shiftKey ? Math.max(currentMatch, 0) + matches.length - 1 : currentMatch + 1) % matches.length;
  showMatches(matches, currentMatch < MAX_ROWS ? currentMatch : -1);
  goTo(matches[currentMatch]);
});
for (const part of [searchField, matchList]) {
  part.addEventListener("keydown", (event) => {
    const stops = [searchField, ...matchList.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    if (step) return stops[stops.indexOf(event.target) + step]?.focus();
    searchFor("");
    canvas.focus();
  });
}

const zoomIn = () => zoom(1.25);
const zoomOut = () => zoom(0.8);
const pan = (right, down) => () => aim(camera.x - 80 * right, camera.y - 80 * down);
const KEYS = new Map(Object.entries({
  "/": () => searchField.select(),
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  0: fit,
  o: showOverview,
  Escape: () => select(undefined),
  ArrowLeft: pan(-1, 0),
  ArrowRight: pan(1, 0),
  ArrowUp: pan(0, -1),
  ArrowDown: pan(0, 1),
}));
addEventListener("keydown", (event) => {
  if (event.target === searchField || event.ctrlKey || event.metaKey || event.altKey || !KEYS.has(event.key)) return;
  if (event.key.startsWith("Arrow") && event.target.closest("aside")) return;
  event.preventDefault();
  KEYS.get(event.key)();
});
document.getElementById("zoom-in").onclick = zoomIn;
document.getElementById("zoom-out").onclick = zoomOut;
document.getElementById("fit").onclick = fit;
document.getElementById("overview").onclick = showOverview;

go(firstView, nodes[picture.centre], frameFirstView);
