// Sorting by a click on a heading, copying a command, and following a link.

/** Calls `sort(column, direction)` on a click. A column starts highest first, but for the first. */
function sortOnClick(table, sort) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const was = heading.getAttribute("aria-sort");
      const rises = was ? was === "descending" : column === 0;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", rises ? "ascending" : "descending");
      sort(column, rises ? 1 : -1);
    }),
  );
}

/** Orders numbers or words. NaN comes last either way. */
function compare(a, b, direction) {
  return Number.isNaN(a) - Number.isNaN(b) || direction * (a < b ? -1 : a > b ? 1 : 0);
}

function mountTable(table) {
  const rows = [...table.tBodies[0].rows];
  const key = ({ dataset, textContent }) =>
    dataset.key ? Number(dataset.key) : textContent === DASH ? NaN : textContent;
  sortOnClick(table, (column, direction) => {
    const sorted = [...rows].sort((a, b) => compare(key(a.cells[column]), key(b.cells[column]), direction));
    table.tBodies[0].append(...sorted);
    table.parentNode.scrollTop = 0;
  });
}

function mountCopy(button) {
  const code = button.previousElementSibling;
  // A line may not break at the hyphens of a flag.
  const word = (text) => (text.includes("-") && text.length < 30 ? html("span", {}, text) : text);
  code.replaceChildren(...code.textContent.split(/(\s+)/).map(word));
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // A frame or a plain http page has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

/** A link to a folded part of the page. A notebook's frame has no address to follow. */
function mountOpener(link) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const part = document.querySelector(link.getAttribute("href"));
    part.open = true;
    part.querySelector("summary").focus();
    part.scrollIntoView({ block: "start" });
  });
}
