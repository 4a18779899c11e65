// Small comforts. Every form also works without them.
"use strict";

document.addEventListener("input", ({ target }) => {
  // A slider and its number field follow each other.
  for (const twin of target.form?.querySelectorAll(`[data-twin="${target.dataset.twin}"]`) ?? []) {
    if (twin !== target) twin.value = target.value;
  }
});

document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
