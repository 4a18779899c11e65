// Small comforts. Every form also works without them.
"use strict";

// A slider and the number field that it names follow each other.
for (const slider of document.querySelectorAll("[data-twin]")) {
  const field = slider.form.elements[slider.dataset.twin];
  slider.addEventListener("input", () => (field.value = slider.value));
  field.addEventListener("input", () => (slider.value = field.value));
}

document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
