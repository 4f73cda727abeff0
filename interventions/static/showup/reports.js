document.querySelector("[data-print-report]")?.addEventListener("click", () => window.print());
