// The page's state, and what the user can do to it.

const searchField = document.getElementById("search");
let view, scene, selected, matches;
let currentMatch = -1;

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

function topBox() {
  return scene.boxes.toSorted((a, b) => a.y - b.y)[0];
}

function select(item) {
  selected = item;
  showDetails(item);
  highlight();
}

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

function goTo(item) {
  const [target, before] = [isGroup(item) ? item : boxed(item), view];
  show(revealing(view, target));
  (view === before ? bringIntoSight : fitReadably)(shownAs(target));
  select(item);
}

/** Makes a group the root. `from` is what the user comes up from, which stays in sight. */
function enter(group, from) {
  show(group === groups[0] ? firstView : entering(group));
  survey((from && shownAs(from)) ?? topBox());
  select(undefined);
}

function showAround(node) {
  const centre = boxed(node);
  show({ ...entering(enclosing(centre).at(-1)), centre });
  fitReadably(shownAs(centre));
  select(node);
}

/** Folds or unfolds in place, with the group's top edge held still. One that does not fit is entered. */
function toggle(group) {
  const next = view.opened.has(group) ? folding(view, group) : opening(view, [group]);
  if (!next || !enclosing(group).includes(view.root)) return enter(group);
  const top = ({ x, y, height }) => ({ x, y: y - height / 2 });
  const at = onCanvas(top(shownAs(group)));
  show(next);
  pin(top(shownAs(group)), at);
  select(group);
}

function placedAt(event) {
  return event.target.closest(".box, .frame")?.placed;
}

canvas.addEventListener("click", (event) => hasDragged || select(placedAt(event)?.item));
canvas.addEventListener("dblclick", (event) => {
  const { item, side } = placedAt(event) ?? {};
  if (side) goTo(item);
  else if (item && isGroup(item)) toggle(item);
  else if (item?.bodies.length) enter(item.bodies.find((body) => body.mark === item.mark) ?? item.bodies[0]);
});

searchField.addEventListener("input", () => {
  matches = searchField.value.trim() ? search(searchField.value) : undefined;
  currentMatch = -1;
  showMatches(matches, currentMatch);
  highlight();
});
searchField.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !matches?.length) return;
  currentMatch = (event.shiftKey ? Math.max(currentMatch, 0) + matches.length - 1 : currentMatch + 1) % matches.length;
  showMatches(matches, currentMatch < MAX_ROWS ? currentMatch : -1);
  goTo(matches[currentMatch]);
});

const zoomIn = () => zoom(1.25);
const zoomOut = () => zoom(0.8);
const pan = (right, down) => () => aim(camera.x - 80 * right, camera.y - 80 * down);
const KEYS = new Map(Object.entries({
  "/": () => searchField.select(),
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  0: fit,
  Escape: () => select(undefined),
  ArrowLeft: pan(-1, 0),
  ArrowRight: pan(1, 0),
  ArrowUp: pan(0, -1),
  ArrowDown: pan(0, 1),
}));
addEventListener("keydown", (event) => {
  if (event.target === searchField || event.ctrlKey || event.metaKey || event.altKey || !KEYS.has(event.key)) return;
  event.preventDefault();
  KEYS.get(event.key)();
});
document.getElementById("zoom-in").onclick = zoomIn;
document.getElementById("zoom-out").onclick = zoomOut;
document.getElementById("fit").onclick = fit;

const centre = nodes[picture.centre];
const firstInSight = centre ?? groups[0].nodes.find((node) => node.mark === "error");
show(firstView);
if (firstInSight) fitReadably(shownAs(firstInSight));
else survey(topBox());
select(centre);
