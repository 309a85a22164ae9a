"""Coordinate the CT study through the API: manual contours against the network, in two rounds.

    export SITE=https://segjury.example.org TOKEN=...      # a token from your account page
    python ct_study.py start "Liver CT" export.zip groups.csv --readers First Second Third
    python ct_study.py finish 1                            # the number that `start` printed

The first reader reads round 1. After the washout everyone reads round 2, the primary one.
Files are saved in the current folder. It needs `pip install requests`.
"""

import argparse
import os
import time
from pathlib import Path

import requests

PIECE_BYTES = 16 * 2**20
DOWNLOADS = ("report.pdf", "ratings.csv", "geometry.csv", "dictionary.csv", "data.xlsx")


def call(method, path, **options):
    """The reply's JSON, or else its bytes."""
    url = f"{os.environ['SITE'].rstrip('/')}/api/{path}"
    headers = {"Authorization": f"Bearer {os.environ['TOKEN']}"}
    reply = requests.request(method, url, headers=headers, timeout=300, **options)
    if not reply.ok:
        raise SystemExit(f"{method} {path}: {reply.status_code} {reply.text}")
    return reply.json() if "json" in reply.headers.get("Content-Type", "") else reply.content


def wait_for(path, is_done):
    pause = 0.1
    while not is_done(reply := call("GET", path)):
        time.sleep(pause := min(1.3 * pause, 60))
    return reply


def wait_for_import(batch):
    if error := wait_for(batch, lambda state: not state["working"])["error"]:
        raise SystemExit(f"The import failed: {error}")


def import_cases(study, export, groups):
    listing = [{"name": export.name, "size": export.stat().st_size}]
    state = call("POST", study + "imports/", json={"files": listing})
    batch = f"{study}imports/{state['id']}/"
    with export.open("rb") as file:
        while piece := file.read(PIECE_BYTES):
            state = call("PUT", f"{batch}bytes/?offset={state['received']}", data=piece)
    wait_for_import(batch)

    call("POST", batch + "sheet/", files={"sheet": groups.read_bytes()})
    table = call("GET", batch + "table/")
    for aside in table["set_aside"]:
        print(f"Set aside, {aside['count']}×: {aside['reason']}")
    for row in table["cases"]:
        notes = [*row["problems"], *row["warnings"]]
        print(row["name"], row["group"] or "no group", row["verdict"], *notes, sep=" · ")
    call("POST", batch + "confirm/")
    wait_for_import(batch)

    links = Path(f"linking-list-{state['id']}.csv")  # it names the patients: keep it safe
    links.touch(mode=0o600, exist_ok=False)
    links.write_bytes(call("GET", batch + "linking-list/"))
    call("POST", batch + "linking-list/", json={"saved": True})


def start(name, export, groups, readers, washout_days, model):
    arms = [
        {"name": "manual", "source": "uploaded"},
        {"name": "network", "source": "network", "model": model},
    ]
    number = call("POST", "studies/", json={"name": name, "arms": arms})["id"]
    study = f"studies/{number}/"
    print(f"Study {number}")
    import_cases(study, export, groups)
    for reader in readers:
        link = call("POST", study + "invitations/", json={"invitee": reader})["link"]
        print(f"Send {reader} this link: {link}")

    print(f"Waiting for {readers[0]} to join, and for the network.", flush=True)
    first = wait_for(study + "invitations/", lambda links: links[0]["member"])[0]["member"]
    call("PATCH", study + "rounds/1/", json={"readers": [first]})
    call("POST", study + "rounds/", json={"primary": True, "washout_days": washout_days})
    wait_for(study + "cases/", lambda cases: all(case["state"] != "working" for case in cases))
    call("POST", study + "open/")  # refused, with their codes, if any case needs fixing
    print("The study is open.")


def finish(number):
    """Unblinding cannot be undone, so it waits for everyone who was invited."""
    study = f"studies/{number}/"
    rows = call("GET", study + "progress/")
    for row in rows:
        print(f"Round {row['round']}, {row['name']}: {row['answered']} of {row['assigned']}")
    awaited = [row["name"] for row in rows if not row["finished"]]
    links = call("GET", study + "invitations/")
    awaited += [link["invitee"] for link in links if link["usable"] and link["role"] == "reader"]
    if awaited:
        raise SystemExit(f"Still waiting for {', '.join(dict.fromkeys(awaited))}.")

    protocol = call("GET", study)
    for round in protocol["rounds"]:
        if not round["closed_at"]:
            call("POST", f"{study}rounds/{round['number']}/close/")
    if protocol["stage"] != "unblinded":
        call("POST", study + "unblind/", json={"confirm": True})
    wait_for(study + "measuring/", lambda cases: not cases["under_way"])
    for name in DOWNLOADS:
        Path(name).write_bytes(call("GET", study + name))
    results = call("GET", study + "results/")
    print(results["lead"], *results["warnings"], sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(dest="command", required=True)
    starting = commands.add_parser("start")
    starting.add_argument("name")
    starting.add_argument("export", type=Path, help="A zip of DICOM scans and RTSTRUCTs.")
    starting.add_argument("groups", type=Path, help="A sheet with `patient ID` and `group`.")
    starting.add_argument("--readers", nargs="+", required=True)
    starting.add_argument("--washout-days", type=float, default=120)
    starting.add_argument("--model", default="", help="A registered model, if not the default.")
    commands.add_parser("finish").add_argument("number", type=int)
    options = vars(parser.parse_args())
    {"start": start, "finish": finish}[options.pop("command")](**options)
