"""A tour of the solar system, with cross links, a redirect, a broken link and a robots.txt."""

from __future__ import annotations

from typing import Any

# Path: what the page says, and its links in order.
PAGES = {
    "": ("A tour of the solar system.", "planets moons missions"),
    "planets": ("Worlds that orbit the Sun.", "earth mars jupiter saturn vulcan"),
    "moons": ("Worlds that orbit planets.", "luna phobos europa titan"),
    "missions": ("Spacecraft and where they went.", "apollo viking voyager cassini drafts"),
    "earth": ("The planet with an ocean of liquid water on its surface.", "moon water planets"),
    "mars": ("A cold desert planet with polar caps.", "phobos viking water"),
    "jupiter": ("The largest planet, made mostly of hydrogen.", "io europa voyager"),
    "saturn": ("A giant planet with bright rings.", "titan enceladus cassini"),
    "luna": ("The one moon of Earth, covered in craters.", "earth apollo craters"),
    "phobos": ("The larger of the two moons of Mars.", "mars craters"),
    "europa": ("A moon with an ocean of water under its ice.", "jupiter ice water"),
    "titan": ("A moon with lakes of methane.", "saturn huygens"),
    "apollo": ("Six crews landed on the Moon.", "luna missions"),
    "viking": ("Two landers looked for life on Mars.", "mars life"),
    "voyager": ("Two probes flew past the giant planets.", "jupiter saturn io"),
    "cassini": ("An orbiter that studied Saturn for thirteen years.", "saturn huygens enceladus"),
    "io": ("A moon with hundreds of volcanoes.", "jupiter"),
    "enceladus": ("A moon whose jets of water and ice feed a ring.", "ice water saturn"),
    "huygens": ("A probe that landed on Titan.", "titan cassini"),
    "craters": ("The marks of impacts.", "luna"),
    "water": ("Where there is ice, or an ocean of water.", "ice life earth"),
    "ice": ("Frozen water covers many moons.", "water europa"),
    "life": ("Known so far only on Earth, and only with water.", "earth water"),
}
REDIRECTS = {"moon": "luna"}
ROBOTS = "User-agent: *\nDisallow: /drafts\n"


def solar_system(url: str, headers: Any) -> tuple[int, dict[str, str], str]:
    name = url.split("/", 3)[3]
    if name == "robots.txt":
        return 200, {"Content-Type": "text/plain"}, ROBOTS
    if name in REDIRECTS:
        return 301, {"Location": f"/{REDIRECTS[name]}"}, ""
    if name not in PAGES:
        return 404, {}, "Not found"
    text, links = PAGES[name]
    items = "".join(f'<li><a href="/{to}">{to.title()}</a></li>' for to in links.split())
    return 200, {}, f"<title>{name.title() or 'Home'}</title><p>{text}</p><ul>{items}</ul>"
