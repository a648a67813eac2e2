"""A cell's value as a spreadsheet shows it, under its number format."""

import datetime
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE)
_CURRENCY = re.compile(r"\[\$([^-\]]*)")
_CONDITION = re.compile(r"\[([<>=]{1,2})(-?\d*\.?\d+)\]")
_PLACES = {"0", "#", "?"}
_FRACTION = re.compile(r"([0#]+ +)?[0#?]+/(?:([0#?]+)|(\d+))")
_DIGITS = re.compile(r"([0#?,]*)(?:\.([0#?]*))?(,*)(?:[eE]([+-])([0#]+))?")
# Excel shows these in the reader's own regional order, which the file does not state.
_REGIONAL = re.compile(r"general|mm-dd-yy|m/d/yy( h:mm)?|yyyy-mm-dd.*|\[\$-(f800|x-sysdate)\].*", re.IGNORECASE)
MONTHS = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ROUNDING = Context(prec=700, rounding=ROUND_HALF_UP)


def shown(value: object, code: str = "General") -> str:
    """The text of a cell. Under a format that is not understood, a number keeps all its digits."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        plain = f"{value:.15g}" if isinstance(value, float) else str(value)
        return plain if code == "General" else _number(Decimal(plain), code) or plain
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * ("s" in code.lower() or code == "General")
    if isinstance(value, datetime.date | datetime.time):
        return _moment(value, code)
    return "" if value is None else str(value).replace("\r\n", "\n").strip()


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    """The tokens for positive numbers, and perhaps for negative ones and for zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        sections.append([]) if token == ";" else sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token[0] == "[":
        return currency[1] if (currency := _CURRENCY.match(token)) else ""
    return "" if token[0] in "_*" else token.strip('"').removeprefix("\\")


def _number(number: Decimal, code: str) -> str:
    if not number.is_finite():
        return ""
    sections = _sections(code)
    own = 1 if number < 0 and len(sections) > 1 else 2 if number == 0 and len(sections) > 2 else 0
    tokens = sections[own]
    if _CONDITION.search(code):
        if number < 0:  # Excel's rules for the sign are its own
            return ""
        own, tokens = 0, next((each for each in sections if _applies(each, number)), [])
    places = [at for at, token in enumerate(tokens) if token in _PLACES or token.lower() in ("general", "@")]
    if not places:
        return "".join(map(_literal, tokens)).strip()
    first, last = places[0], places[-1] + 1
    first -= tokens[first - 1 : first] == ["."]
    while last < len(tokens) and (tokens[last] in ",/" or tokens[last].isdigit()):
        last += 1
    digits = _digits(abs(number) * 100 ** tokens.count("%"), "".join(tokens[first:last]).replace("\\ ", " "))
    if digits is None:
        return ""
    sign = "-" if number < 0 and not own and digits.strip("0.,") else ""
    return (sign + "".join([*map(_literal, tokens[:first]), digits, *map(_literal, tokens[last:])])).strip()


def _applies(section: list[str], number: Decimal) -> bool:
    found = _CONDITION.search("".join(section))
    return not found or {-1: "<", 0: "=", 1: ">"}[int(number.compare(Decimal(found[2])))] in found[1]


def _digits(number: Decimal, pattern: str) -> str | None:
    if pattern.lower() in ("general", "@"):
        return str(number)
    if found := _FRACTION.fullmatch(pattern):
        whole = int(number) if found[1] else 0
        rest = Fraction(number - whole)
        below = int(found[3] or 0) or rest.limit_denominator(10 ** len(found[2]) - 1).denominator
        above = round(rest * below)
        if found[1] and above in (0, below):
            return str(whole + above // below)
        return f"{whole or ''} {above}/{below}".strip()
    if not (found := _DIGITS.fullmatch(pattern)):
        return None
    before, after = found[1].rstrip(","), found[2] or ""
    power = number.adjusted() if found[4] and number else 0
    number = number.scaleb(-power - 3 * (len(found[1]) - len(before) + len(found[3])))
    number = number.quantize(Decimal(1).scaleb(-len(after)), context=_ROUNDING)
    units, _, decimals = format(number, ",f" if "," in before else "f").partition(".")
    text = units.lstrip("0").zfill(before.count("0"))
    if decimals := decimals.rstrip("0").ljust(after.count("0"), "0"):
        text += f".{decimals}"
    return f"{text}E{power:+0{len(found[5]) + 1}}" if found[4] else text


def _moment(value: datetime.date | datetime.time, code: str) -> str:
    if _REGIONAL.fullmatch(code.replace("\\", "")):
        return str(value).removesuffix(" 00:00:00")
    day = value if isinstance(value, datetime.date) else datetime.date.min
    time = value.time() if isinstance(value, datetime.datetime) else value
    time = time if isinstance(time, datetime.time) else datetime.time()
    tokens = _sections(code)[0]
    units = {at: token[0].lower() for at, token in enumerate(tokens) if token[0] in "ymdhsYMDHS"}
    order = "".join(units.values())
    if sorted(order) == ["d", "m"]:  # in one spelling for every region, since it may be a range such as 3-5
        return f"{day.day}-{MONTHS[day.month - 1][:3]}"
    twelve = "am/pm" in map(str.lower, tokens)
    hour = (time.hour - 1) % 12 + 1 if twelve else time.hour
    numbers = {"y": day.year % 100, "m": day.month, "d": day.day, "h": hour, "s": time.second}
    names = {"y": str(day.year), "m": MONTHS[day.month - 1], "d": _DAYS[day.weekday()]}
    parts = [("PM" if time.hour > 11 else "AM") if token.lower() == "am/pm" else _literal(token) for token in tokens]
    for place, (at, unit) in enumerate(units.items()):
        length = len(tokens[at])
        if length > 2 and unit in names:
            parts[at] = names[unit][: 3 if length == 3 and unit != "y" else None]
        else:
            minutes = unit == "m" and (order[:place].endswith("h") or order[place + 1 :].startswith("s"))
            parts[at] = f"{time.minute if minutes else numbers[unit]:0{length}}"
    return "".join(parts).strip()
