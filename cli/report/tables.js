for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const table = heading.closest("table");
    const numeric = heading.classList.contains("number");
    // Numbers begin with the largest, and names with A.
    const was = heading.getAttribute("aria-sort");
    const descending = was ? was === "ascending" : numeric;
    for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const compare = (a, b) => numeric
      ? a.dataset.value - b.dataset.value
      : a.textContent.localeCompare(b.textContent, "en", {numeric: true});
    const column = heading.cellIndex;
    const rows = [...table.tBodies[0].rows];
    rows.sort((a, b) => compare(a.cells[column], b.cells[column]) * (descending ? -1 : 1));
    table.tBodies[0].replaceChildren(...rows);
  });
}
document.getElementById("filter").addEventListener("input", ({target}) => {
  const words = target.value.toLowerCase().split(/\s+/);
  for (const row of document.querySelectorAll("#workloads tbody tr")) {
    const text = [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every(word => text.includes(word));
  }
});
