// Brings each part of the page to life.

const each = (selector, mount) => document.querySelectorAll(selector).forEach(mount);

each("[data-copy]", mountCopy);
each("[data-sortable]", mountTable);
each("[data-opens]", mountOpener);
each('[data-widget="grid"]', (root) => new GridMap(root));
each('[data-widget="timeline"]', (root) => new Timeline(root));
each('[data-widget="ranks"]', mountRanks);

addEventListener("scroll", hideTooltip, { passive: true });
addEventListener("pointerdown", (event) => event.target.closest(".plot") || hideTooltip());
