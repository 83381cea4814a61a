"""Prints `passed|failed|skipped NAME` for each test case of a Bazel run.

Usage: test_cases.py BUILD_EVENT_JSON_FILE

A test that does not use GoogleTest is one case. It reports itself skipped by printing a line that
starts with `SKIPPED: ` and exiting with 0.
"""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

Case = tuple[str, str]  # The outcome and the name.


def cases_in_report(label: str, report: ElementTree.Element) -> Iterator[Case]:
    script_skip = re.search(r"^SKIPPED: (.*)", report.findtext(".//system-out", ""), re.MULTILINE)
    for case in report.iter("testcase"):
        suite = case.get("classname")
        name = f"{label} {suite}.{case.get('name')}" if suite else label
        skip = case.find("skipped")
        if case.find("failure") is not None or case.find("error") is not None:
            yield "failed", name
        elif skip is not None:
            # GoogleTest puts the file and line before the reason.
            reason = " ".join(skip.get("message", "").splitlines()[1:])
            yield "skipped", f"{name} ({reason})"
        elif case.get("status") == "notrun":
            yield "skipped", f"{name} (disabled)"
        elif script_skip:
            yield "skipped", f"{name} ({script_skip[1]})"
        else:
            yield "passed", name


def cases_of_target(label: str, result: dict[str, Any]) -> list[Case]:
    cases: list[Case] = []
    for output in result.get("testActionOutput", []):
        if output["name"] == "test.xml":
            report = ElementTree.parse(unquote(urlparse(output["uri"]).path)).getroot()
            cases += cases_in_report(label, report)
    # A leak, for one, fails the program after all of its cases have passed.
    if result["status"] != "PASSED" and all(outcome != "failed" for outcome, _ in cases):
        cases.append(("failed", label))
    return cases


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as events:
        for event in map(json.loads, events):
            if "testResult" in event:
                label = event["id"]["testResult"]["label"]
                for outcome, name in cases_of_target(label, event["testResult"]):
                    print(outcome, name)


if __name__ == "__main__":
    main()
