// Small comforts. Every form also works without them.
"use strict";

// A slider and the number field that it names follow each other.
for (const slider of document.querySelectorAll("[data-twin]")) {
  const field = slider.form.elements[slider.dataset.twin];
  slider.addEventListener("input", () => (field.value = slider.value));
  field.addEventListener("input", () => (slider.value = field.value));
}

// On a phone, a table of buttons or code is stacked, not scrolled, and each cell then carries its heading.
for (const table of document.querySelectorAll("table:has(form, code)")) {
  table.classList.add("stacked");
  for (const cell of table.querySelectorAll("td")) {
    const heading = table.tHead.rows[0].cells[cell.cellIndex];
    if (!heading.querySelector(".hidden-label")) cell.dataset.label = heading.textContent;
  }
}

document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
