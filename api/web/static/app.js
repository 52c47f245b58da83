// Every screen works without this. It streams answers, and saves a few page loads.
"use strict";

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

async function send(form) {
  const options = { method: "POST", body: new URLSearchParams(new FormData(form)), headers: { "X-Requested-With": "fetch" } };
  const reply = await fetch(form.action, options).catch(() => {
    throw new Error("The server cannot be reached. Try again.");
  });
  if (reply.redirected) throw new Error("You are signed out. Reload the page to sign in again.");
  if (!reply.ok) throw new Error((await reply.json().catch(() => ({}))).detail || "Something failed. Try again.");
  return reply;
}

async function* lines(reply) {
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const parts = (rest + chunk.value).split("\n");
    rest = parts.pop();
    yield* parts.map((part) => JSON.parse(part));
  }
}

async function ask(form) {
  const { question, follows } = form.elements;
  const text = element("div", { className: "prose" });
  const step = element("p", { className: "pending", textContent: "Searching…" });
  const card = element("article", { className: "card answer", ariaBusy: "true" });
  card.append(element("h2", { textContent: question.value }), text, step);
  document.querySelector("#start")?.remove();
  document.querySelector("#conversation").append(card);
  try {
    for await (const line of lines(await send(form))) {
      if (line.error) throw new Error(line.error);
      if (line.step) step.textContent = `${line.step}…`;
      if (line.block) text.insertAdjacentHTML("beforeend", line.block);
      if (line.html) {
        card.outerHTML = line.html;
        const answer = document.querySelector("#conversation").lastElementChild;
        Object.assign(question, { value: "", placeholder: answer.dataset.prompt });
        follows.value = answer.dataset.id;
        answer.scrollIntoView({ block: "nearest" });
        return;
      }
    }
    throw new Error("The answer was cut off. Try again.");
  } catch (error) {
    card.ariaBusy = "false";
    Object.assign(step, { className: "note bad", role: "alert", textContent: error.message });
  }
}

async function inline(form) {
  form.querySelector("[role=alert]")?.remove();
  try {
    const message = element("span", { className: "quiet", role: "status", textContent: await (await send(form)).text(), tabIndex: -1 });
    (form.closest("details") || form).replaceWith(message);
    message.focus();
  } catch (error) {
    form.append(element("p", { className: "note bad", role: "alert", textContent: error.message }));
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  const handle = form.id === "ask" ? ask : "inline" in form.dataset && inline;
  if (!handle) return;
  event.preventDefault();
  const button = form.querySelector("button");
  button.disabled = true;
  await handle(form);
  button.disabled = false;
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    document.querySelector("#search")?.focus();
  }
});

for (const type of ["pointerover", "focusin"]) {
  document.querySelector(".graph")?.addEventListener(type, (event) => {
    const slug = event.target.closest("[data-slug]")?.dataset.slug;
    for (const line of document.querySelectorAll(".graph path")) line.classList.toggle("lit", line.dataset.ends.split(" ").includes(slug));
  });
}
