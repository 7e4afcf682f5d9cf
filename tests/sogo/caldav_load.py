"""A fixed CalDAV load: three users fill, search and change their calendars at once, and then meet."""

import base64
import http.client
import re
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from served import PATIENCE

USERS = ["ada", "ben", "cho"]
PASSWORD = "calendar"
EVENTS = 24  # for each user; at most 28, since each has a day of one month

STAMP = "20300101T000000Z"
NAMESPACES = 'xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav"'
ZONE = """BEGIN:VTIMEZONE
TZID:Europe/Berlin
BEGIN:DAYLIGHT
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
DTSTART:19700329T020000
RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU
END:DAYLIGHT
BEGIN:STANDARD
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
DTSTART:19701025T030000
RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU
END:STANDARD
END:VTIMEZONE"""
# An event's extra lines. It takes them in turn.
VARIETIES = [
    "LOCATION:Zürich\\, 東京",
    "RRULE:FREQ=WEEKLY;COUNT=10",
    "BEGIN:VALARM\nACTION:DISPLAY\nDESCRIPTION:Soon\nTRIGGER:-PT15M\nEND:VALARM",
    "RRULE:FREQ=MONTHLY;UNTIL=20301231T000000Z\nCLASS:PRIVATE",
]


class Answer(NamedTuple):
    request: str
    status: int
    content_type: str
    etag: str
    body: str


def calendar(*lines):
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Impel//Tests//EN", *lines, "END:VCALENDAR", ""]
    return "\n".join(lines).replace("\n", "\r\n")


def event(uid, day, summary, extra):
    return calendar(
        ZONE,
        f"BEGIN:VEVENT\nUID:{uid}\nDTSTAMP:{STAMP}\nSUMMARY:{summary}",
        f"DTSTART;TZID=Europe/Berlin:203003{day:02}T090000\nDTEND;TZID=Europe/Berlin:203003{day:02}T100000",
        extra,
        "END:VEVENT",
    )


def report(kind, content):
    return f"<C:{kind} {NAMESPACES}><prop><getetag/><C:calendar-data/></prop>{content}</C:{kind}>"


def events_between(start, end):
    events = f'<C:comp-filter name="VEVENT"><C:time-range start="{start}" end="{end}"/></C:comp-filter>'
    return report(
        "calendar-query", f'<C:filter><C:comp-filter name="VCALENDAR">{events}</C:comp-filter></C:filter>'
    )


class User:
    def __init__(self, port, name):
        self.port, self.name, self.answers = port, name, []
        self.home = f"/SOGo/dav/{name}/Calendar/"

    def ask(self, method, path, status, body="", password=PASSWORD, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers["Authorization"] = "Basic " + base64.b64encode(f"{self.name}:{password}".encode()).decode()
        headers["Content-Type"] = "text/calendar; charset=utf-8" if "BEGIN:" in body else "application/xml"
        headers["Host"] = "localhost:80"  # it is echoed in answers, which should not depend on the port
        path = path if path.startswith("/") else self.home + path
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body.encode(), headers)
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        assert response.status == status, f"{method} {path}: {response.status} {text}"
        kept = (response.getheader(name, "") for name in ("Content-Type", "ETag"))
        self.answers.append(Answer(f"{self.name}: {method} {path}", status, *kept, repeatable(text)))
        return self.answers[-1]

    def list_calendar(self, path):
        listing = f"<propfind {NAMESPACES}><prop><resourcetype/><displayname/><getetag/></prop></propfind>"
        return self.ask("PROPFIND", path, 207, listing, Depth="1").body

    def keep_a_calendar(self):
        self.list_calendar("")
        self.ask("MKCALENDAR", "work/", 201)
        days = range(1, EVENTS + 1)
        for day in days:
            path, uid, extra = f"personal/{day}.ics", f"{self.name}-{day}", VARIETIES[day % len(VARIETIES)]
            self.ask("PUT", path, 201, event(uid, day, "Draft", extra), If_None_Match="*")
            etag = self.ask("GET", path, 200).etag
            self.ask("PUT", path, 204, event(uid, day, f"Talk {day}", extra), If_Match=etag)
            self.ask("PUT", path, 412, event(uid, day, "Stale", extra), If_Match=etag)
            search = events_between(f"203003{day:02}T000000Z", f"203003{day:02}T235959Z")
            assert f"SUMMARY:Talk {day}" in self.ask("REPORT", "personal/", 207, search, Depth="1").body

        links = "".join(f"<href>{self.home}personal/{day}.ics</href>" for day in days)
        everything = self.ask("REPORT", "personal/", 207, report("calendar-multiget", links)).body
        assert everything.count("BEGIN:VEVENT") == EVENTS
        for day in days[::2]:
            self.ask("DELETE", f"personal/{day}.ics", 204)
        assert self.list_calendar("personal/").count(".ics</D:href>") == EVENTS // 2

        # Refusals.
        self.ask("GET", "personal/1.ics", 404)
        self.ask("GET", "personal/2.ics", 401, password="wrong")
        self.ask("REPORT", "personal/", 501, "<unfinished")
        self.ask("DELETE", "work/", 204)

    def invite(self, guests):
        people = [f"ORGANIZER:mailto:{self.name}@example.org"]
        people += [f"ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:{guest.name}@example.org" for guest in guests]
        self.ask("PUT", "personal/meeting.ics", 201, event("meeting", 31, "Meeting", "\n".join(people)))
        for guest in guests:
            assert "SUMMARY:Meeting" in guest.ask("GET", "personal/meeting.ics", 200).body
            guest.ask("GET", f"{self.home}personal/2.ics", 404)


def repeatable(text):
    """Hides what differs between two runs on one runtime: the time of day, and the order of a listing."""
    text = re.sub(rf"\b(DTSTAMP|CREATED|LAST-MODIFIED):(?!{STAMP})\w+", r"\1:now", text)
    entry = re.compile("<D:response>.*?</D:response>", re.S)
    in_order = iter(sorted(entry.findall(text)))
    return entry.sub(lambda _: next(in_order), text)


def run_load(port):
    """Checks each answer's status, and returns the answers, user by user."""
    users = [User(port, name) for name in USERS]
    with ThreadPoolExecutor(len(users)) as threads:
        list(threads.map(User.keep_a_calendar, users))
    users[0].invite(users[1:])
    return [answer for user in users for answer in user.answers]
