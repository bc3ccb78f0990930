// Views are plain descriptions, and `draw` changes only what differs, so that an update takes away
// no focus, selection, scroll position or half-typed text. Nothing here parses markup.

const SVG_TAGS = new Set(["svg", "path"]);

/** @type {WeakMap<Node, {slot: string, props: Tag["props"]}>} */
const drawn = new WeakMap();

/**
 * Props are attributes, but for `key` (an item's identity in a list), `style` (an object), `on...`
 * (a handler) and `.name` (a property, set whenever its value changes).
 * @param {string} selector The tag's name, and any classes: "span.chip.small".
 * @param {Tag["props"]} [props]
 * @param {View[]} children
 * @returns {Tag}
 */
export function h(selector, props = {}, ...children) {
  const [name, ...classes] = selector.split(".");
  if (props.class) classes.push(String(props.class));
  return { name, props: { ...props, class: classes.join(" ") || null }, children };
}

/**
 * Makes `views` the content of `parent`.
 * @param {Element} parent
 * @param {View[]} views
 */
export function draw(parent, views) {
  const bySlot = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.slot, node]));
  const wanted = new Set(nodesFor(views, "", bySlot));
  for (const node of [...parent.childNodes]) if (!wanted.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {View[]} views
 * @param {string} prefix
 * @param {Map<string | undefined, Node>} bySlot
 * @returns {Node[]}
 */
function nodesFor(views, prefix, bySlot) {
  return views.flatMap((view, index) => {
    if (view === null || view === undefined || view === false || view === "") return [];
    if (view instanceof Node) return view;
    if (Array.isArray(view)) return nodesFor(view, `${prefix}${index}/`, bySlot);
    if (typeof view !== "object") return textFor(String(view), prefix + index, bySlot);
    const slot = `${prefix}${view.name} ${view.props.key ?? index}`;
    return elementFor(view, slot, /** @type {HTMLElement | undefined} */ (bySlot.get(slot)));
  });
}

/**
 * @param {string} text
 * @param {string} slot
 * @param {Map<string | undefined, Node>} bySlot
 */
function textFor(text, slot, bySlot) {
  const node = bySlot.get(slot) ?? new Text();
  if (node.nodeValue !== text) node.nodeValue = text;
  drawn.set(node, { slot, props: {} });
  return node;
}

/**
 * @param {Tag} tag
 * @param {string} slot
 * @param {HTMLElement | SVGElement} element
 */
function elementFor(tag, slot, element = create(tag.name)) {
  const before = drawn.get(element)?.props ?? {};
  draw(element, tag.children);
  for (const name in { ...before, ...tag.props }) {
    if (name !== "key" && before[name] !== tag.props[name]) setProp(element, name, tag.props[name]);
  }
  drawn.set(element, { slot, props: tag.props });
  return element;
}

/** @param {string} name */
function create(name) {
  return SVG_TAGS.has(name)
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {string} name
 * @param {unknown} value
 */
function setProp(element, name, value) {
  if (name === "style") Object.assign(element.style, value);
  else if (name.startsWith("on")) Reflect.set(element, name, value);
  else if (name.startsWith(".")) Reflect.set(element, name.slice(1), value);
  else if (value === null || value === undefined || value === false) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : String(value));
}

/**
 * The value of the field that an event is about.
 * @param {Event} event
 */
export const valueOf = (event) => /** @type {HTMLInputElement} */ (event.target).value;
