"use strict";

function enableFilters(form) {
  const PAGE = 25;
  const more = document.querySelector("#more");
  const errors = [...document.querySelectorAll("#errors article")].map((card) => [card, JSON.parse(card.dataset.facts)]);
  let limit = PAGE;

  function show(rows) {
    const { words, ...choices } = Object.fromEntries(new FormData(form));
    let matches = 0;
    limit = rows;
    for (const [card, facts] of errors) {
      const match =
        facts.words.toLowerCase().includes(words.toLowerCase()) &&
        Object.entries(choices).every(([field, value]) => !value || facts[field].includes(value));
      card.hidden = !match || ++matches > limit;
    }
    more.hidden = matches <= limit;
    form.querySelector("output").value = `${matches.toLocaleString("en")} of ${errors.length.toLocaleString("en")}`;
  }

  form.addEventListener("input", () => show(PAGE));
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => show(4 * limit));
  for (const link of document.querySelectorAll("main a[href='#errors']")) {
    link.addEventListener("click", () => {
      form.reset();
      for (const [field, value] of Object.entries(link.dataset)) form.elements[field].value = value;
      show(PAGE);
    });
  }
  show(PAGE);
}

function enableSorting(table) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      const text = (row) => row.cells[column].textContent.replaceAll(",", "");
      const order = (a, b) => (column ? text(a) - text(b) : text(a).localeCompare(text(b)));
      table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => sign * order(a, b)));
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
    }),
  );
}

document.querySelectorAll("#errors form").forEach(enableFilters);
document.querySelectorAll("table.sortable").forEach(enableSorting);
