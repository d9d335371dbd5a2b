// What is on the canvas. A view is a `root` group with some groups `opened` in place, or the nodes around a
// `centre`. Views are values, and none has more boxes than can be laid out at once.

const MAX_BOXES = 110;
const RADIUS = 3;

const firstView = { root: home, opened: new Set(picture.opened.map((group) => groups[group])) };

/** The nodes and folded groups that get a box, and the open groups around them. */
function contents({ root, opened, centre }) {
  if (centre) return { items: neighbourhood(centre), frames: [] };
  const [items, frames, pending] = [[], [], [...root.members]];
  for (const member of pending) {
    (opened.has(member) ? frames : items).push(member);
    if (opened.has(member)) pending.push(...member.members);
  }
  return { items, frames };
}

function neighbours(node) {
  return new Set([...edgesInto(node).map((edge) => edge.source), ...edgesOutOf(node).map((edge) => edge.target)]);
}

function neighbourhood(centre) {
  const distances = new Map([[centre, 0]]);
  for (const [node, distance] of distances) {
    for (const other of distance < RADIUS ? neighbours(node) : []) {
      if (!distances.has(other) && distances.size < MAX_BOXES / 2) distances.set(other, distance + 1);
    }
  }
  return [...distances.keys()];
}

function entering(group) {
  return { root: group, opened: new Set() };
}

/** The view with these groups open too, if they fit. */
function opening(view, more) {
  const wider = { root: view.root, opened: new Set([...view.opened, ...more]) };
  return contents(wider).items.length <= MAX_BOXES ? wider : undefined;
}

function folding(view, group) {
  return { root: view.root, opened: new Set([...view.opened].filter((other) => other !== group)) };
}

/** A view that shows the node or group: this one if it can, else the widest that fits. */
function revealing(view, item) {
  const { items, frames } = contents(view);
  if (items.includes(item) || frames.includes(item)) return view;
  const way = enclosing(item);
  const wider = !view.centre && way.includes(view.root) && opening(view, way);
  return wider || way.map((root) => opening(entering(root), way)).findLast(Boolean);
}

/** The boxes of a view, with one link for all the edges between two of them. */
function sceneOf(view) {
  const { items, frames } = contents(view);
  const boxes = new Map(items.map((item) => [item.id, { id: item.id, item, frame: item.parent }]));
  const homes = new Map(items.flatMap((item) => (item.nodes ?? [item]).map((node) => [node, boxes.get(item.id)])));
  const around = new Set(enclosing(view.root));

  // What lies outside the root shows as the largest group that does, once as a source and once as a target.
  function outside(node, side) {
    const item = [node, ...enclosing(node)].find((each) => around.has(each.parent));
    const id = `${side}-${item.id}`;
    if (!boxes.has(id)) boxes.set(id, { id, item, side });
    return boxes.get(id);
  }

  const links = new Map();
  for (const node of homes.keys()) {
    for (const edge of [...edgesInto(node), ...edgesOutOf(node).filter(({ target }) => !homes.has(target))]) {
      if (view.centre && !(homes.has(edge.source) && homes.has(edge.target))) continue;
      const source = homes.get(edge.source) ?? outside(edge.source, "from");
      const target = homes.get(edge.target) ?? outside(edge.target, "to");
      const id = `${source.id} ${target.id}`;
      if (source === target) continue;
      if (!links.has(id)) links.set(id, { id, source, target, tensors: new Set() });
      if (edge.tensor) links.get(id).tensors.add(edge.tensor);
    }
  }
  for (const box of view.centre ? boxes.values() : []) {
    box.beyond = [...neighbours(box.item)].filter((other) => !homes.has(other)).length;
  }
  const order = ({ item, side }) => position(item) + ({ from: -1, to: 1 }[side] ?? 0) * nodes.length;
  return {
    boxes: [...boxes.values()].sort((a, b) => order(a) - order(b)),
    frames: frames.map((group) => ({ id: group.id, item: group, frame: group.parent })),
    links: [...links.values()],
  };
}
