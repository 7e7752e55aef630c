"""Time zones, between Python's objects and the text that the library reads."""

import datetime as dt
import os
import re
import zoneinfo
from functools import cache

from ladder._errors import InputError

OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)?:?(\d\d)?")


def zone_name(zone: dt.tzinfo) -> str | None:
    """Its name in the time zone database, or its fixed offset, if it tells either."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    if (offset := zone.utcoffset(None)) is not None:
        minutes = abs(offset) // dt.timedelta(minutes=1)
        return f"{'-' if offset.days < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}"
    # dateutil knows a zone only by its file.
    path = str(getattr(zone, "_filename", "")).replace(os.sep, "/")
    return path.partition("zoneinfo/")[2] or None


@cache
def zone_named(text: str) -> dt.tzinfo:
    """As the library reads it. pandas would refuse `asia/tokyo`, and take `+0530` for `+05:00`."""
    text = text.strip()
    if offset := OFFSET.fullmatch(text):
        hours, minutes, seconds = (int(offset[1] + (part or "0")) for part in offset.groups()[1:])
        if abs(hours) < 24:
            return dt.timezone(dt.timedelta(hours=hours, minutes=minutes, seconds=seconds))
    if text.upper() in ("UTC", "Z"):
        return dt.UTC
    for name in zoneinfo.available_timezones():
        if name.lower() == text.lower():
            return zoneinfo.ZoneInfo(name)
    raise InputError(f"unknown time zone `{text}`")
