"""A watched tab, and ways to read its charts."""

SWEEP = "sweep example.csv --preset sma-cross --fee 0.05%"
REPLAY = "replay example.csv --preset sma-cross --fee 0.05% --param fast=10 --param slow=50"
VALIDATE = "validate example.csv --preset sma-cross --fee 0.05%"

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}

# A closed <details> has no room for its charts, and draws them when it opens.
DRAWN = """() => [...document.querySelectorAll(".plot")]
    .every((plot) => !plot.checkVisibility() || plot.querySelector(".marks"))"""


class Tab:
    """A file open in a browser that is offline, with all that went wrong in it."""

    def __init__(self, browser, path, **screen):
        self.faults = []
        self.context = browser.new_context(offline=True, **screen)
        self.context.set_default_timeout(20_000)
        self.page = page = self.context.new_page()
        url = path.as_uri()
        page.on("console", lambda message: self.faults.append(f"console: {message.text}"))
        page.on("pageerror", lambda error: self.faults.append(f"error: {error}"))
        page.on("request", lambda sent: sent.url == url or self.faults.append(f"load: {sent.url}"))
        page.goto(url)
        await_charts(page)

    def close(self):
        self.context.close()
        return self.faults


def await_charts(page):
    # The page's policy forbids the `eval` that `wait_for_function` polls with.
    for _ in range(400):
        if page.evaluate(DRAWN):
            return
        page.wait_for_timeout(50)
    raise AssertionError("a chart was never drawn")


def labels(plot):
    """The names of a chart's axes, across and up."""
    return plot.locator(".label").all_text_contents()


def spot(plot, across, up):
    """The place in the window that is these shares of the way through a chart's frame."""
    plot.scroll_into_view_if_needed()
    # A scroll hides the tooltip, and is told of in the next frame.
    plot.evaluate("() => new Promise((go) => requestAnimationFrame(() => setTimeout(go)))")
    box, frame = plot.bounding_box(), plot.locator("clipPath rect")
    x, y, width, height = (float(frame.get_attribute(n)) for n in ["x", "y", "width", "height"])
    return box["x"] + x + across * width, box["y"] + y + (1 - up) * height


def tooltip(page):
    """The tooltip's title, and its values by name."""
    tip = page.locator(".tooltip")
    assert tip.is_visible()
    names, values = (tip.locator(part).all_text_contents() for part in ["span", "b"])
    return tip.locator("strong").text_content(), dict(zip(names, values, strict=True))


def hover(plot, across, up):
    plot.page.mouse.move(*spot(plot, across, up))
    return tooltip(plot.page)


def card(page, heading):
    return page.locator(".card").filter(has=page.get_by_role("heading", name=heading))


def column(table, heading):
    at = table.locator("thead th").all_text_contents().index(heading)
    return table.locator(f"tbody tr > :nth-child({at + 1})").all_text_contents()


def percent(fraction):
    return f"{100 * fraction:.2f}%"
