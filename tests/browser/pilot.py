"""A pilot study on a real server, in which one account coordinates, reads and corrects."""

from tests.server import eventually

ARMS = ("first", "second")
CALL = """async ([method, url, body]) => {
  const { call } = await import(new URL("../api.js", document.querySelector("script").src));
  if (body !== "files") return call(method, url, body ?? undefined);
  const form = new FormData();
  for (const file of document.querySelector("#files").files) form.append("files", file);
  return call(method, url, form);
}"""
FILE_INPUT = """document.body.append(
  Object.assign(document.createElement("input"), { id: "files", type: "file", multiple: true }))"""


def api(page, method, path, body=None):
    return page.evaluate(CALL, [method, f"/api/{path}", body])


def open_pilot(page, server, files, cases=1, rating=True):
    """`files` are the scan and a mask for each of `ARMS`. The last round is for corrections."""
    page.goto(server.printed(r"http\S+/join/\S+")[0])
    password = "a pilot's own password"
    account = {"name": "Pilot", "username": "pilot", "password": password}
    for name, text in {**account, "password_again": password}.items():
        page.fill(f"[name={name}]", text)
    page.click("main button")
    page.wait_for_selector("text=New study")
    arms = [{"name": name, "source": "uploaded"} for name in ARMS]
    api(page, "POST", "studies/", {"name": "Pilot", "pilot": True, "arms": arms})
    corrections = {"task": "correct", "washout_days": 0, "primary": not rating}
    api(page, "POST", "studies/1/rounds/", corrections)
    if not rating:
        api(page, "DELETE", "studies/1/rounds/1/")
    page.evaluate(FILE_INPUT)
    page.set_input_files("#files", files)
    for _ in range(cases):
        api(page, "POST", "studies/1/cases/", "files")
    eventually(lambda: {c["state"] for c in api(page, "GET", "studies/1/cases/")} == {"ready"})
    page.goto(api(page, "POST", "studies/1/invitations/", {})["link"])
    page.click("main button")
    page.wait_for_selector("text=New study")
    api(page, "POST", "studies/1/open/")
