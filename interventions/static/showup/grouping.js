// Shortcuts for ticking many clinics. The form works without them.
const clinics = [...document.querySelectorAll("#id_clinics label")];
const find = document.querySelector("#find");
const team = document.querySelector("#id_team");

find.addEventListener("input", () => {
  const wanted = find.value.trim().toLowerCase();
  for (const clinic of clinics) clinic.hidden = !clinic.textContent.toLowerCase().includes(wanted);
});
find.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());

document.querySelector("#tick-all").addEventListener("click", () => {
  for (const clinic of clinics) clinic.control.checked ||= !clinic.hidden;
});

function askForANameIfNew() {
  document.querySelector("#new-team").hidden = team.value !== "new";
}
team.addEventListener("change", askForANameIfNew);
askForANameIfNew();
