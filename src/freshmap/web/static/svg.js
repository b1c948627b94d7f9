// Building SVG. A string child is always a text node: nothing parses markup.

function build(tag, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** `svg.text({ x: 7 }, "words", child)`. The attributes may be left out. */
export const svg = new Proxy({}, { get: (_, tag) => build.bind(null, tag) });
