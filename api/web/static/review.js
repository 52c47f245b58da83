// Reviewing by keyboard. Every key only presses a control that is on the screen.
"use strict";
{
  const cards = [...document.querySelectorAll(".claim")];
  const boxes = [...document.querySelectorAll(".claim [type=checkbox]")];
  const all = document.querySelector("#all");
  const current = () => document.activeElement.closest(".claim");
  let waiting = null; // the button whose note is being typed

  if (all) {
    all.parentElement.hidden = document.querySelector("#keys").hidden = false;
    all.addEventListener("change", () => boxes.forEach((box) => (box.checked = all.checked)));
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-noted]");
    const note = button?.form.elements.note;
    if (note && !note.value.trim()) {
      event.preventDefault();
      waiting = button;
      note.placeholder = `Why? Enter to ${button.textContent.toLowerCase()}`;
      note.focus();
    }
  });

  document.addEventListener("focusin", () => {
    if (waiting && document.activeElement !== waiting.form.elements.note) waiting = null;
    for (const mark of document.querySelectorAll(".reviewed .cite")) {
      if (mark.classList.toggle("lit", mark.hash === `#${current()?.id}`)) {
        mark.closest(".reviewed").scrollBy(0, mark.getBoundingClientRect().top - innerHeight / 2);
      }
    }
  });

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.target.closest("textarea, select, input:not([type=checkbox])")) {
      if (event.key === "Escape") (current() || event.target).focus();
      if (event.key !== "Enter" || event.shiftKey || !waiting) return;
      waiting.click();
    } else if (event.key === "j" || event.key === "k") {
      cards[Math.max(cards.indexOf(current()) + (event.key === "j" ? 1 : -1), 0)]?.focus();
    } else if (event.key === "x") {
      current()?.querySelector("[type=checkbox]")?.click();
    } else if (event.key === "*") {
      all?.click();
    } else if (/^[arfu]$/.test(event.key) && !event.repeat) {
      const within = boxes.some((box) => box.checked) ? document.querySelector("#bulk") : current();
      within?.querySelector(`[aria-keyshortcuts="${event.key}"]`)?.click();
    } else return;
    event.preventDefault();
  });

  cards.find((card) => location.hash === `#${card.id}`)?.focus();
}
