// Lets a reader search the page's tables, and sort each by a column. A table shows its first rows until asked for more.
"use strict";

{
  const FIRST_ROWS = 15;
  const search = Object.assign(document.createElement("input"), { type: "search", id: "search", placeholder: "Search classes, selectors and methods" });
  search.ariaLabel = search.placeholder;
  document.querySelector("section h2").after(search);

  const numberIn = (cell) => parseFloat(cell.textContent.replaceAll(",", "")) || 0;

  for (const table of document.querySelectorAll("table")) {
    const [headings, ...rows] = table.rows;
    const more = document.createElement("button");
    table.after(more);
    let showsAll = false;

    const show = () => {
      const words = search.value.toLowerCase().split(/\s+/);
      let matches = 0;
      for (const row of rows) {
        const text = row.textContent.toLowerCase();
        row.hidden = !words.every((word) => text.includes(word)) || (++matches > FIRST_ROWS && !showsAll);
      }
      more.hidden = matches <= FIRST_ROWS;
      more.textContent = showsAll ? `Show the first ${FIRST_ROWS}` : `Show all ${matches.toLocaleString("en")}`;
    };

    const sortBy = (heading) => {
      const [column, isNumber] = [heading.cellIndex, heading.className === "number"];
      const descends = heading.ariaSort ? heading.ariaSort === "ascending" : isNumber;
      for (const each of headings.cells) each.ariaSort = null;
      heading.ariaSort = descends ? "descending" : "ascending";
      const order = isNumber ? (a, b) => numberIn(a) - numberIn(b) : (a, b) => a.textContent.localeCompare(b.textContent);
      rows.sort((a, b) => (descends ? -1 : 1) * order(a.cells[column], b.cells[column]));
      headings.after(...rows);
      show();
    };

    for (const heading of headings.cells) {
      const button = Object.assign(document.createElement("button"), { textContent: heading.textContent, onclick: () => sortBy(heading) });
      heading.replaceChildren(button);
    }
    more.onclick = () => {
      showsAll = !showsAll;
      show();
    };
    search.addEventListener("input", show);
    show();
  }
}
