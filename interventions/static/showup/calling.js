// Keys and focus for the caller's pages. Every page also works without this file.

const isTyping = (element) => element.matches("textarea, select, input:not([type=radio], [type=checkbox])");

// The theme hides the page until it has started, and nothing hidden can take focus.
addEventListener("load", () =>
  requestAnimationFrame(() => {
    const first = document.querySelector("[data-focus]");
    if (document.activeElement === document.body) first?.focus({ preventScroll: true });
    document.querySelector("form [role=alert]")?.scrollIntoView({ block: "nearest" });
  }),
);

// A letter answers the visit in focus, or else the first that has no answer yet.
function answer(card, key) {
  const open = () => [...card.querySelectorAll("[data-expected]")].find((each) => !each.querySelector(":checked"));
  const question = document.activeElement.closest("[data-question]") ?? open() ?? [...card.querySelectorAll("[data-expected]")].pop();
  const radio = question?.querySelector(`[data-answer="${key}"] input`);
  if (!radio) return false;
  radio.checked = true;
  (open()?.querySelector("input") ?? card.querySelector("[data-save]")).focus();
  return true;
}

function press(card, key) {
  const control = card.querySelector(`[data-key="${key}"]`);
  control?.click();
  if (control?.parentElement.open) control.parentElement.querySelector("button, select, input").focus();
  return Boolean(control);
}

// Letters act only while focus is in the card, so that they can't fire by accident elsewhere.
document.addEventListener("keydown", (event) => {
  const card = event.target.closest("[data-keys]");
  if (!card || event.repeat || event.altKey) return;
  if (event.key === "Enter") {
    const own = event.target.matches("input") && event.target.closest("[data-submits]")?.querySelector("button");
    const saves = event.target === card || ((event.ctrlKey || event.metaKey) && event.target.closest("#call"));
    const button = own || (saves && card.querySelector("[data-save]"));
    if (button) {
      event.preventDefault();
      button.click();
    }
  } else if (event.key === "Escape" && isTyping(event.target)) {
    card.focus({ preventScroll: true });
  } else if (["Backspace", "Delete"].includes(event.key) && event.target.matches("[data-answer] input")) {
    event.target.closest("[data-question]").querySelectorAll("input").forEach((radio) => (radio.checked = false));
  } else if (/^[a-z]$/i.test(event.key) && !event.ctrlKey && !event.metaKey && !isTyping(event.target)) {
    const key = event.key.toUpperCase();
    if (answer(card, key) || press(card, key)) event.preventDefault();
  }
});

// The second half of a double click would clear the mark just made, or close the next row's task.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
}, { capture: true });

// A second click takes an answer back, which a radio button can't do by itself.
let wasChosen = null;
document.addEventListener("pointerdown", (event) => {
  wasChosen = event.target.closest("[data-answer]")?.querySelector(":checked");
});
document.addEventListener("click", (event) => {
  if (event.target === wasChosen) {
    wasChosen.checked = false;
    wasChosen = null;
  }
  const dialled = event.target.closest("[data-dial]")?.parentElement.querySelector("[type=radio]");
  if (dialled) dialled.checked = true;
});

document.addEventListener("input", (event) => {
  if (!event.target.dataset.filters) return;
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain(event.target.value).split(/\s+/);
  for (const row of document.getElementById(event.target.dataset.filters).rows) {
    const name = plain(row.querySelector("[data-filtered]").textContent);
    row.hidden = !words.every((word) => name.includes(word));
  }
});

// A mark that did not reach the server must not look as if it had.
document.addEventListener("htmx:beforeSwap", (event) => {
  if (!event.detail.xhr.responseURL.endsWith(event.detail.requestConfig.path)) {
    event.detail.shouldSwap = false;
    location.reload();
  }
});
document.addEventListener("htmx:afterRequest", (event) => {
  const notice = document.getElementById("unsaved");
  if (!notice) return;
  notice.hidden = event.detail.successful;
  if (!notice.hidden) notice.scrollIntoView({ block: "nearest" });
});
