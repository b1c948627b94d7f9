// <site-map> draws the nodes that the server gives it. Only the browser knows how much room there is.
import { network, tiles } from "./map-drawing.js";

class SiteMap extends HTMLElement {
  static observedAttributes = ["drawing"];
  #width = 0;

  connectedCallback() {
    new ResizeObserver(() => requestAnimationFrame(() => this.#fit())).observe(this);
    this.#fit();
  }

  attributeChangedCallback() {
    if (this.#width) this.#draw();
  }

  #fit() {
    if (!this.clientWidth || this.clientWidth === this.#width) return;
    this.#width = this.clientWidth;
    this.#draw();
  }

  #draw() {
    const given = JSON.parse(this.getAttribute("drawing"));
    const draw = given.by === "link" ? network : tiles;
    const [drawing, notes] = draw({ ...given, width: this.#width });
    const note = document.createElement("small");
    note.append(...notes.filter(Boolean));
    this.replaceChildren(drawing, note);
  }
}

customElements.define("site-map", SiteMap);
