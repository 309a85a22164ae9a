"""Every endpoint, found from the URL configuration, and two studies with something behind each."""

from dataclasses import dataclass

from django.urls import URLResolver, get_resolver, reverse

from reviewapp.allocation.models import Assignment
from reviewapp.cases.models import Mask
from tests.world import Person, World

METHODS = ("get", "post", "put", "patch", "delete")


@dataclass(frozen=True)
class Route:
    name: str
    parameters: tuple
    methods: tuple

    def url(self, values):
        return reverse(self.name, kwargs={name: values[name] for name in self.parameters})


def routes(resolver=None, outer=()):
    for pattern in (resolver or get_resolver()).url_patterns:
        parameters = (*outer, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern, parameters)
        elif view := getattr(pattern.callback, "view_class", None):
            yield Route(pattern.name, parameters, tuple(m for m in METHODS if hasattr(view, m)))
        else:  # a function treats the other methods as one of these
            yield Route(pattern.name, parameters, ("get", "post"))


def full_study(founder, cases=1, opened=True):
    """R1 rates and corrects, R2 writes for the panel, and R3 is withdrawn. `ids` fill the URLs."""
    world = World(founder, cases=cases, readers=3)
    question = world.post("questions/", text="Quality", kind="scale", scope="case", required=False)
    world.post("rounds/", kind="panel", scribe="R2")
    world.post("rounds/", task="correct", washout_days=0)
    world.coordinator = Person(f"coordinator{world.id}")
    handover = founder.post(world.url + "invitations/", role="coordinator", hands_over=True)
    world.coordinator.post(handover["link"], 302)
    if opened:
        world.open().post("readers/R3/withdraw/", reason="Moved away")
    invitation = world.post("invitations/")
    world.ids = {
        "study_id": world.id,
        "arm_id": world.get()["arms"][0]["id"],
        "question_id": question["id"],
        "invitation_id": invitation["id"],
        "secret": invitation["link"].split("/")[-2],
        "import_id": world.post("imports/", files=[{"name": "scan", "size": 1}])["id"],
        "mask_id": Mask.objects.filter(case__study=world.id).earliest("pk").pk,
        "token_id": world.coordinator.post("/api/account/tokens/", name="Spare")["id"],
        "code": f"C{cases:03}",
        "number": 1,
        "index": 0,
        "kind": "individual",
        "table": "ratings",
        "figure": "votes",
        "suffix": "svg",
        "tool": "fill-holes",
        "part": "scan",
    }
    return world


def token_in(world, round, reader=None):
    """The token of one of a reader's assignments, or of the panel's."""
    theirs = {"reader__user": reader.user} if reader else {"reader": None}
    found = Assignment.objects.filter(round__study=world.id, round__number=round, **theirs)
    return found.order_by("turn", "pk").first().token
