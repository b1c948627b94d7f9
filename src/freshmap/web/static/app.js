// What a screen gains from a script. Each works without one.
import { keepCurrent } from "./live.js";

// A browser may bring a page back with its controls as the reader left them, and not as its rows are.
addEventListener("pageshow", (event) => {
  if (event.persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward")
    for (const form of document.forms) form.reset();
});

// A choice applies at once, but for one by keyboard, where each arrow key is a choice.
let isByKeyboard = false;
addEventListener("keydown", () => (isByKeyboard = true));
addEventListener("pointerdown", () => (isByKeyboard = false));
addEventListener("change", ({ target }) => {
  if (target.matches("select") && !isByKeyboard) target.form.requestSubmit();
});

// Fields left empty stay out of the address.
addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

const local = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

function localise(page) {
  for (const time of page.querySelectorAll("time.local"))
    time.textContent = local.format(new Date(time.dateTime));
}

localise(document);
if (document.body.dataset.version) keepCurrent(localise);
