// The admin screens work without this. It keeps progress fresh, and guards against double clicks and lost edits.
"use strict";

{
  const live = document.querySelector("#live");
  // Slowly when idle, as the schedule may start a sync at any time.
  const later = () => setTimeout(refresh, "busy" in live.dataset ? 2000 : 30000);
  let shown = live?.innerHTML;

  async function refresh() {
    const reply = document.hidden ? null : await fetch(live.dataset.address).catch(() => null);
    if (reply?.redirected || reply?.status === 403 || reply?.status === 404) return;
    const text = reply?.ok ? await reply.text().catch(() => "") : "";
    const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("#live");
    if (fresh) {
      live.toggleAttribute("data-busy", "busy" in fresh.dataset);
      if (fresh.innerHTML !== shown) replace(fresh);
    }
    later();
  }

  // The reader keeps their focus, and what they have opened or closed.
  function replace(fresh) {
    const stops = () => [...live.querySelectorAll("a, summary")];
    const identity = (stop) => stop.getAttribute("href") ?? stop.localName;
    const focused = stops().filter((stop) => stop === document.activeElement).map(identity)[0];
    const open = live.querySelector("details")?.open;
    shown = fresh.innerHTML;
    live.replaceChildren(...fresh.childNodes);
    if (open !== undefined) live.querySelector("details")?.toggleAttribute("open", open);
    stops().find((stop) => identity(stop) === focused)?.focus({ preventScroll: true });
  }

  if (live) later();

  document.addEventListener("submit", (event) => {
    const button = event.submitter;
    if (event.defaultPrevented || !event.target.dataset.wait || !button) return;
    const label = button.textContent;
    Object.assign(button, { disabled: true, textContent: event.target.dataset.wait });
    addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent: label }), { once: true });
  });

  const guarded = document.querySelector("form[data-guard]");
  if (guarded) {
    guarded.addEventListener("input", () => (guarded.dataset.guard = "changed"));
    guarded.addEventListener("submit", () => (guarded.dataset.guard = ""));
    guarded.querySelector(".review a")?.addEventListener("click", () => (guarded.dataset.guard = ""));
    addEventListener("beforeunload", (event) => guarded.dataset.guard && event.preventDefault());
  }

  for (const picker of document.querySelectorAll(".people-picker")) {
    const some = picker.querySelector(".some");
    const follow = () => {
      some.hidden = !picker.querySelector("[value=some]").checked;
      for (const control of some.querySelectorAll("input, textarea")) control.disabled = some.hidden;
    };
    picker.addEventListener("change", follow);
    follow();
  }

  for (const text of navigator.clipboard ? document.querySelectorAll("[data-copy]") : []) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
    button.addEventListener("click", () =>
      navigator.clipboard.writeText(text.textContent).then(
        () => (button.textContent = "Copied"),
        () => getSelection().selectAllChildren(text),
      ),
    );
    text.after(button);
  }
}
