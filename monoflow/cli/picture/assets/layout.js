// Gives a measured scene to dagre, which places the boxes and frames and routes the links.

// dagre's time grows with the number of ranks that links cross. The longest are left out past this many.
const MAX_CROSSED_RANKS = 450;
const HUB_LINKS = 10;
const TANGLED = 1.3; // links for each box

/** Sets `x` and `y` (the middle) of boxes and frames, and the `points` and label `x` and `y` of links. */
function layOut({ boxes, frames, links }) {
  const graph = new dagre.graphlib.Graph({ compound: true, multigraph: true });
  graph.setGraph({ nodesep: 24, edgesep: 14, ranksep: 26 });
  const framed = new Set(frames.map((frame) => frame.item));
  for (const { id, width, height } of boxes) graph.setNode(id, { width, height });
  for (const { id } of frames) graph.setNode(id, {});
  for (const { id, frame } of [...boxes, ...frames]) if (framed.has(frame)) graph.setParent(id, frame.id);

  boxes.forEach((box, place) => (box.place = place));
  const ids = new Set(links.map((link) => link.id));
  for (const link of links) {
    const { source, target } = link;
    const isCycle = ids.has(`${target.id} ${source.id}`) || !(isGroup(source.item) || isGroup(target.item));
    link.isBack = isCycle && source.place > target.place;
  }
  const ends = ({ source, target, isBack }) => (isBack ? [target.id, source.id] : [source.id, target.id]);
  const routed = shortest(boxes, structural(links));
  for (const link of routed) {
    graph.setEdge(...ends(link), { width: link.width, height: link.height, labelpos: "c" }, link.id);
  }
  if (boxes.length) dagre.layout(graph);

  for (const placed of [...boxes, ...frames]) {
    const { x, y, width, height } = graph.node(placed.id);
    Object.assign(placed, { x, y, width, height });
  }
  for (const link of links) {
    if (routed.has(link)) {
      const { points, x, y } = graph.edge(...ends(link), link.id);
      Object.assign(link, { points: link.isBack ? points.toReversed() : points, x, y });
    } else {
      Object.assign(link, arc(link), { isFar: true });
    }
  }
}

/** Control edges, a hub's links and shortcuts would pull the flow out of line. One counts if a box has no other. */
function structural(links) {
  const degree = (end, box) => links.filter((link) => link[end] === box).length;
  const isAtHub = (link) => ["source", "target"].some((end) => degree(end, link[end]) > HUB_LINKS);
  const isTangled = links.length > TANGLED * new Set(links.flatMap((link) => [link.source, link.target])).size;
  const isMinor = (link) => !link.tensors.size || isAtHub(link) || (isTangled && isShortcut(link, links));
  const minor = new Set(links.filter(isMinor));
  const order = (link) => (minor.has(link) ? Math.abs(link.source.place - link.target.place) : 0);
  const [sources, targets] = [new Set(), new Set()];
  return links.toSorted((a, b) => order(a) - order(b)).filter((link) => {
    const counts = !minor.has(link) || !sources.has(link.source) || !targets.has(link.target);
    sources.add(link.source);
    targets.add(link.target);
    return counts;
  });
}

/** Whether it joins a folded group to a box that a longer way joins it to as well. An outline has many such. */
function isShortcut({ source, target }, links) {
  if (!isGroup(source.item) && !isGroup(target.item)) return false;
  const forward = links.filter((link) => link.tensors.size && link.source.place < link.target.place);
  const onward = (box) => forward.filter((link) => link.source === box).map((link) => link.target);
  const reached = new Set(onward(source).filter((box) => box !== target));
  for (const box of reached) for (const next of onward(box)) reached.add(next);
  return reached.has(target);
}

/** The links that dagre has time for. Ranks are estimated by the longest path, with sources pulled down. */
function shortest(boxes, links) {
  const forward = links.filter(({ source, target }) => source.place < target.place);
  const ranks = new Map(boxes.map((box) => [box, 0]));
  for (const { source, target } of forward.sort((a, b) => a.target.place - b.target.place)) {
    ranks.set(target, Math.max(ranks.get(target), ranks.get(source) + 1));
  }
  for (const box of boxes.filter((each) => !ranks.get(each))) {
    const below = forward.filter(({ source }) => source === box).map(({ target }) => ranks.get(target));
    if (below.length) ranks.set(box, Math.min(...below) - 1);
  }
  const span = ({ source, target }) => Math.abs(ranks.get(target) - ranks.get(source)) || 1;
  let left = Math.max(MAX_CROSSED_RANKS, 3 * boxes.length);
  return new Set(links.toSorted((a, b) => span(a) - span(b)).filter((link) => (left -= span(link)) >= 0));
}

/** A bow from the side of one box to the side of the other. */
function arc({ source, target }) {
  const [start, end] = [source, target].map((box) => ({ x: box.x + box.width / 2, y: box.y }));
  const x = Math.max(start.x, end.x) + 40 + Math.abs(end.y - start.y) / 12;
  return { points: [start, { x, y: start.y }, { x, y: end.y }, end], x, y: (start.y + end.y) / 2 };
}
