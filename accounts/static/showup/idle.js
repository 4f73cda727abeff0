// Takes patients off an unattended screen. The server ends the session with or without this file.
(() => {
  const dialog = document.getElementById("idle");
  const [limit, betweenNotes] = [dialog.dataset.seconds * 1000, dialog.dataset.noteSeconds * 1000];
  const WARNING = 60_000;
  // In local storage, so that work in one tab keeps the others open, and logging out closes them.
  const KEY = "showup.activeAt";
  const idleFor = () => Date.now() - localStorage.getItem(KEY);
  let notedAt = Date.now();
  let isLeaving = false;

  function leave() {
    if (isLeaving) return;
    isLeaving = true;
    // Hidden first, because the server may be out of reach.
    document.body.style.visibility = "hidden";
    document.getElementById("ran-out").submit();
  }

  function check() {
    if (idleFor() >= limit) leave();
    else if (idleFor() < limit - WARNING) dialog.close();
    else if (!dialog.open) dialog.showModal();
  }

  async function stillHere() {
    // After the computer has slept, the first key comes before the first check.
    if (idleFor() >= limit) return leave();
    localStorage.setItem(KEY, Date.now());
    if (Date.now() - notedAt < betweenNotes) return;
    notedAt = Date.now();
    const answer = await fetch(dialog.dataset.stillHere).catch(() => null);
    if (answer?.status === 401) leave();
  }

  localStorage.setItem(KEY, Date.now());
  for (const activity of ["keydown", "pointerdown", "wheel"]) addEventListener(activity, stillHere, { passive: true });
  document.getElementById("logout-form")?.addEventListener("submit", () => {
    isLeaving = true;
    localStorage.removeItem(KEY);
  });
  addEventListener("storage", check);
  setInterval(check, 1000);
})();
